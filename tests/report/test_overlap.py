import numpy as np

from tbsr.report.overlap import Speech, repeated_sentences, repeated_speech


def speech(recording, start, end, words, seed):
    frames = np.random.default_rng(seed).normal(size=(round(100 * (end - start)), 13))
    return Speech(recording, start, end, words.split(), frames)


def test_speech_that_is_cut_otherwise_overlaps_but_a_neighbour_or_another_voice_does_not():
    known = [speech("x", 0, 2, "a b", 0), speech("x", 2, 4, "c d", 1)]
    assert repeated_speech([speech("x", 1, 3, "B C", 2)], known) == 1
    others = [
        speech("x", 3.9, 6, "d e", 3),
        speech("x", 1, 3, "yes", 4),
        speech("y", 0, 2, "a b", 5),
    ]
    assert repeated_speech(others, known) == 0


def test_a_padded_and_noisy_copy_overlaps():
    original = speech("x", 0, 2, "a b", 0)
    noise = speech("y", 0, 2.05, "a b", 1)
    copy = noise._replace(mfcc=np.pad(original.mfcc, ((3, 2), (0, 0))) + noise.mfcc / 4)
    assert repeated_speech([copy, noise], [original]) == 1


def test_only_telling_sentences_count():
    sentences = [line.split() for line in ("yes", "a b c d", "A B C D", "a b c e")]
    assert repeated_sentences(sentences, iter(sentences[:2])) == 2
