from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from plain_search import all_paths, random_lattice
from scipy.special import softmax
from toy_world import DIMENSIONS, World, plain_dtw

from tbsr.acoustic.gmm import mixture_costs, powers
from tbsr.decode.firstpass.statepaths import Runs
from tbsr.decode.lattices.lattice import Weights, language_costs
from tbsr.decode.matching.dtw import warping_of
from tbsr.lang.lexicon import UNKNOWN
from tbsr.pipeline.training_lattices import load_training_lattices
from tbsr.runtime import arrays
from tbsr.settings.sections import MetricSettings
from tbsr.train.folds import FOLDS, speaker_folds
from tbsr.train.gmm_mce import train_mixtures
from tbsr.train.lattice_generation import generate_lattices, training_language
from tbsr.train.lattices import TEMPERATURE, DecodedSegment, expected_errors, join_lattices
from tbsr.train.metric.banks import rival_banks
from tbsr.train.metric.descent import initial_metric, train
from tbsr.train.metric.neighbours import find_neighbours
from tbsr.train.metric.rival_classes import evaluate, neighbour_batches
from tbsr.train.metric.spliced import lattice_batches

PAPER_FORM = MetricSettings(distance="root", gammas=(1.2, 1, 1.4), temperature=0, slope=0.3)


@pytest.fixture(scope="module")
def noisy():
    return World(noise=3.0)


def folded(world, workers, sharpen=8, templates=None):
    """Each fold's templates, and the bank in which they look."""
    templates, folds = (
        templates or world.templates,
        speaker_folds(world.utterances, np.ones(160, bool)),
    )
    banks = rival_banks(templates, world.everything, folds, world.tying.classes, sharpen, workers)
    return templates, [folds[templates.utterances] == fold for fold in FOLDS], banks


def neighbours_in(world, metric, workers, **options):
    database = *folded(world, workers, **options), world.tying, world.metric.matrices()
    return find_neighbours(*database, metric, workers), warping_of(metric, DIMENSIONS)


def lattices_of(world, utterances):
    language = training_language(world.utterances, world.lexicon, world.pron_counts)
    truth = world.alignment.classes(world.tying)
    return generate_lattices(utterances, world.frames, truth, world.hmm, language)


def batches_of(world, rivals, start, settings, workers):
    templates, queries, banks = folded(world, workers)
    if rivals == "classes":
        return neighbour_batches(start, templates, queries, banks, world.tying, settings, workers)
    owners = [np.unique(templates.utterances[chosen]) for chosen in queries]
    lattices = [[lattices_of(world, half) for half in np.array_split(fold, 4)] for fold in owners]
    return lattice_batches(lattices, world.frames.values, templates, banks, settings, workers)


def test_batches_on_disk_train_alike_with_few_files_open(noisy, workers, tmp_path, monkeypatch):
    resource = pytest.importorskip("resource")
    monkeypatch.setattr(arrays, "SMALLEST_MAP", 0)
    job = SimpleNamespace(views=["final"], folder=lambda _: tmp_path)
    templates, queries, banks = folded(noisy, workers)
    speech = [np.unique(templates.utterances[chosen])[:30] for chosen in queries]
    held = [[lattices_of(noisy, [u]) for u in fold] for fold in speech]
    for fold, batches in enumerate(held):
        for number, batch in enumerate(batches):
            arrays.save(tmp_path / f"final/lattices/{fold}/{number:05}", batch)

    def trained(whole, folds):
        values, settings = noisy.frames.values, MetricSettings(epochs=1)
        batches = lattice_batches(folds, values, templates, banks, settings, workers)
        *_, last = train(noisy.metric, batches, settings)
        mixtures = train_mixtures(noisy.hmm.mixtures, values, whole, 2, workers)
        return [array.tobytes() for array in (*last.metric, *mixtures)]

    expected, limits = trained(held[0] + held[1], held), resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(
        resource.RLIMIT_NOFILE, (len(list(Path("/dev/fd").iterdir())) + 80, limits[1])
    )
    try:
        folds = [load_training_lattices(job, "final", [fold]) for fold in FOLDS]
        assert trained(load_training_lattices(job, "final"), folds) == expected
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)


def rows_of(world, frames):
    """Where each of these unsharpened frames is in the database."""
    lookup = {bytes(frame): row for row, frame in enumerate(world.templates.frames)}
    return np.array([lookup[bytes(frame)] for frame in frames])


@pytest.mark.parametrize("settings", [MetricSettings(), PAPER_FORM], ids=["default", "paper"])
def test_the_gradient_against_finite_differences(noisy, workers, settings):
    neighbours, _ = neighbours_in(noisy, settings, workers)
    neighbours = neighbours._replace(frames=neighbours.frames.astype(np.float64))

    def objective(shift):
        metric = noisy.metric._replace(parameters=noisy.metric.parameters + shift)
        return evaluate(neighbours, np.arange(0, 900, 3), settings, workers, metric)

    gradient, random = objective(0).gradient, np.random.default_rng(0)
    assert not gradient[~noisy.metric.mask].any()
    for part in (np.eye(DIMENSIONS), 1 - np.eye(DIMENSIONS), 1):
        direction = random.normal(size=gradient.shape) * noisy.metric.mask * part
        direction += direction.mT
        slope = (objective(1e-6 * direction)[0] - objective(-1e-6 * direction)[0]) / 2e-6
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
        path, owner = targets[neighbours.paths[rows, side, k]], owners[queries[rows.start]]
        (other,) = set(owners[path])
        assert templates.speakers[other] != templates.speakers[owner]
        same = [tags[other] == tags[owner] for tags in (templates.phones, templates.genders)]
        assert all(same) == (side == 0)

        frames = templates.rows(np.array([other]))
        local = noisy.local(neighbours.frames[rows], templates.frames[frames], frames)
        along = local[path[:, None] == frames] @ neighbours.gammas[rows, side, k]
        (left, _, right, place), phone = templates.triphones[owner], templates.phones[other]
        differing = table[left, phone, right, place, [0, -1]] != templates.classes[frames[[0, -1]]]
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


def test_speakers_take_turns_and_one_speaker_is_folded_by_utterance(world):
    fit = np.ones(160, bool)
    assert speaker_folds(world.utterances, fit)[:16].tolist() == [0, 0, 1, 1] * 4
    alone = [replace(utterance, speaker="one") for utterance in world.utterances]
    assert (np.diff(speaker_folds(alone, fit)) != 0).all()


def test_expected_errors_against_every_path(world):
    lattice, random = random_lattice(0), np.random.default_rng(0)
    starts, ends = lattice.times[lattice.sources[:-1]], lattice.times[lattice.targets[:-1]]
    runs = Runs(np.arange(len(starts)), random.integers(4, 30, len(starts)), starts, ends)
    truth, weights = random.choice([0, 2, 7, 20], 70), Weights(5, 3, 1)
    lattices = join_lattices([DecodedSegment(10, lattice, runs)], truth, world.tying, weights)
    table, phones = random.uniform(0, 9, (30, 70)), world.tying.phones_of_classes()

    def plain(table):
        paths = [path[:-1] for path in all_paths(lattice)]
        labels = np.array(
            [np.repeat(runs.classes[on_path], (ends - starts)[on_path]) for on_path in paths]
        )
        costs = table[labels, np.arange(10, 70)].sum(axis=1)
        costs += [language_costs(lattice, weights)[on_path].sum() for on_path in paths]
        wrong = (phones[labels] != phones[truth[10:]]) & (phones[truth[10:]] != UNKNOWN)
        return softmax(-costs / TEMPERATURE) @ wrong.sum(axis=1), wrong[costs.argmin()].sum()

    cells, direction = (lattices.classes, lattices.rows), random.normal(size=table.shape)
    loss, error, gradient = expected_errors(lattices, table[cells])
    slope = (plain(table + 1e-4 * direction)[0] - plain(table - 1e-4 * direction)[0]) / 2e-4
    assert (loss, error) == pytest.approx(plain(table))
    assert gradient @ direction[cells] == pytest.approx(slope, rel=1e-4)


@pytest.mark.parametrize("settings", [MetricSettings(), PAPER_FORM], ids=["squared", "root"])
def test_the_gradient_over_training_lattices_against_finite_differences(noisy, workers, settings):
    batch = batches_of(noisy, "confusions", noisy.metric, settings, workers)[0]
    gradient = batch(noisy.metric).gradient
    direction = 3e-3 * gradient / np.abs(gradient).max()
    up, down = (
        batch(noisy.metric._replace(parameters=noisy.metric.parameters + nudge))[0]
        for nudge in (direction, -direction)
    )
    assert (gradient * direction).sum() == pytest.approx((up - down) / 2, rel=0.03)


@pytest.mark.parametrize("rivals", ["classes", "confusions"])
@pytest.mark.parametrize(("kind", "sparse"), [("mce-diagonal", False), ("mce-sparse", True)])
def test_training_lowers_the_loss_and_keeps_the_shape(noisy, workers, rivals, kind, sparse):
    settings = MetricSettings(kind=kind, epochs=10)
    start = initial_metric(noisy.templates, noisy.everything, noisy.tying.classes, settings)
    batches = batches_of(noisy, rivals, start, settings, workers)
    *_, last = train(start, batches, settings)
    before, after = (sum(batch(metric)[0] for batch in batches) for metric in (start, last.metric))
    assert after < 0.9 * before
    assert [point.step for point in last.curve] == list(range(10 * len(batches) + 1))
    assert last.curve[0].distance == 0 < last.curve[1].distance < last.curve[-1].distance
    assert np.linalg.eigvalsh(last.metric.matrices()).min() > 0
    assert np.triu(last.metric.matrices(), 1).any() == sparse


def test_mce_lowers_the_hmms_expected_errors(noisy, workers):
    lattices = [lattices_of(noisy, range(160))]
    trained = train_mixtures(noisy.hmm.mixtures, noisy.frames.values, lattices, 8, workers)

    def loss(mixtures):
        costs = mixture_costs(mixtures.keys(), mixtures.offsets, powers(noisy.frames.values))
        return expected_errors(lattices[0], costs[lattices[0].classes, lattices[0].rows])[0]

    assert loss(trained) < 0.9 * loss(noisy.hmm.mixtures)
    assert trained.precisions.min() > 0
