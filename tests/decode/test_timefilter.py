import numpy as np
import pytest
from toy_world import DIMENSIONS

from tbsr.acoustic.scorer import COST_STEP
from tbsr.decode.matching.classcosts import class_costs, open_class_costs
from tbsr.decode.matching.dtw import warping_of
from tbsr.decode.matching.hits import centroid_distances, find_hits, unguided_gate
from tbsr.decode.matching.timefilter import (
    select,
    within_quota,
)
from tbsr.settings.sections import MetricSettings, SelectSettings
from tbsr.templates.bank import build_bank
from tbsr.templates.index import build_index, make_queries


def run_filter(world, index, frames, gate=None):
    queries = make_queries(index, frames)
    centroids = centroid_distances(index, queries)
    gate = unguided_gate(centroids, 6) if gate is None else gate
    warping, settings = warping_of(MetricSettings(), DIMENSIONS), SelectSettings(activations=4)
    unguided = np.empty((0, 3)), np.empty((0, len(frames)), np.uint8)
    return select(queries, centroids, gate, *unguided, world.templates, index, warping, settings)


def test_hits_against_brute_force(world):
    frames = world.say(["cab", "dd"] * 3, 1000)[0]
    gate = np.random.default_rng(0).random((world.tying.classes, len(frames))) < 0.7
    hits = find_hits(make_queries(world.index, frames), gate, world.index, 4)
    matrices, (offsets, sources) = world.metric.matrices(), world.bank[1:3]
    assert len(hits.times) == gate[np.diff(offsets) > 0].sum()
    for label, t, distances, owners, _ in zip(*hits, strict=True):
        gaps = frames[t] - world.bank.frames[offsets[label] : offsets[label + 1]]
        exact = (gaps @ matrices[label] * gaps).sum(axis=1) - np.log(np.linalg.det(matrices[label]))
        assert distances == pytest.approx([exact[k::4].min() for k in range(4)], rel=1e-3, abs=0.01)
        starts, ends = world.templates.offsets[[owners, owners + 1]]
        rows = sources[offsets[label] : offsets[label + 1]][exact < exact.min() + 0.01, None]
        assert ((starts <= rows) & (rows < ends)).any()


def test_a_training_utterance_activates_its_own_templates_where_they_were_said(world, workers):
    bank = build_bank(world.templates, world.everything, world.tying.classes, 0, workers)
    index = build_index(world.templates, bank, world.metric.matrices())
    found = run_filter(world, index, world.frames.of(0))
    for template in np.flatnonzero(world.templates.utterances == 0):
        middle = world.templates.samples[template].mean() / 80
        assert (np.abs(found.middles[found.templates == template] - middle) <= 4).any()


def test_a_gate_decides_which_phones_can_be_activated(world):
    frames = world.say(["cab", "bad"], 1000)[0]
    gate = np.zeros((world.tying.classes, len(frames)), bool)
    gate[world.tying.phones_of_classes() == 3] = True
    assert set(world.templates.phones[run_filter(world, world.index, frames, gate).templates]) == {
        3
    }


def test_a_quota_leaves_room_for_a_rare_group():
    slots, groups = np.array([0, 0, 0, 0, 0, 1]), np.array([7, 7, 7, 1, 2, 7], np.int16)
    assert within_quota(slots, groups, 3, 2).tolist() == [True, True, False, True, False, True]


def test_class_costs_between_the_frames_that_the_gate_opens_against_plain_interpolation(world):
    queries = make_queries(world.index, world.say(["cab", "dd"], 1000)[0])
    centroids = centroid_distances(world.index, queries)
    gate = unguided_gate(centroids, 6, stride=3)
    assert gate.sum(axis=0).tolist() == [6 * (t % 3 == 0) for t in range(gate.shape[1])]
    hits = find_hits(queries, gate, world.index, 4)
    gains = np.full(centroids.shape, np.nan)
    measured, _ = open_class_costs(hits, world.index)
    gains[hits.classes, hits.times] = measured - centroids[hits.classes, hits.times]
    times, seen = np.arange(gate.shape[1]), gains[:, ::3]
    seen = np.where(np.isnan(seen), np.nanmean(seen, axis=0), seen)
    expected = centroids + [np.interp(times, times[::3], class_gains) for class_gains in seen]
    floors, steps = class_costs(hits, centroids, world.index, warping_of(MetricSettings(), 1))
    np.testing.assert_allclose(floors, expected.min(axis=0), atol=0.01)
    np.testing.assert_allclose(steps, ((expected - floors) / COST_STEP).clip(max=255), atol=0.51)
