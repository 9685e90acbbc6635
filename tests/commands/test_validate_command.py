"""`tbsr validate`, as a real process."""

import re

import numpy as np
import pytest
import soundfile
from forked import tbsr

from tbsr.corpus.layouts.kaldi import read_transcripts
from tbsr.lang.compression import open_model

NOISE = np.random.default_rng(0).normal(0, 0.1, 8000)


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        if isinstance(content, str):
            (folder / name).write_text(content, "utf-8", "surrogateescape")
        else:
            soundfile.write(folder / name, content, 8000)


def parts(done):
    """The problems by their place, and the figures by their name."""
    blocks = ["", *done.stdout.split("\n\n")][-2:]
    return [dict(line.split(": ", 1) for line in block.splitlines()) for block in blocks]


def test_every_problem_is_listed_with_its_line(tmp_path):
    files = {
        "a.wav": NOISE,
        "silent.wav": 0 * NOISE,
        "wav.scp": "a a.wav\nb gone.wav\nc cat a.wav |\nd silent.wav\na again.wav\n",
        "segments": "1 a 0 1\n2 b 0 1\n3 z 0 1\n4 a 1 0\n5 a 0 9\n6 d 0 1\n7 a 0 0.05\n8 a 0 1\n"
        "9 a 0 1\n",
        "text": "1 Yes, no.\n2 no\n3 no\n4 no\n5 no\n6 no\n7 no no\n9\n10 no\n11 caf\udce9\n",
        "utt2spk": "".join(f"{n} ann\n" for n in range(1, 9)) + "9 ann lee\n",
        "spk2gender": "ann x\n",
        "lexicon": "no N OW\nyes\nso -1 S OW\n",
        "lm": "\\data\\\nngram 1=3\nngram 2=1\n\\1-grams:\n-1 no\nx so\n-1 </s>\n"
        "\\2-grams:\n-1 no way\n\\end\\\n",
    }
    write(tmp_path, files)
    done = tbsr("validate", ".", "--lexicon=lexicon", "--lm=lm", cwd=tmp_path)
    expected = [
        ("wav.scp:3", "--allow-pipes"),
        ("wav.scp:5", "also on line 1"),
        ("segments:2", "gone.wav: No such file"),
        ("segments:3", "not in wav.scp"),
        ("segments:4", "not a stretch of time"),
        ("segments:5", "reaches 9.00 s"),
        ("segments:6", "silent"),
        ("segments:7", "too many"),
        ("segments:8", "not in text"),
        ("text:9", "not in segments"),
        ("text:10", "not in segments"),
        ("text:10", "not UTF-8"),
        ("utt2spk:9", "9 SPEAKER"),
        ("spk2gender:1", "gender"),
        ("lexicon:2", "no phones"),
        ("lexicon:3", "not a logarithm"),
        ("lm:6", "not a 1-gram"),
        ("lm:9", "'way' has no 1-gram"),
    ]
    missed = [
        problem
        for problem in expected
        if not re.search("(?m)^{}: .*{}".format(*problem), done.stdout)
    ]
    assert missed == []
    assert (done.returncode, f"found {len(expected)} problem(s)" in done.stderr) == (1, True)
    figures = parts(done)[1]
    assert figures["unknown words"] == "1 (14.3%): yes 1"
    assert figures["empty transcripts, taken for silence"] == "1: 9"


def test_a_plain_folders_problems_name_their_files(tmp_path):
    files = {f"{name}.wav": NOISE for name in ("ann/a", "bob/a", "bob/untyped", "bob/old", "bob/b")}
    files |= {"ann/a.txt": "Hyvää yötä!", "bob/a.lab": "Kello 12.", "bob/old.txt": "\ny\udcf6"}
    write(tmp_path, files | {"bob/lone.txt": "ei", "bob/b.TextGrid": "not one"})
    problems, figures = parts(tbsr("validate", ".", cwd=tmp_path))
    places = {"bob/untyped.wav", "bob/lone.txt", "bob/old.txt:2", "bob/b.TextGrid"}
    assert set(problems) == places
    assert (figures["utterances"], figures["speakers"]) == ("2", "2")
    assert figures["pronunciations"].startswith("from the words' letters")
    assert figures["unknown words"] == "1 (25.0%): 12 1"


def test_a_lexicon_of_other_words_is_a_problem(tmp_path):
    write(tmp_path, {"a.wav": NOISE, "a.txt": "yes", "lexicon": "no N OW"})
    done = tbsr("validate", ".", "--lexicon=lexicon", cwd=tmp_path)
    assert (done.returncode, [*parts(done)[0]]) == (1, ["lexicon"])


def test_the_figures_are_right_and_the_perplexity_is_kenlms(corpus, tmp_path):
    kenlm = pytest.importorskip("kenlm")
    said = [*read_transcripts(corpus / "small/test/text").values()]
    said[0] = (*said[0][:2], "ZZYZX", *said[0][2:])
    for number, words in enumerate(said):
        files = {f"s{number % 3}/{number}.wav": np.tile(NOISE, 12)}
        write(tmp_path, files | {f"s{number % 3}/{number}.txt": " ".join(words)})
    with open_model(corpus / "lm.arpa") as stream:
        (tmp_path / "lm").write_text(
            "\\data\\\n" + "\n".join(stream).rpartition("\\data\\\n")[2] + "\n"
        )

    done = tbsr("validate", tmp_path, "--lexicon=lexicon.txt", "--lm=lm.arpa", cwd=corpus)

    problems, figures = parts(done)
    assert (done.returncode, problems, figures["speakers"]) == (0, {}, "3")
    assert figures["hours"] == f"{len(said) / 300:.2f} ({len(said) / 5:.1f} minutes)"
    assert figures["words"].startswith(f"{sum(map(len, said))} ")
    assert figures["unknown words"].endswith(": zzyzx 1")
    model = kenlm.Model(str(tmp_path / "lm"))
    scores = [
        p
        for sentence in said
        for p, _, unknown in model.full_scores(" ".join(sentence))
        if not unknown
    ]
    assert float(figures["perplexity"]) == pytest.approx(10 ** -np.mean(scores), abs=0.051)
