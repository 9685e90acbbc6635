import numpy as np
import pytest
from toy_world import DIMENSIONS, plain_dtw

from tbsr.arrays import HUGE
from tbsr.decode.dtw import PAD, local_distances, trace, warp, warping_of
from tbsr.settings import MetricSettings
from tbsr.templates.index import make_queries

FORMS = [MetricSettings(), MetricSettings(distance="root", gammas=(1.2, 1.0, 1.4), step_penalty=0)]
WARPINGS = [warping_of(form, DIMENSIONS) for form in FORMS]


def padded(distances):
    return np.pad(distances, ((0, 0), (PAD, 0)), constant_values=HUGE).astype(np.float32)


@pytest.mark.parametrize("warping", WARPINGS)
@pytest.mark.parametrize("start", [-30, -3, 0, 9, 28, 50])
def test_local_distances_against_the_definition(world, warping, start):
    frames, template = world.say(["bad", "cab"], 1000)[0][:35], 5
    out = np.empty((20, world.templates.lengths[template] + PAD), np.float32)
    queries = make_queries(world.index, frames)
    local_distances(queries, world.templates, world.index, template, start, warping, out)
    everywhere = world.distances(frames, template, warping.root_scale)
    expected = np.pad(everywhere, ((50, 50), (0, 0)), constant_values=HUGE)[start + 50 :][:20]
    np.testing.assert_allclose(out, padded(expected), rtol=1e-3, atol=1e-2)


@pytest.mark.parametrize("warping", WARPINGS)
@pytest.mark.parametrize(("length", "lanes"), [(1, 1), (3, 9), (8, 5), (13, 16)])
def test_every_lane_and_duration_against_the_plain_recurrence(warping, length, lanes):
    distances = np.random.default_rng(length).uniform(-5, 40, (lanes + 11, length))
    table = np.empty((13, lanes * (length + PAD)), np.float32)
    warp(padded(distances), warping, table)
    for lane in range(lanes):
        for n in range(1, 13):
            found = table[n, (lane + 1) * (length + PAD) - 1]
            expected = plain_dtw(distances[lane : lane + n], warping)
            assert (
                found > 1e29 if expected == np.inf else found == pytest.approx(expected, abs=1e-3)
            )


@pytest.mark.parametrize("warping", WARPINGS)
@pytest.mark.parametrize("frames", [4, 7, 15])
def test_the_traced_path_has_the_least_cost(warping, frames):
    distances = np.random.default_rng(frames).uniform(0, 40, (frames, 7))
    table = np.empty((frames + 1, 7 + PAD), np.float32)
    warp(padded(distances), warping, table)
    path = trace(padded(distances), warping, table)
    steps = np.diff(path, prepend=-1)
    costs = warping.gammas[steps] * distances[np.arange(frames), path] + warping.penalties[steps]
    assert costs.sum() == pytest.approx(plain_dtw(distances, warping), rel=1e-5)
