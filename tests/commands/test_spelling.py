"""Letters as phones, from training to drafts, in invented speech where each sound is a chord."""

import json
import re

import numpy as np
import pympi
import pytest
import soundfile
from forked import tbsr

from tbsr import Recognizer
from tbsr.corpus.layouts.kaldi import read_transcripts
from tbsr.model.languages import load_letter_text

RATE = 8000
SOUNDS = ["a", "á", "i", "u", "k", "m", "t", "ng", "s"]
#: In Hz. Only the last sound ends a word, so the breaks can be heard.
CHORDS = {s: (300 + 350 * (n % 3), 1500 + 800 * (n // 3)) for n, s in enumerate(SOUNDS)}
SYLLABLES = [consonant + vowel for consonant in SOUNDS[4:8] for vowel in SOUNDS[:4]]
HANZI = dict(zip("卡咖其哭妈麻米木他塔体土昂盎英嗡", SYLLABLES, strict=True))
#: No transcript has these.
UNSEEN = ["ngátumis", "kimángas"]
IN_TEXT, LISTED, ENROLLED = "Tutumis", "Mikikus", "Kukutas"
QUICK = ["align.flat_iterations=8", "metric.epochs=1", "metric.checkpoints=1"]
QUICK = [f"--set={setting}" for setting in QUICK]


def speak(text, seed=0):
    """The samples, and the time at which each word starts and the last ends."""
    random, parts, times = np.random.default_rng(seed), [np.zeros(RATE // 4)], []
    for word in text.lower().translate(str.maketrans(HANZI)).split():
        times.append(sum(map(len, parts)) / RATE)
        for sound in re.findall("ng|\\w", word):
            clock = np.arange(random.integers(500, 800)) / RATE
            parts.append(sum(np.sin(2 * np.pi * hz * clock) for hz in CHORDS[sound]) / 4)
    times.append(sum(map(len, parts)) / RATE)
    samples = np.concatenate([*parts, parts[0]])
    return samples + random.normal(0, 0.01, len(samples)), times


def write_folder(folder, texts):
    (folder / "ann").mkdir(parents=True)
    for number, text in enumerate(texts):
        soundfile.write(folder / f"ann/{folder.name}{number}.wav", speak(text, number)[0], RATE)
        (folder / f"ann/{folder.name}{number}.txt").write_text(text, "utf-8")


def succeed(*arguments, cwd):
    done = tbsr(*arguments, cwd=cwd)
    assert done.returncode == 0, done.stderr
    return done


def train(folder, texts, *options):
    write_folder(folder / "mine", texts)
    done = succeed("run", "--train=mine", "--exp=exp", *QUICK, *options, cwd=folder)
    (folder / "run.log").write_text(done.stderr + done.stdout, "utf-8")


@pytest.fixture(scope="module")
def spelt(once):
    def fill(folder):
        random = np.random.default_rng(0)
        words = ["".join(random.choice(SYLLABLES, random.integers(1, 4))) + "s" for _ in range(180)]
        assert not {*words} & {word.lower() for word in (*UNSEEN, IN_TEXT, LISTED, ENROLLED)}
        write_folder(folder / "new", [" ".join(UNSEEN)])
        (folder / "more.txt").write_text(f"kas {IN_TEXT} mis\n" * 5, "utf-8")
        (folder / "rules.txt").write_text("# one sound\nng ŋ\n", "utf-8")
        texts = [" ".join(words[n : n + 3]) for n in range(0, len(words), 3)]
        train(folder, texts, "--rules=rules.txt", "--lm-text=more.txt")

    return once("spelt", fill)


@pytest.fixture(scope="module")
def unspaced(once):
    def fill(folder):
        random = np.random.default_rng(0)
        write_folder(folder / "new", ["妈麻体土卡"])
        rules = [f"{sign} {sound[:-1]} {sound[-1]}\n" for sign, sound in HANZI.items()]
        (folder / "rules.txt").write_text("".join(rules), "utf-8")
        texts = ["".join(random.choice([*HANZI], 7)) + "。" for _ in range(50)]
        train(folder, texts, "--rules=rules.txt")

    return once("unspaced", fill)


def recognised(model, text, **options):
    return Recognizer.load(model, **options).transcribe(speak(text)[0], RATE).text


def test_unseen_words_have_their_spelling_times_and_confidences_in_every_format(spelt):
    assert "the vocabulary is open" in (spelt / "run.log").read_text("utf-8")
    samples, times = speak(" ".join(UNSEEN))
    found = Recognizer.load(spelt / "exp/model").transcribe(samples, RATE, alternatives=True)
    rows = [line.split()[2:] for line in found.format("ctm").splitlines()]
    assert [word for _, _, word, _ in rows] == UNSEEN
    assert [float(row[0]) for row in rows] == pytest.approx(times[:2], abs=0.05)
    assert found.words[-1].end == pytest.approx(times[2], abs=0.05)
    assert all(0.5 < float(row[3]) <= 1 for row in rows)
    assert found.format("text", 3).splitlines()[0].split() == ["audio-1", *UNSEEN]
    assert {*UNSEEN} <= {*re.findall(r"W=(\S+)", found.format("slf"))}
    succeed("transcribe", "exp/model", "new", "--format=eaf", "--out=drafts", cwd=spelt)
    draft = pympi.Eaf(str(next(spelt.glob("drafts/*.eaf"))))
    assert [label[2] for label in sorted(draft.get_annotation_data_for_tier("words"))] == UNSEEN
    assert len(draft.get_annotation_data_for_tier("confidence")) == 2


def test_unseen_words_are_aligned_explained_and_told_as_phones(spelt, tmp_path):
    model, (samples, _) = spelt / "exp/model", speak(UNSEEN[0])
    recognizer, phones = Recognizer.load(model), [*"ŋátumis"]
    assert [span.text for span in recognizer.align(samples, RATE, text=UNSEEN[0]).phones] == phones
    assert recognised(model, UNSEEN[0], unit="phone").split() == phones
    explanation = recognizer.explain(samples, RATE, reference="Ngátumus")
    (word,) = (word for word in explanation.best.words if word.text)
    assert (word.text, [phone.name for phone in word.phones]) == (UNSEEN[0], phones)
    assert (explanation.rival.text, explanation.unknown_words) == ("ngátumus", ())
    explanation.save_html(tmp_path / "why.html")
    assert "ngátumus" in (tmp_path / "why.html").read_text("utf-8")
    assert recognizer.explain(samples, RATE, reference="zebra").cause == "vocabulary"


def test_more_text_and_a_word_list_teach_spellings_and_the_vocabulary_stays_open(spelt, tmp_path):
    """A capital cannot be heard."""
    (words := tmp_path / "words.txt").write_text(f"{LISTED}\n", "utf-8")
    assert recognised(spelt / "exp/model", f"kas {IN_TEXT} mis") == f"kas {IN_TEXT} mis"
    language = Recognizer.load(spelt / "exp/model", lexicon=words).decoder.language
    assert language.words[language.numbers([LISTED])[0]][0] == "M"
    assert recognised(spelt / "exp/model", UNSEEN[0], lexicon=words) == UNSEEN[0]


def test_a_users_lexicon_or_language_model_is_of_whole_words(spelt, tmp_path):
    (lexicon := tmp_path / "lexicon.txt").write_text("Zed ŋ á t u m i s\nkas k a s\n", "utf-8")
    arpa = "\\data\\\nngram 1=2\n\\1-grams:\n-1 mis\n-1 </s>\n\\end\\\n"
    (lm := tmp_path / "lm.arpa").write_text(arpa)
    assert recognised(spelt / "exp/model", UNSEEN[0], lexicon=lexicon) == "Zed"
    assert recognised(spelt / "exp/model", "mis kangás mis", lm=lm) == "mis mis mis"


def test_enrolment_adds_words_and_spelling_statistics(spelt, tmp_path):
    said, model = f"mis {ENROLLED} kas", tmp_path / "model"
    write_folder(tmp_path / "corrected", [said] * 4)
    (tmp_path / "words.txt").write_text(f"{LISTED}\n", "utf-8")
    options = "--out", model, "--lexicon=words.txt"
    succeed("enroll", spelt / "exp/model", "corrected", *options, cwd=tmp_path)
    assert recognised(spelt / "exp/model", said) == said.lower()
    assert recognised(model, said) == said
    assert recognised(model, UNSEEN[0]) == UNSEEN[0]
    assert {ENROLLED, LISTED} <= Recognizer.load(model).components.lexicon.entries.keys()
    old, new = (load_letter_text(m / "letters")[1].lengths for m in (spelt / "exp/model", model))
    assert new.tolist() == [*old, 13, 13, 13, 13, len(LISTED)]


def test_cer_stands_beside_wer(spelt):
    lines = re.findall(r"^(%.ER .*) (\S+)$", (spelt / "run.log").read_text("utf-8"), re.MULTILINE)
    assert [(line[1:4], name) for line, name in lines] == [
        (rate, name) for name in ("held-out", "held-out-test") for rate in ("WER", "CER")
    ]
    details, line = spelt / "exp/details/held-out-test", lines[-1][0]
    scored = succeed("score", "ref.txt", "hyp.txt", "--cer", cwd=details).stdout
    assert scored == (details / "cer").read_text() == f"{line}\n"
    assert "<space>" in (details / "cer_details/ops").read_text("utf-8")
    result = json.loads((spelt / "exp/results.json").read_text())["sets"]["held-out-test"]
    assert result["cer_interval"][0] <= result["cer"] == float(line.split()[1]) < 10
    compared = succeed("compare", "exp", "exp", "--html=compared.html", cwd=spelt).stdout
    assert f"B  {line}" in compared and f"B  {result['line']}" in compared
    assert "points of CER" in (spelt / "compared.html").read_text("utf-8")


def test_the_report_gives_cer_by_set_speaker_and_utterance(spelt, browse):
    page = browse(spelt / "exp/report.html")
    for part in (".card.chosen", "#speaker-table", "#utterance-table"):
        assert "CER" in page.locator(part).inner_text()
    assert "CER against the search's weights" in page.locator("#plots").inner_text()


def test_validation_takes_rules_and_a_word_list(spelt, tmp_path):
    (tmp_path / "words.txt").write_text("kas\nmis\n")
    (tmp_path / "bad.txt").write_text("ng N\nng G\nk K\nk X\n")
    options = spelt / "new", "--lexicon=words.txt"
    done = succeed("validate", *options, "--rules", spelt / "rules.txt", cwd=tmp_path)
    assert "from the words' letters, by the rules" in done.stdout
    done = tbsr("validate", *options, "--rules=bad.txt", cwd=tmp_path)
    assert (done.returncode, done.stdout.count("keep one of them")) == (1, 2)


def test_a_script_without_spaces_is_trained_and_scored_by_characters(unspaced):
    assert "the vocabulary is closed" in (unspaced / "run.log").read_text("utf-8")
    result = json.loads((unspaced / "exp/results.json").read_text())["sets"]["held-out-test"]
    assert result["words"] == 7 * result["utterances"] and result["cer"] == result["wer"] < 10
    (unspaced / "hyp").write_text(succeed("transcribe", "exp/model", "new", cwd=unspaced).stdout)
    assert [*read_transcripts(unspaced / "hyp").values()] == [("妈麻体土卡",)]
    assert succeed("score", "new", "hyp", cwd=unspaced).stdout.startswith("%WER 0.00 [ 0 / 5,")


def test_each_character_has_its_time_and_a_draft_is_enrolled(unspaced, tmp_path):
    recognizer, (samples, times) = Recognizer.load(unspaced / "exp/model"), speak("妈 麻 体")
    for found in (
        recognizer.transcribe(samples, RATE),
        recognizer.align(samples, RATE, text="妈麻体"),
    ):
        assert found.text == "妈麻体"
        assert [word.start for word in found.words] == pytest.approx(times[:3], abs=0.05)
    assert recognizer.explain(samples, RATE, reference="妈麻体。").cause is None
    assert recognised(unspaced / "exp/model", "妈麻体", unit="phone") == "m a m á t i"
    soundfile.write(tmp_path / "talk.wav", samples, RATE)
    model = unspaced / "exp/model"
    succeed("transcribe", model, "talk.wav", "--format=textgrid", "--out=.", cwd=tmp_path)
    succeed("enroll", model, ".", "--out=../enrolled characters", cwd=tmp_path)
    enrolled = Recognizer.load(tmp_path.parent / "enrolled characters")
    assert enrolled.components.training[-1].words == ("妈", "麻", "体")
    assert enrolled.transcribe(samples, RATE).text == "妈麻体"
