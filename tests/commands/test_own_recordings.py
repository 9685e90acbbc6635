"""A new user's way through the commands, with nothing but recordings and typed transcripts."""

import json
import re
import unicodedata
from pathlib import Path

import pytest
import soundfile
from annotation_files import RATE, write_eaf, write_recording, write_textgrid
from forked import tbsr

from tbsr import Recognizer
from tbsr.corpus.audio.reading import read_audio
from tbsr.corpus.layouts.kaldi import read_transcripts
from tbsr.corpus.prepare import demo
from tbsr.corpus.utterance import Utterance
from tbsr.lang.arpa import read_arpa

DEMO = Path(demo.__file__).parents[1] / "demo_data"
#: Its name would lead out of a folder.
TIER = "../../x"


def speech(voice):
    """The samples and the typed text of each of a voice's utterances that has no markup."""
    for line in (DEMO / demo.MANIFEST).read_text().splitlines():
        _, name, _, start, end, text = line.split(maxsplit=5)
        if name.startswith(voice) and not re.search(r"\\[%,.][A-Z]|Mrs?\\", text):
            u = Utterance("u", str(DEMO / f"{name}.opus"), "s", float(start), float(end))
            text = text.replace("\\'", "’").replace(" .", ",").replace("_", " ")
            yield read_audio(u, RATE), f"“{text}.”"


def words_of(text):
    return re.findall(r"[a-z']+", re.sub(r"\[.*?]", "", text).lower().replace("’", "'"))


def write_folder(folder, said):
    folder.mkdir(parents=True)
    for number, (samples, text) in enumerate(said):
        soundfile.write(folder / f"take {number:02}.wav", samples, RATE)
        suffix = "lab" if number % 2 else "txt"
        (folder / f"take {number:02}.{suffix}").write_bytes(f"\ufeff{text}\r\n".encode())


def texts_in(folder):
    paths = sorted([*folder.glob("*.txt"), *folder.glob("*.lab")])
    return {path.stem.replace(" ", "_"): path.read_text("utf-8-sig").strip() for path in paths}


@pytest.fixture(scope="module")
def home(once):
    """It has mine/ to train on, new/ whose text is also in more.txt, and exp/."""

    def fill(folder):
        said = [*speech("flite-slt")]
        write_folder(folder / "mine", [sentence for n, sentence in enumerate(said) if n % 10])
        write_folder(folder / "new", said[::10])
        (folder / "more.txt").write_text("\n".join(text for _, text in said[::10]), "utf-8")
        done = tbsr("run", "--train=mine", "--exp=exp", "--lm-text=more.txt", cwd=folder)
        assert done.returncode == 0, done.stderr
        (folder / "run.log").write_text(done.stderr + done.stdout)

    return once("own recordings", fill)


@pytest.fixture(scope="module")
def new(home):
    texts = [*texts_in(home / "new").values()]
    return [soundfile.read(path)[0] for path in sorted(home.glob("new/*.wav"))], texts


def test_a_folder_is_all_that_training_needs(home):
    log = (home / "run.log").read_text()
    assert "pronunciations are from CMUdict, since CMUdict has 100%" in log
    assert "Kneser-Ney 3-gram" in log
    assert re.findall(r"^%WER .* (\S+)$", log, re.MULTILINE) == ["held-out", "held-out-test"]
    assert json.loads((home / "exp/results.json").read_text())["sets"]["held-out-test"]["wer"] < 60


def test_the_model_that_decodes_held_out_speech_has_not_read_it(home):
    def trigrams(view):
        words, sections = read_arpa(home / "exp/stages/0-prepare" / view / "lm.arpa")
        return {tuple(words[n].lower() for n in row) for row in sections[2].words}

    def of(texts):
        padded = (["<s>", *words_of(text), "</s>"] for text in texts)
        return {tuple(sentence[n : n + 3]) for sentence in padded for n in range(len(sentence) - 2)}

    mine, more = texts_in(home / "mine"), of(texts_in(home / "new").values())
    held = {key for path in home.glob("exp/details/*/hyp.txt") for key in read_transcripts(path)}
    assert trigrams("blind") == more | of(text for key, text in mine.items() if key not in held)
    assert trigrams("final") == more | of(mine.values()) > trigrams("blind")


def test_a_folder_is_transcribed_and_scored_with_words_that_only_the_text_had(home, tmp_path):
    hyp = tmp_path / "hyp"
    hyp.write_text(tbsr("transcribe", "exp/model", "new", cwd=home).stdout)
    line = tbsr("score", "new", hyp, "--model=exp/model", cwd=home).stdout
    mine, said = (words_of(" ".join(texts_in(home / name).values())) for name in ("mine", "new"))
    assert f" / {len(said)}," in line
    assert float(line.split()[1]) < 15
    unseen = set(said) - set(mine)
    assert len(unseen & set(words_of(hyp.read_text()))) > len(unseen) / 2


def test_typed_text_is_aligned_from_any_kind_of_file(home, new, tmp_path):
    samples, texts = (column[:2] for column in new)
    data, out = tmp_path / "data", tmp_path / "a/b/out"
    write_folder(data, zip(samples, texts, strict=True))
    for name, write in (("praat.TextGrid", write_textgrid), ("elan.eaf", write_eaf)):
        write(data / name, TIER, write_recording((data / name).with_suffix(".wav"), samples, texts))

    done = tbsr("align", home / "exp/model", data, "--tier", TIER, "--out", out)

    assert done.returncode == 0, done.stderr
    assert {path.parent for path in tmp_path.rglob("*.*")} == {data, out}
    rows = {path.stem: [*map(str.split, path.read_text().splitlines())] for path in out.iterdir()}
    alone = rows["take_00"] + rows["take_01"]
    assert [row[4].lower() for row in alone] == words_of(" ".join(texts))
    shifts = [0] * len(rows["take_00"]) + [len(samples[0]) / RATE] * len(rows["take_01"])
    starts = [float(row[2]) + shift for row, shift in zip(alone, shifts, strict=True)]
    for name in ("praat", "elan"):
        assert [row[4] for row in rows[name]] == [row[4] for row in alone]
        assert [float(row[2]) for row in rows[name]] == pytest.approx(starts, abs=0.1)


def test_a_held_out_utterance_is_explained_as_it_was_scored(home, tmp_path):
    line = (home / "exp/details/held-out-test/hyp.txt").read_text().splitlines()[0]
    done = tbsr("explain", home / "exp", line.split()[0], "--out", tmp_path / "page.html")
    assert done.stdout == f"{line}\n", done.stderr
    assert (tmp_path / "page.html").is_file()


def test_a_new_word_is_enrolled_from_an_annotation(home, tmp_path):
    old = Recognizer.load(home / "exp/model").decoder.language
    samples, text = next(
        sentence for sentence in speech("flite-awb") if None in old.numbers(words_of(sentence[1]))
    )
    labels = write_recording(tmp_path / "data/talk.wav", [samples], [text])
    write_eaf(tmp_path / "data/talk.eaf", TIER, labels)

    options = "--tier", TIER, "--out", tmp_path / "a/b/model"
    done = tbsr("enroll", home / "exp/model", tmp_path / "data", *options)

    assert "taking from CMUdict" in done.stderr
    assert {path.name for path in [*tmp_path.iterdir(), *tmp_path.glob("a/*")]} == {*"ab", "data"}
    enrolled = Recognizer.load(tmp_path / "a/b/model")
    assert None not in enrolled.decoder.language.numbers(words_of(text))
    unknown = {word for word in words_of(text) if old.numbers([word]) == [None]}
    assert unknown & set(words_of(enrolled.transcribe(samples, RATE).text))


def test_another_language_gets_its_letters_however_they_are_composed(new, tmp_path):
    texts = ["Ngā manu, e rere!", unicodedata.normalize("NFD", "«Kei ngā whare.»")] * 2
    write_folder(tmp_path / "mine", zip(new[0], texts, strict=False))
    labels = write_recording(tmp_path / "mine/talk.wav", new[0][:2], ["Te whānau?", "…"])
    write_textgrid(tmp_path / "mine/talk.TextGrid", TIER, labels)
    (tmp_path / "more.txt").write_text("Tāne 北京", "utf-8")

    options = "--set=prepare.letters=ng, wh", "--lm-text=more.txt", "--stop-stage=0"
    done = tbsr("run", "--train=mine", "--exp=exp", "--tier", TIER, *options, cwd=tmp_path)

    assert "pronunciations are from the words' letters" in done.stderr
    assert "1 words of --lm-text cannot be pronounced, and are left out: 北京" in done.stderr
    assert "1 training transcript(s) are empty" in done.stderr
    lines = (tmp_path / "exp/stages/0-prepare/lexicon.txt").read_text("utf-8").splitlines()
    assert {word: " ".join(phones) for word, _, *phones in map(str.split, lines)} == {
        **{word: " ".join(word) for word in ("manu", "e", "rere", "kei", "te", "tāne")},
        **{"ngā": "ng ā", "whare": "wh a r e", "whānau": "wh ā n a u"},
    }
