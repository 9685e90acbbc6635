import numpy as np
import pytest

from tbsr.lang.lexicon import SILENCE
from tbsr.templates.bank import build_bank, sharpen
from tbsr.templates.database import NO_SUCCESSOR
from tbsr.templates.nearest import nearest_keys


def test_each_template_can_be_traced_to_its_recording_and_word(world):
    templates = world.templates
    for template in range(0, len(templates.lengths), 7):
        number = templates.utterances[template]
        utterance = world.utterances[number]
        start, end = (templates.samples[template] - 8000 * utterance.start) // 80
        template_frames = templates.frames[templates.rows(np.array([template]))]
        np.testing.assert_array_equal(template_frames, world.frames.of(number)[start:end])
        if templates.phones[template] != SILENCE:
            word = utterance.words[templates.words[template]]
            assert world.lexicon.phones[templates.phones[template]] in word


def test_successors_spell_the_utterance(world):
    templates, template, said = world.templates, 0, []
    while template != NO_SUCCESSOR:
        said.append(world.lexicon.phones[templates.phones[template]])
        template = templates.successors[template]
    assert "".join(said).replace("SIL", "") == "".join(world.utterances[0].words)


def test_appending_keeps_both_databases_whole(world):
    old, count = world.templates, len(world.templates.lengths)
    both = old.append(old, utterances=160)
    np.testing.assert_array_equal(both.frames[both.rows(np.arange(count) + count)], old.frames)
    followed = np.flatnonzero(both.successors != NO_SUCCESSOR)
    np.testing.assert_array_equal(both.successors[followed], followed + 1)
    assert both.utterances[count] == 160
    assert not set(both.speakers[:count]) & set(both.speakers[count:])


def test_templates_that_are_not_chosen_leave_no_trace_in_the_bank(world, workers):
    chosen = world.templates.speakers != 0
    spoilt = world.templates._replace(frames=world.templates.frames.copy())
    spoilt.frames[spoilt.rows(np.flatnonzero(~chosen))] += 0.1
    banks = [
        build_bank(database, chosen, world.tying.classes, 8, workers)
        for database in (world.templates, spoilt)
    ]
    np.testing.assert_equal(*banks)


def test_sharpening_draws_frames_in_but_keeps_clusters_apart():
    random = np.random.default_rng(0)
    centres = random.choice([-8, 8], (600, 1)) * np.eye(12)[0]
    frames = (centres + random.normal(size=(600, 12))).astype(np.float32)
    sharpened = sharpen(frames, 16)
    assert sharpened[:, 1:].std() < 0.7
    assert (np.sign(sharpened[:, 0]) == np.sign(centres[:, 0])).all()


@pytest.mark.parametrize("size", [1, 7, 32, 33, 1000])
@pytest.mark.parametrize(("points", "lanes"), [(1, 32), (8, 5), (19, 16)])
def test_the_nearest_keys_against_a_plain_product(size, points, lanes):
    random = np.random.default_rng(size)
    keys, points = (random.standard_normal((n, 11), np.float32) for n in (size, points))
    points[:, -1] = 1
    products, found = (np.empty((len(points), lanes), kind) for kind in (np.float32, np.int32))
    nearest_keys(points, keys, products, found)
    plain = points @ keys.T
    for lane in range(min(size, lanes)):
        assert (found[:, lane] == lane + lanes * plain[:, lane::lanes].argmin(axis=1)).all()
        np.testing.assert_allclose(products[:, lane], plain[:, lane::lanes].min(axis=1), atol=1e-4)
    assert (products[:, size:] > 1e29).all()
