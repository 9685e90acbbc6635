import pytest

from tbsr.corpus.utterance import Utterance
from tbsr.frontend.segments import Segments
from tbsr.train.vocabulary import prefers_open


@pytest.mark.parametrize(("unseen", "is_open"), [(0, False), (1, False), (20, True)])
def test_letters_are_chosen_only_where_they_make_fewer_errors(world, workers, unseen, is_open):
    said = [("bcbc",)] * unseen + [u.words for u in world.utterances[: 20 - unseen]]
    utterances = [Utterance(f"u{n}", "", "s", words=words) for n, words in enumerate(said)]
    segments = Segments([world.say(words, 1000 + n)[0] for n, words in enumerate(said)], [1] * 20)
    assert prefers_open(world.decoder(), world.letters, utterances, segments, workers) == is_open
