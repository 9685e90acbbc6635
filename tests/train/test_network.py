"""Training the learnt projection, on toy speech."""

import numpy as np
import pytest
from toy_world import PHONES

from tbsr.acoustic.network_scorer import states_of
from tbsr.acoustic.tree import POSITIONS
from tbsr.frontend.frames import Frames
from tbsr.frontend.learnt_projection import LearntProjection, forward
from tbsr.runtime.journal import NO_JOURNAL, Journal
from tbsr.runtime.parallel import Workers
from tbsr.settings.sections import ProjectSettings
from tbsr.train.network.examples import Examples
from tbsr.train.network.outputs import output_parts

torch = pytest.importorskip("torch")
training = pytest.importorskip("tbsr.train.network.training")
WIDER = np.random.default_rng(0).normal(size=(6, 48)).astype(np.float32)


def like_an_encoders(values):
    """Wide, and with each frame twice."""
    return (values @ WIDER).repeat(2, axis=0)


@pytest.fixture(scope="module")
def examples(world):
    frames = Frames(like_an_encoders(world.frames.values), 2 * world.frames.offsets)
    alignment = world.alignment._make(part.repeat(2) for part in world.alignment)
    return Examples(frames, alignment, len(PHONES))


def train(examples, epochs, workers, journal=NO_JOURNAL):
    settings = ProjectSettings(width=48, blocks=1, epochs=epochs)
    return training.train_network(examples, PHONES, 16, settings, workers, journal)


def test_it_tells_the_phones_of_new_speech(world, examples, workers):
    learnt, heads = train(examples, 25, workers)
    values, units, _ = world.say(["bad", "cab", "dc", "ab", "dd"] * 3, seed=1000)
    logits = learnt.apply(like_an_encoders(values))[::2] @ heads.matrix + heads.bias
    found = logits[:, 2 * len(PHONES) :].argmax(axis=1)
    phones = np.array([found, states_of(units, len(PHONES))]) // (2 * POSITIONS)
    assert np.mean(phones[0] == phones[1]) > 0.8


def test_neither_jobs_nor_an_interruption_change_a_bit(examples, workers, tmp_path):
    class Interrupted(Journal):
        def keep(self, name, record, number=0):
            super().keep(name, record, number)
            if number == 2:
                raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train(examples, 3, workers, Interrupted(tmp_path))
    resumed = train(examples, 3, workers, Interrupted(tmp_path))
    for found, expected in zip(resumed, train(examples, 3, Workers()), strict=True):
        assert [part.tobytes() for part in found] == [part.tobytes() for part in expected]


@pytest.mark.parametrize("length", [1, 4, 31])
def test_decoding_computes_what_training_did(examples, length):
    learnt, _ = train(examples, 1, Workers())
    frames = examples.frames.values[:length]
    tensors, inputs = LearntProjection(*map(torch.tensor, learnt)), learnt.inputs(frames[::2])
    expected = forward(tensors, torch.tensor(inputs), training._convolve, lambda hidden: hidden)
    assert len(learnt.apply(frames)) == length
    np.testing.assert_allclose(learnt.apply(frames)[::2], expected, atol=0.01)


def test_held_out_utterances_are_never_drawn(world):
    fit = np.arange(len(world.utterances)) % 3 > 0
    examples = Examples(world.frames, world.alignment.only(fit, world.frames.lengths), len(PHONES))
    drawn = np.concatenate(examples.batches(7, np.random.default_rng(0)))
    assert sorted(drawn) == np.flatnonzero(fit).tolist()


def test_a_vowels_tones_share_a_part_and_so_do_a_tones_vowels():
    phones = ["SIL", "SPN", "a", "á", "é", "o"]
    outputs = output_parts(phones)[:, : 2 * len(phones) : 2]
    likeness = dict(zip(phones, outputs[:, phones.index("á")] @ outputs, strict=True))
    assert min(likeness["a"], likeness["é"]) > likeness["o"] > likeness["SIL"]
