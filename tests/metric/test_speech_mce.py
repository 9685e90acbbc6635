import numpy as np
import pytest
from toy_world import DIMENSIONS, World, plain_dtw

from tbsr.config import load_settings
from tbsr.decode.dtw import warping_of
from tbsr.mce.neighbours import find_neighbours, speaker_folds
from tbsr.mce.objective import evaluate
from tbsr.mce.training import initial_metric, train
from tbsr.settings import MetricSettings, SegmentSettings, Settings

PAPER_FORM = MetricSettings(distance="root", gammas=(1.2, 1, 1.4), temperature=0, slope=0.3)


@pytest.fixture(scope="module")
def noisy():
    return World(noise=3.0)


def neighbours_in(world, metric, workers, sharpen=8, templates=None):
    settings = Settings(segment=SegmentSettings(sharpen), metric=metric)
    database = templates or world.templates, world.everything, world.tying
    found = find_neighbours(*database, world.metric.matrices(), settings, workers)
    return found, warping_of(metric, DIMENSIONS)


def rows_of(world, frames):
    """Where each of these unsharpened frames is in the database."""
    lookup = {bytes(frame): row for row, frame in enumerate(world.templates.frames)}
    return np.array([lookup[bytes(frame)] for frame in frames])


@pytest.mark.parametrize("settings", [MetricSettings(), PAPER_FORM], ids=["default", "paper"])
def test_the_gradient_against_finite_differences(noisy, workers, settings):
    neighbours, warping = neighbours_in(noisy, settings, workers)
    neighbours = neighbours._replace(frames=neighbours.frames.astype(np.float64))

    def objective(shift):
        metric = noisy.metric._replace(parameters=noisy.metric.parameters + shift)
        return evaluate(metric, neighbours, np.arange(0, 900, 3), warping, settings, workers)

    gradient, random = objective(0).gradient, np.random.default_rng(0)
    assert not gradient[~noisy.metric.mask].any()
    for part in (np.eye(DIMENSIONS), 1 - np.eye(DIMENSIONS), 1):
        direction = random.normal(size=gradient.shape) * noisy.metric.mask * part
        direction += direction.mT
        slope = (objective(1e-6 * direction).loss - objective(-1e-6 * direction).loss) / 2e-6
        assert abs(slope) > 1e-4
        assert (gradient * direction).sum() == pytest.approx(slope, rel=1e-4)


def test_neighbours_are_other_speakers_and_their_paths_are_dtw_paths(noisy, workers):
    settings = MetricSettings(rivals="classes")
    neighbours, warping = neighbours_in(noisy, settings, workers, sharpen=0)
    templates, table = noisy.templates, noisy.tying.table
    queries, targets = rows_of(noisy, neighbours.frames), rows_of(noisy, neighbours.targets)
    owners = np.repeat(np.arange(len(templates.lengths)), templates.lengths)
    for query, side, k in np.argwhere(neighbours.penalties < 1e29)[::41]:
        rows = slice(*neighbours.offsets[query : query + 2])
        path, own = targets[neighbours.paths[rows, side, k]], owners[queries[rows.start]]
        (other,) = set(owners[path])
        assert templates.speakers[other] != templates.speakers[own]
        same = [tags[other] == tags[own] for tags in (templates.phones, templates.genders)]
        assert all(same) == (side == 0)

        frames = templates.rows(np.array([other]))
        local = noisy.local(neighbours.frames[rows], templates.frames[frames], frames)
        along = local[path[:, None] == frames] @ neighbours.gammas[rows, side, k]
        (left, _, right), phone = templates.triphones[own], templates.phones[other]
        differing = table[left, phone, right, [0, -1]] != templates.classes[frames[[0, -1]]]
        expected = plain_dtw(local, warping) + settings.context_penalty * differing.sum() * (
            phone > 0
        )
        assert along + neighbours.penalties[query, side, k] == pytest.approx(expected, abs=0.01)


def test_sharpening_carries_nothing_of_a_speaker_into_their_neighbours(noisy, workers):
    """A marked speaker's frames show, in any mean that has a part of them, in a spare dimension."""
    marked = noisy.templates._replace(frames=noisy.templates.frames.copy())
    marked.frames[:, -1] = 1e-3 * np.repeat(marked.speakers == 3, marked.lengths)
    neighbours, _ = neighbours_in(noisy, MetricSettings(), workers, templates=marked)
    theirs = neighbours.frames[:, -1] > 0
    met = neighbours.targets[neighbours.paths, -1] * neighbours.gammas
    assert theirs.any()
    assert met[~theirs].any()
    assert not met[theirs].any()


def test_one_speaker_is_folded_by_utterance(world):
    alone = world.templates._replace(speakers=np.zeros_like(world.templates.speakers))
    np.testing.assert_array_equal(speaker_folds(alone, world.everything), alone.utterances % 2)


@pytest.mark.parametrize(("kind", "sparse"), [("mce-diagonal", False), ("mce-sparse", True)])
def test_training_lowers_the_loss_and_keeps_the_shape(noisy, workers, kind, sparse):
    settings = load_settings(
        None, [f"metric.kind={kind}", "metric.step_size=0.01", "metric.epochs=10"]
    )
    start = initial_metric(noisy.templates, noisy.everything, noisy.tying.classes, settings.metric)
    _, first, *_, last = train(
        start, noisy.templates, noisy.everything, noisy.tying, settings, workers
    )
    assert np.mean(last.curves["loss"][-8:]) < 0.9 * np.mean(first.curves["loss"][:8])
    assert np.linalg.eigvalsh(last.metric.matrices()).min() > 0
    assert np.triu(last.metric.matrices(), 1).any() == sparse
