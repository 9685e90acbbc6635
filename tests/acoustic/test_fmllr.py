import numpy as np
import pytest
from scipy.optimize import rosen, rosen_der
from toy_world import DIMENSIONS

from tbsr.acoustic.adaptation import FmllrAdapter
from tbsr.acoustic.fmllr import fit_prior, fit_transform, flat_prior, transformed
from tbsr.acoustic.lbfgs import minimise
from tbsr.decode.decoder import ADAPTATION_BEAMS, ADAPTATION_WEIGHTS
from tbsr.decode.firstpass.recognition import best_states
from tbsr.frontend.segments import Segments
from tbsr.train.sat import Speakers

FLAT = flat_prior(DIMENSIONS)
#: The one way in which the toy speakers differ.
VOICE = np.random.default_rng(0).normal(0, 0.12, FLAT.mean.shape)


def spoken_by(amount, frames):
    """Frames that ``FLAT.mean + amount * VOICE`` takes back to these."""
    transform = FLAT.mean + amount * VOICE
    return np.linalg.solve(transform[:, :-1], (frames - transform[:, -1]).T).T.astype(np.float32)


def fitted(world, rows, prior):
    values, transform = spoken_by(1, world.frames.values[rows]), prior.mean
    for _ in range(3):
        classes = world.alignment.classes(world.tying)[rows]
        transform = fit_transform(values, classes, transform, world.hmm.mixtures, prior)
    return np.abs(transform - FLAT.mean - VOICE).mean()


def test_much_speech_undoes_a_voice(world):
    assert fitted(world, slice(None), FLAT) < 0.2 * np.abs(VOICE).mean()


def test_a_little_speech_is_enough_for_a_kind_of_voice_that_the_prior_knows(world):
    prior = fit_prior([FLAT.mean + amount * VOICE for amount in (-1, 0, 1)])
    assert fitted(world, slice(60), prior) < 0.4 * fitted(world, slice(60), FLAT)


def test_without_speech_a_speaker_is_the_average_one(world):
    prior = fit_prior([FLAT.mean, FLAT.mean + VOICE])
    silence = world.frames.values[:3], np.zeros(3, int)
    found = fit_transform(*silence, FLAT.mean, world.hmm.mixtures, prior)
    np.testing.assert_allclose(found, FLAT.mean + VOICE / 2, atol=1e-3)


def test_training_speakers_meet_in_one_space_and_held_out_ones_stay_out_of_the_prior(
    world, workers
):
    odd = np.repeat(np.arange(160) % 2, world.frames.lengths)[:, None]
    values = np.where(odd, spoken_by(1, world.frames.values), world.frames.values)
    speakers = Speakers(world.frames._replace(values=values), ["a", "b"] * 80, workers)
    transforms, moved = speakers.start(), world.frames._replace(values=np.empty_like(values))
    for _ in range(2):
        classes = world.alignment.classes(world.tying)
        transforms = speakers.refit(transforms, classes, world.hmm.mixtures)
    speakers.move(transforms, moved)
    assert (
        np.abs(moved.values - world.frames.values).mean()
        < 0.4 * np.abs(values - world.frames.values).mean()
    )
    np.testing.assert_allclose(
        speakers.prior(transforms, np.arange(160) % 2 == 0).mean, FLAT.mean, atol=0.06
    )


def test_each_new_speaker_is_adapted_to_without_transcripts_and_by_themselves(world, workers):
    prior = fit_prior([FLAT.mean + amount * VOICE for amount in (-1, 0, 1)])
    adapter = FmllrAdapter(world.hmm, world.hmm, prior)
    clean = [world.say(["cab", "bad", "dc"] * 2, 1000 + n)[0] for n in range(4)]
    observed = [spoken_by((-1) ** n, frames) for n, frames in enumerate(clean)]

    def label(hmm, _, frames):
        search = world.language, ADAPTATION_WEIGHTS, ADAPTATION_BEAMS
        return best_states(hmm.state_costs(frames), hmm.tying, *search)

    together = adapter.adapt(Segments(observed, [1, 1, 0, 1, 1]), "abcab", workers, label).frames
    alone = adapter.adapt(Segments(observed[::2], [1, 1]), "aa", workers, label).frames
    np.testing.assert_equal(list(together)[::2], list(alone))
    for found, before, truth in zip(together, observed, clean, strict=True):
        assert np.abs(found - truth).mean() < 0.4 * np.abs(before - truth).mean()


def test_a_transform_is_a_matrix_and_a_shift():
    assert transformed(np.array([[1.0, 2]]), np.array([[0, 1, 5], [3, 0, 0]])) == pytest.approx(
        np.array([[7, 3]])
    )


def test_descent_follows_a_curved_valley_to_its_lowest_point():
    found = minimise(lambda x: (rosen(x), rosen_der(x)), np.zeros(6), 200, 1e-14)
    assert found == pytest.approx(np.ones(6), abs=1e-4)
