from dataclasses import replace

import networkx as nx
import numpy as np
import pytest
from plain_search import cheapest_sentence, least_cost, plain_splice
from toy_world import DIMENSIONS, PHONES, WORDS, plain_dtw

from tbsr.acoustic.topology import splice_costs
from tbsr.decode.firstpass.recognition import recognise
from tbsr.decode.lattices.lattice import Lattice, Weights, best_words, concatenate
from tbsr.decode.lattices.tuning import References, tune
from tbsr.decode.matching.dtw import warping_of
from tbsr.decode.matching.inspection import to_networkx
from tbsr.decode.matching.storage import compacted, expanded
from tbsr.decode.tokenpassing.tokens import Beams
from tbsr.frontend.segments import Segments
from tbsr.frontend.vad import LONGEST_SEGMENT, cut_at_pauses
from tbsr.lang.lexicon import SILENCE
from tbsr.settings.sections import SearchSettings

UNPRUNED = ["search.beam=1e5", "search.boundary_beam=1e5", "search.tokens=1000000"]


def test_spliced_costs_against_every_split():
    costs, out = np.random.default_rng(0).integers(0, 256, (5, 20), np.uint8), np.empty(15, "f4")
    splice_costs(costs, (3, 0, 4), 6, out)
    assert (out[:3] > 1e29).all()
    assert out[3:].tolist() == [plain_splice(costs, (3, 0, 4), 6, 6 + n) for n in range(3, 15)]


@pytest.mark.parametrize("form", [[], ["metric.distance=root", "metric.gammas=[1.2, 1, 1.3]"]])
def test_an_arc_names_its_winners_and_costs_their_dtw_distance(world, form):
    decoder = world.decoder("metric.temperature=0", "select.guide=none", "select.stride=1", *form)
    frames = world.say(["cab"], 1000)[0]
    selection, graph = decoder.match(frames)
    warping = warping_of(decoder.settings.metric, DIMENSIONS)
    runs = np.repeat(np.arange(len(graph.offsets) - 1), np.diff(graph.offsets))
    arcs = np.repeat(np.arange(len(runs)), np.diff(graph.winner_offsets))
    assert len(arcs) > 50
    for arc, winner, cost in list(zip(arcs, graph.winners, graph.costs, strict=True))[::3]:
        start, phone = divmod(runs[arc], len(PHONES))
        stretch = slice(start, start + graph.durations[arc])
        distance = plain_dtw(world.distances(frames[stretch], winner, warping.root_scale), warping)
        assert world.templates.phones[winner] == phone
        assert cost == pytest.approx(distance - selection.floors[stretch].sum(), abs=0.05)


def test_the_shortest_path_of_the_exported_graph_spells_what_was_said(world):
    frames = world.say(["cab", "dc"], 1000)[0]
    _, graph = world.decoder().match(frames)
    exported = to_networkx([graph, graph], PHONES)
    _, path = nx.single_source_bellman_ford(exported, len(frames), 2 * len(frames))
    edges = [exported[a][b] for a, b in nx.utils.pairwise(path)]
    said = [min(parallel, key=lambda phone: parallel[phone]["weight"]) for parallel in edges]
    assert "".join(dict.fromkeys(said)).replace("SIL", "") == "cabd"


def graph_crossings(world, decoder, evidence, hmm_weight):
    metric, graph, templates = decoder.settings.metric, evidence.graph, world.templates

    def crossings(t, phone, classes):
        run, found = t * len(PHONES) + phone, []
        for arc in range(*graph.offsets[run : run + 2]):
            end = t + int(graph.durations[arc])
            spliced = plain_splice(evidence.class_costs, classes, t, end)
            wholes = [spliced + metric.bridge * (end - t)]
            for k in range(*graph.winner_offsets[arc : arc + 2]):
                template_classes = templates.classes[templates.rows(graph.winners[k : k + 1])]
                differing = (template_classes[[0, -1]] != classes[::2]).sum() * (phone != SILENCE)
                wholes.append(graph.costs[k] + metric.context_penalty * differing)
            cost = np.interp(metric.splice_weight, [0, 1], [min(wholes), spliced])
            hmm = plain_splice(evidence.scorer_costs, classes, t, end)
            found.append((end, np.interp(hmm_weight, [0, 1], [cost, hmm])))
        return found

    return crossings


def muffled(world, words, seed):
    frames = world.say(words, seed)[0]
    return frames + np.random.default_rng(seed).normal(0, 2, frames.shape).astype(np.float32)


@pytest.mark.parametrize("guide", ["none", "lattice"])
@pytest.mark.parametrize(("seed", "hmm_weight"), [(0, 0), (1, 0.3), (2, 0.6), (3, 1)])
@pytest.mark.parametrize("vocabulary", ["closed", "open"])
def test_the_search_finds_the_cheapest_sentence(world, guide, seed, hmm_weight, vocabulary):
    decoder, weights = world.decoder(*UNPRUNED, f"select.guide={guide}"), Weights(4, 3, hmm_weight)
    decoder = replace(decoder, language=world.language_of(vocabulary))
    frames = muffled(world, ["ab", "a", "dc"], seed)
    evidence = decoder.evidence(*decoder.match(frames))
    crossings = graph_crossings(world, decoder, evidence, hmm_weight)
    expected = cheapest_sentence(world, len(frames), crossings, weights, vocabulary)
    assert least_cost(decoder.search(evidence, weights)[0], weights) == pytest.approx(
        expected, abs=0.05
    )


@pytest.mark.parametrize("seed", range(3))
def test_an_hmm_weight_of_one_is_the_hmm_alone(world, seed):
    frames, weights = muffled(world, ["cab", "a", "dd"], seed), Weights(4, 3, 1)
    costs = world.hmm.state_costs(frames)
    alone, _, _ = recognise(costs, world.tying, world.language, weights, Beams(1e4, 0, 10**6))
    found = world.decoder().decode(frames, weights)
    assert least_cost(found, weights) == pytest.approx(least_cost(alone, weights), abs=0.05)


def test_a_guided_phone_may_last_longer_than_any_template(world):
    frames, units, _ = world.say(["bad"], 1000)
    drawl = np.where(np.arange(len(frames)) == np.argmax(units // 72 % 6 == 2), 300, 1)
    lattice = world.decoder().decode(np.repeat(frames, drawl, axis=0), Weights(4, 200, 0.5))
    assert best_words(lattice, Weights(4, 200, 0.5), WORDS) == ["bad"]


@pytest.mark.parametrize("guide", ["none", "lattice"])
def test_new_sentences_are_recognised(world, guide):
    sentences = [["cab", "bad", "dc"], ["dd", "ab"], ["a"], [], ["cab", "dc", "bad"] * 12]
    decoder, weights = world.decoder(f"select.guide={guide}"), Weights(4, 20, 0)
    lattices = [
        decoder.decode(world.say(sentence, 1000 + n)[0], weights)
        for n, sentence in enumerate(sentences)
    ]
    assert [best_words(lattice, weights, WORDS) for lattice in lattices] == sentences


@pytest.mark.parametrize("guide", ["none", "lattice"])
@pytest.mark.parametrize("frames", [3, 4, 5, 7, 200])
def test_there_is_a_path_however_narrow_the_beams(world, guide, frames):
    narrow = ["graph.beam=1", "search.boundary_beam=0", f"select.guide={guide}"]
    narrow += [f"{stage}.{key}=1" for stage in ("select", "search") for key in ("beam", "tokens")]
    noise = np.random.default_rng(frames).normal(0, 4, (frames, DIMENSIONS)).astype(np.float32)
    lattice = world.decoder(*narrow).decode(noise, Weights(4, 3, 0.5))
    assert least_cost(lattice, Weights(4, 3, 0.5)) < 1e6
    assert (lattice.times[0], lattice.times[-1]) == (0, frames)


def rivals(hmm, templates, ngram):
    """A lattice of the right word and a wrong one."""
    ends, costs = (
        np.array([[0, 0], [1, 1], [0, 1]], np.int32),
        np.array([hmm, templates, ngram, [0, 0]], "f4"),
    )
    return Lattice(np.array([0, 9]), *ends, *costs)


@pytest.mark.parametrize(("lm_weight", "moved"), [(None, True), (20.0, False)])
def test_tuning_moves_just_the_free_weights_to_where_the_right_word_wins(lm_weight, moved):
    """The wrong word sounds better by 100 and is less likely by 4 nats."""
    lattice, settings = rivals([100, 0], [100, 0], [1, 5]), SearchSettings(lm_weight=lm_weight)
    said = References([["right"]] * 20)
    tuned = tune([lattice] * 20, said, ["right", "wrong"], Weights(20, 10, 0.5), settings)
    assert best_words(lattice, tuned.weights, ["right", "wrong"]) == ["right" if moved else "wrong"]
    assert (tuned.weights.lm_weight > 25, *tuned.weights[1:]) == (moved, 10, 0.5)


def test_tuning_leans_toward_the_model_that_is_right():
    lattices = [rivals([40, 0], [0, 30], [1, 1]), rivals([0, 9], [0, 9], [1, 1])]
    said = References([["a"]] * 40)
    tuned = tune(lattices * 20, said, ["a", "b"], Weights(20, 10, 0.5), SearchSettings())
    assert tuned.weights.hmm_weight < 0.43


def test_tuning_leaves_the_templates_a_say():
    lattice, said = rivals([0, 1], [30, 0], [1, 1]), References([["a"]] * 40)
    tuned = tune([lattice] * 40, said, ["a", "b"], Weights(20, 10, 0.8), SearchSettings())
    assert max(row[2] for row in tuned.grid) == 0.9 >= tuned.weights.hmm_weight


def test_a_long_utterance_is_cut_in_its_pauses():
    cepstra = np.ones((LONGEST_SEGMENT + 900, 1), np.float32)
    cepstra[1500:1560] = cepstra[3300:3360] = cepstra[::20] = -5
    cut = [
        list(cut_at_pauses([mfcc])) for mfcc in (cepstra, cepstra[:2], cepstra[:LONGEST_SEGMENT])
    ]
    segments = Segments([segment for parts in cut for segment in parts], [*map(len, cut)])
    np.testing.assert_equal(list(segments.joined().frames), [cepstra, cepstra[:LONGEST_SEGMENT]])
    assert np.cumsum([len(segment) for segment in segments.frames[:3]]).tolist() == [
        1530,
        3330,
        len(cepstra),
    ]
    streamed = cut_at_pauses(np.array_split(cepstra, 37))
    np.testing.assert_equal(list(streamed), segments.frames[:3])
    assert segments.by_speaker(["x", "y", "x"]) == [[0, 1, 2, 3]]
    lattices = map(concatenate, segments.each([rivals([0, 9], [0, 9], [1, 1])] * 4))
    assert [best_words(lattice, Weights(1, 0, 1), "ab") for lattice in lattices] == [
        ["a"] * 3,
        [],
        ["a"],
    ]


@pytest.mark.parametrize("guide", ["lattice", "none"])
def test_a_template_counts_once_however_often_it_is_activated(world, guide):
    decoder, frames = world.decoder(f"select.guide={guide}"), world.say(["cab", "dc"], 1000)[0]
    selection, graph = decoder.match(frames)
    twice = {name: np.repeat(getattr(selection, name), 2) for name in ("templates", "middles")}
    again = decoder.graph(decoder.queries(frames), selection._replace(**twice))
    assert np.array_equal(again.bounds, graph.bounds)
    winners = np.split(graph.winners, graph.winner_offsets[1:-1])
    assert max(map(len, winners)) > 1
    assert all(len(set(arc)) == len(arc) for arc in winners)


@pytest.mark.parametrize("guide", ["lattice", "none"])
def test_a_stored_selection_gives_the_same_lattice(world, guide):
    decoder, frames = world.decoder(f"select.guide={guide}"), world.say(["cab", "dc"], 1000)[0]
    selection, weights = decoder.match(frames)[0], Weights(4.0, 3.0, 0.5)
    stored = compacted(selection, world.tying)
    assert (stored.scorer_costs.size < selection.scorer_costs.size) == (guide == "lattice")
    restored = expanded(stored, world.tying)
    evidence = decoder.evidence(restored, decoder.graph(decoder.queries(frames), restored))
    assert all(
        map(np.array_equal, decoder.search(evidence, weights)[0], decoder.decode(frames, weights))
    )
