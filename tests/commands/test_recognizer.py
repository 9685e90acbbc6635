"""The Python interface, on the small experiment's model."""

import shutil
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import networkx as nx
import numpy as np
import pytest
import soundfile
import soxr
from threadpoolctl import threadpool_info

from tbsr import Recognizer, TbsrError
from tbsr.corpus.audio.reading import read_audio, read_blocks
from tbsr.corpus.inputs import read_data_dir, utterances_of
from tbsr.corpus.layouts.kaldi import read_transcripts
from tbsr.decode.lattices.lattice import arc_costs, least_costs
from tbsr.lang.lexicon import read_lexicon
from tbsr.model.manifest import Model, write_manifest
from tbsr.pipeline.experiment import Experiment
from tbsr.pipeline.explained import explain_utterance
from tbsr.scoring.wer import count_errors

RATE = 16000


@pytest.fixture(scope="module")
def recognizer(trained):
    return Recognizer.load(trained / "model")


@pytest.fixture(scope="module")
def speech(corpus):
    """Training utterances without noises: their samples and words."""
    utterances = read_data_dir(corpus / "small/train", need_text=True)
    return [(read_audio(u, RATE), list(u.words)) for u in utterances if "<NOISE>" not in u.words][
        :6
    ]


def test_a_path_and_any_array_give_the_same_words(recognizer, speech, tmp_path):
    samples, words = speech[0]
    soundfile.write(tmp_path / "a.wav", samples, RATE)
    fast = soxr.resample(samples, RATE, 44100)
    found = recognizer.transcribe(tmp_path / "a.wav")
    assert (found.id, found.text.split()) == ("a", words)
    assert found.duration == len(samples) / RATE >= found.words[-1].end
    for array in (fast, np.stack([fast, fast]), (np.column_stack([fast, fast]) * 3e4).astype("i2")):
        assert recognizer.transcribe(array, 44100).text == found.text
    assert recognizer.transcribe([], RATE).words == []


@pytest.mark.parametrize(
    ("audio", "rate", "message"),
    [
        (np.zeros(99), None, "give the samples' rate"),
        (np.zeros((9, 9, 9)), RATE, "one or two dimensions"),
        (np.full(999, np.nan), RATE, "not finite"),
        (np.zeros(99), "16000", "give the samples' rate"),
        ([[0, 1], [0]], RATE, "different lengths"),
        ("missing.wav", None, "missing.wav: No such file"),
        ("a.wav", RATE, "leave out the rate"),
    ],
)
def test_bad_audio_is_named(recognizer, audio, rate, message):
    with pytest.raises(TbsrError, match=message):
        recognizer.transcribe(audio, rate)


def test_threads_share_a_recogniser_and_leave_blas_as_it_was(trained, recognizer, speech):
    def work(instance, said):
        samples, words = said
        aligned = instance.align(samples, RATE, text=words)
        return instance.transcribe(samples, RATE), aligned, instance.explain(samples, RATE).best

    alone, fresh = (
        [work(recognizer, utterance) for utterance in speech],
        Recognizer.load(trained / "model"),
    )
    before = threadpool_info()
    with ThreadPoolExecutor(3) as threads:
        assert list(threads.map(lambda utterance: work(fresh, utterance), speech)) == alone
    assert threadpool_info() == before


def test_an_alignment_follows_the_audio(recognizer, speech, corpus):
    (samples, words), lexicon = speech[0], read_lexicon(corpus / "lexicon.txt")
    plain = recognizer.align(samples, RATE, text=" ".join(words).lower())
    late = recognizer.align(np.pad(samples, (2 * RATE, 0)), RATE, text=[*words[:-1], "ZYZZY"])
    assert plain.text == " ".join(words).lower()
    assert [w.start + 2 for w in plain.words[1:-1]] == pytest.approx(
        [w.start for w in late.words[1:-1]], abs=0.05
    )
    assert (late.words[-1].text, late.phones[-1].text) == ("ZYZZY", "SPN")
    for word in plain.words:
        inside = [p.text for p in plain.phones if word.start <= p.start < p.end <= word.end]
        ways = lexicon.entries[lexicon.find(word.text)]
        assert inside in [[lexicon.phones[phone] for phone in way.phones] for way in ways]
    with pytest.raises(TbsrError, match="does not fit"):
        recognizer.align(samples, RATE, text=words * 30)


def test_a_replaced_model_is_never_mixed_with_the_loaded_one(trained, speech, tmp_path):
    (samples, words), model = speech[0], shutil.copytree(trained / "model", tmp_path / "model")
    loaded = Recognizer.load(model)
    old = Model(model)
    (model / "model.json").unlink()
    write_manifest(model, old.settings, old.weights._replace(lm_weight=99.0))
    assert loaded.transcribe(samples, RATE).text.split() == words
    with pytest.raises(TbsrError, match="replaced; load it again"):
        loaded.align(samples, RATE, text=words)


def test_phones_are_recognised_without_words(trained, recognizer, speech):
    phonetician = Recognizer.load(trained / "model", unit="phone")
    for samples, words in speech:
        right = [phone.text for phone in recognizer.align(samples, RATE, text=words).phones]
        assert count_errors(right, phonetician.transcribe(samples, RATE).text.split()).wer < 15


def test_a_long_recording_is_cut_at_its_pauses_and_keeps_its_times(recognizer, speech):
    samples, words = speech[0]
    found = recognizer.transcribe(np.tile(np.pad(samples, (0, 7 * RATE - len(samples))), 8), RATE)
    assert found.text.split() == 8 * words
    starts = np.reshape([word.start for word in found.words], (8, -1))
    np.testing.assert_allclose(starts - starts[0] - 7 * np.arange(8)[:, None], 0, atol=0.1)


def test_a_long_recordings_frames_wait_on_disk(recognizer, speech, workers, tmp_path):
    peaks, utterances = [], utterances_of([tmp_path / "long.wav"])
    for minutes in (8, 24):
        soundfile.write(tmp_path / "long.wav", np.resize(speech[0][0], minutes * 60 * RATE), RATE)
        tracemalloc.start()
        features = recognizer.front_end.extract(utterances, read_blocks, workers)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert sum(map(len, features.segments.frames)) == 24 * 6000 - 2
    assert peaks[1] < 1.3 * peaks[0]


def test_the_same_lexicon_and_language_model_change_nothing(trained, recognizer, corpus, speech):
    expected = recognizer.transcribe(speech[1][0], RATE)
    files = {"lm": corpus / "lm.arpa", "lexicon": corpus / "lexicon.txt"}
    for names in (["lm"], ["lexicon"], ["lm", "lexicon"]):
        swapped = Recognizer.load(trained / "model", **{name: files[name] for name in names})
        assert swapped.transcribe(speech[1][0], RATE) == expected


def test_a_new_word_is_recognised_without_retraining(trained, corpus, speech, tbsr, tmp_path):
    (samples, words), lexicon = speech[0], tmp_path / "lexicon.txt"
    old, lines = max(words, key=len), (corpus / "lexicon.txt").read_text().splitlines()
    lines = [["novel" if w == old else w.lower(), *p] for w, *p in map(str.split, lines)]
    lexicon.write_text(
        "".join(" ".join(fields) + "\n" for fields in [*lines, ["click", "!", "AH"]])
    )
    soundfile.write(tmp_path / "a.wav", samples, RATE)
    done = tbsr("transcribe", trained / "model", tmp_path / "a.wav", "--lexicon", lexicon)
    assert done.stdout.split()[1:] == ["novel" if word == old else word.lower() for word in words]
    assert "no example of the phones !, so 1 words are left out: click" in done.stderr

    (tmp_path / "lm").write_text(
        "\\data\\\nngram 1=2\n\n\\1-grams:\n-1 </s>\n-1 NOVEL\n\n\\end\\\n"
    )
    only = Recognizer.load(trained / "model", lexicon=lexicon, lm=tmp_path / "lm")
    assert set(only.transcribe(samples, RATE).text.split()) == {"novel"}
    lexicon.write_text("mot m o\n")
    with pytest.raises(TbsrError, match="its phones are AA"):
        Recognizer.load(trained / "model", lexicon=lexicon)


def test_an_explanation_accounts_for_the_whole_decision(recognizer, speech):
    samples, words = speech[0]
    found = recognizer.explain(samples, RATE, reference=words[1:])
    lattice, weights, _ = recognizer.transcribe(samples, RATE, alternatives=True).alternatives
    cost = least_costs(lattice, arc_costs(lattice, weights))[0][-1]
    assert found.best.text.split() == words
    assert found.best.shares.total == pytest.approx(cost, rel=1e-4)
    assert (found.rival.text.split(), found.rival_is_reference) == (words[1:], True)
    assert found.rival.shares.total > cost
    assert nx.has_path(found.graph, 0, lattice.times[-1])

    phones = [phone for word in found.best.words if word.text for phone in word.phones]
    templates, names = recognizer.decoder.templates, recognizer.components.inventory.plain
    for phone, match in [(each, match) for each in phones for match in each.matches]:
        assert names[templates.phones[match.template]] == phone.name
        assert len(match.path) == round(100 * (phone.end - phone.start))
        assert match.path[-1] == match.frames - 1
        assert set(np.diff(match.path)) <= {0, 1, 2}
    # This is training speech, so the templates cut from these very phones are among the winners.
    same_phone = [
        any(abs(m.clip.start - p.start) < 0.03 and list(m.clip.words) == words for m in p.matches)
        for p in phones
    ]
    assert np.mean(same_phone) > 0.5


def test_an_explanation_names_unknown_words_and_refuses_hours(recognizer, speech):
    found = recognizer.explain(speech[0][0], RATE, reference="ZYZZY")
    assert (found.cause, found.unknown_words) == ("vocabulary", ("ZYZZY",))
    with pytest.raises(TbsrError, match="at most 120 seconds"):
        recognizer.explain(np.zeros(200 * RATE), RATE)


def test_an_experiments_utterances_are_explained_as_they_were_decoded(trained):
    causes = read_transcripts(trained / "details/test/causes")
    for name, words in list(read_transcripts(trained / "details/test/hyp.txt").items())[:5]:
        found = explain_utterance(Experiment(trained), name, "test")
        assert tuple(found.best.text.split()) == words
        assert (found.cause,) == causes.get(name, (None,))
    with pytest.raises(TbsrError, match="is not in the sets: dev, test"):
        explain_utterance(Experiment(trained), "nobody")


@pytest.mark.parametrize(
    "audio", [bytearray(3200), bytes(3200), memoryview(bytes(3200)), None, np.ones(3200, bool), {}]
)
def test_what_is_not_audio_is_refused(recognizer, audio):
    with pytest.raises(TbsrError, match=r"bytes do not say|real samples"):
        recognizer.transcribe(audio, RATE)


@pytest.mark.parametrize("path", ["a\0.wav", "a\ud800.wav", 5, ["a"]])
def test_what_is_no_path_is_refused(trained, recognizer, path):
    with pytest.raises(TbsrError):
        recognizer.transcribe(path)
    with pytest.raises(TbsrError, match="give a path"):
        Recognizer.load(path)
    for name in ("lm", "lexicon", "rescore_lm", "encoder"):
        with pytest.raises(TbsrError, match=f"{name} cannot be"):
            Recognizer.load(trained / "model", **{name: path})


@pytest.mark.parametrize("text", [5, b"yes", ["yes", None], {"yes"}, {"yes": 1}])
def test_what_is_no_text_is_refused(trained, recognizer, speech, text):
    samples, _ = speech[0]
    for wrong in (text, None):
        with pytest.raises(TbsrError, match="text cannot be"):
            recognizer.align(samples, RATE, text=wrong)
    with pytest.raises(TbsrError, match="reference cannot be"):
        recognizer.explain(samples, RATE, reference=text)
    with pytest.raises(TbsrError, match="settings cannot be"):
        Recognizer.load(trained / "model", settings=text)


def test_one_setting_needs_no_list(trained):
    loaded = Recognizer.load(trained / "model", settings="select.beam=123")
    assert loaded.decoder.settings.select.beam == 123


def test_results_name_their_bad_arguments_too(trained, recognizer, speech):
    transcript = recognizer.transcribe(speech[0][0], RATE, alternatives=True)
    for count in (0, 1.5, "2"):
        with pytest.raises(TbsrError, match="give a whole number"):
            transcript.format("text", count)
    with pytest.raises(TbsrError, match="give a path"):
        recognizer.explain(speech[0][0], RATE).save_html(None)
    with pytest.raises(TbsrError, match="missing"):
        Recognizer.load(trained / "model", rescore_lm="missing")
