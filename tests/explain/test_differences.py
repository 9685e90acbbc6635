"""Where two readings differ, and which source preferred which."""

from tbsr.explain.analysis import Reading, Shares, Word
from tbsr.explain.page.differences import find_differences, spoken_words


def reading(*words, ending=0):
    """A word is its text, its end, and any costs."""
    starts = [0, *(word[1] for word in words)]
    timed = [
        Word(text, start, end, None, Shares(*costs), [])
        for start, (text, end, *costs) in zip(starts, words, strict=False)
    ]
    shares = [word.shares for word in timed] + [Shares(language=ending)]
    return Reading(timed, Shares(*map(sum, zip(*shares, strict=True))))


def found(best, rival):
    return [
        (
            stretch.start,
            stretch.end,
            spoken_words(stretch.best),
            spoken_words(stretch.rival),
            stretch.lead,
        )
        for stretch in find_differences(best, rival)
    ]


def test_a_stretch_bears_what_it_does_to_its_neighbours():
    best = reading(("A", 1, 10, 5, 3), ("AND", 3), ("SO", 4), ("B", 5, 7), (None, 6), ending=4)
    rival = reading(
        ("EIGHT", 1, 30, 1, 3), ("AND", 3, 2), ("SO", 4, 100, 0, 50), ("D", 5), (None, 6), ending=9
    )
    assert found(best, rival) == [
        (0, 1, ["A"], ["EIGHT"], (22, -4, 50)),
        (4, 5, ["B"], ["D"], (93, 0, 5)),
    ]


def test_words_that_only_moved_are_left_out():
    best = reading(("X", 1, 5), (None, 1.5), ("B", 2), ("E", 3))
    rival = reading(("X", 1.2, 8), ("V", 2.1, 1), ("E", 3))
    assert found(best, rival) == [(1, 2.1, ["B"], ["V"], (4, 0, 0))]
    assert found(reading(("A", 1), (None, 2)), reading((None, 1), ("A", 2))) == []


def test_a_word_may_face_a_pause_or_nothing():
    assert found(reading((None, 1)), reading(("A", 1, 3))) == [(0, 1, [], ["A"], (3, 0, 0))]
    merged, split = reading(("A", 2)), reading(("A", 1), ("A", 2, 0, 0, 6))
    assert found(merged, split) == [(1, 2, [], ["A"], (0, 0, 6))]
