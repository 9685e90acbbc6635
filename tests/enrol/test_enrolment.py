import numpy as np
import pytest
from toy_world import DIMENSIONS

from tbsr.acoustic.fmllr import fit_prior, flat_prior, widened
from tbsr.acoustic.tree import FIRST_SPOKEN
from tbsr.enrol.accent import class_offsets
from tbsr.enrol.banking import extended_index
from tbsr.templates.bank import build_bank
from tbsr.templates.index import banked_frames, build_index


def test_offsets_find_an_accent_and_stay_near_zero_without_one(world):
    classes, mixtures = world.alignment.classes(world.tying), world.hmm.mixtures
    accent = np.random.default_rng(0).normal(0, 0.3, (world.tying.classes, DIMENSIONS))
    accent[:FIRST_SPOKEN] = 0
    seen = np.unique(classes)
    moved = world.frames.values + accent[classes].astype(np.float32)
    found, none = (
        class_offsets(frames, classes, mixtures) for frames in (moved, world.frames.values)
    )
    assert np.abs(found - accent)[seen].mean() < 0.5 * np.abs(accent[seen]).mean()
    assert np.abs(none).mean() < 0.1 * np.abs(accent).mean()


def test_an_extended_index_moves_the_old_frames_and_adds_the_new(world, workers):
    matrices, old = world.metric.matrices(), world.templates
    bank = build_bank(old, world.everything, world.tying.classes, 8, workers)
    index = build_index(old, bank, matrices)
    offsets = np.random.default_rng(0).normal(size=bank.means.shape).astype(np.float32)
    larger = extended_index(index, old.append(old, 160), matrices, offsets, 0, workers)
    moved, added = np.split(banked_frames(larger, matrices)[larger.rows], 2)
    np.testing.assert_allclose(moved, bank.frames[index.rows] + offsets[old.classes], atol=1e-3)
    np.testing.assert_allclose(added, old.frames, atol=1e-3)


def test_a_widened_prior_lets_a_transform_go_to_the_speaker_and_nowhere_else():
    old, new, other = np.linalg.qr(np.random.default_rng(0).normal(size=(20, 3)))[0].T
    mean = flat_prior(4).mean
    prior = fit_prior([mean + sign * 0.05 * old.reshape(4, 5) for sign in (1, -1)])
    wider = widened(prior, [mean + new.reshape(4, 5)])
    before, after = (
        [1 - np.sum((fitted.directions @ way) ** 2) for way in (old, new, other)]
        for fitted in (prior, wider)
    )
    assert after == pytest.approx([before[0], 0, 1], abs=1e-3)
    assert before[1] == pytest.approx(1)
