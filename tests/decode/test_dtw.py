import numpy as np
import pytest
from toy_world import DIMENSIONS, plain_dtw

from tbsr.decode.matching.dtw import local_distances, new_scratch, trace, warp, warping_of
from tbsr.runtime.simd import LANES
from tbsr.settings.sections import MetricSettings
from tbsr.templates.index import make_queries

FORMS = [MetricSettings(), MetricSettings(distance="root", gammas=(1.2, 1.0, 1.4), step_penalty=0)]
WARPINGS = [warping_of(form, DIMENSIONS) for form in FORMS]


def warped(distances, frames, warping):
    """`distances` is (input frames, template frames)."""
    scratch, table = new_scratch(distances.shape[1], frames)
    scratch[:] = 0
    scratch[:, : len(distances)] = distances.T
    warp(scratch, distances.shape[1], frames, warping, table)
    return scratch, table


@pytest.mark.parametrize("warping", WARPINGS)
@pytest.mark.parametrize("template", [2, 5, 9])
@pytest.mark.parametrize(("start", "count"), [(0, 35), (3, 9), (9, 10), (34, 1)])
def test_local_distances_against_the_definition(world, warping, template, start, count):
    frames = world.say(["bad", "cab"], 1000)[0][:35]
    out, _ = new_scratch(world.templates.lengths[template], count)
    queries = make_queries(world.index, frames)
    local_distances(queries, world.templates, world.index, template, start, count, warping, out)
    expected = world.distances(frames, template, warping.root_scale)[start:][: count + LANES - 1]
    np.testing.assert_allclose(out.T[: len(expected)], expected, rtol=1e-3, atol=1e-2)


@pytest.mark.parametrize("warping", WARPINGS)
@pytest.mark.parametrize("length", [1, 3, 8, 13])
def test_every_lane_and_duration_against_the_plain_recurrence(warping, length):
    distances = np.random.default_rng(length).uniform(-5, 40, (LANES + 11, length))
    _, table = warped(distances, 12, warping)
    for lane in range(LANES):
        for n in range(1, 13):
            found, expected = table[n, -1, lane], plain_dtw(distances[lane : lane + n], warping)
            assert (
                found > 1e29 if expected == np.inf else found == pytest.approx(expected, abs=1e-3)
            )


@pytest.mark.parametrize("warping", WARPINGS)
@pytest.mark.parametrize("frames", [4, 7, 15])
def test_the_traced_path_has_the_least_cost(warping, frames):
    distances = np.random.default_rng(frames).uniform(0, 40, (frames, 7))
    scratch, table = warped(distances, frames, warping)
    path = trace(scratch, warping, table)
    steps = np.diff(path, prepend=-1)
    costs = warping.gammas[steps] * distances[np.arange(frames), path] + warping.penalties[steps]
    assert costs.sum() == pytest.approx(plain_dtw(distances, warping), rel=1e-5)
