from functools import cache
from itertools import combinations, product

import networkx as nx
import numpy as np
import pytest
from toy_world import DIMENSIONS, PHONES, WORDS, plain_dtw

from tbsr.config import load_settings
from tbsr.decode.classcosts import COST_STEP, splice_costs
from tbsr.decode.decoder import Decoder
from tbsr.decode.dtw import warping_of
from tbsr.decode.inspection import to_networkx
from tbsr.decode.lattice import Lattice, Weights, best_words
from tbsr.decode.pieces import LONGEST_PIECE, Pieces, cut_pieces
from tbsr.decode.tuning import TuningSet, tune
from tbsr.features.lda import Projection
from tbsr.lang.lexicon import SILENCE
from tbsr.lang.ngram import compile_ngrams, step
from tbsr.lang.prefix_tree import PAUSE, Language, build_tree
from tbsr.settings import SearchSettings

WEIGHTS = Weights(4.0, 3.0)
UNPRUNED = ["search.beam=1e5", "search.boundary_beam=1e5", "search.tokens=1000000"]


@pytest.fixture(scope="module")
def language(world, tmp_path_factory):
    """A trigram model with random weights."""
    random, lines = np.random.default_rng(0), []
    for order in (1, 2, 3):
        grams = product(["<s>", *WORDS], *[WORDS] * (order - 2), [*WORDS, "</s>"])
        own = [("<s>",), ("</s>",), *zip(WORDS)] if order == 1 else list(grams)[::order]
        lines.append(
            [f"{-2 * random.random()} {' '.join(g)} {-0.3 * (order < 3) or ''}" for g in own]
        )
    counts = [f"ngram {n + 1}={len(own)}" for n, own in enumerate(lines)]
    sections = [line for n, own in enumerate(lines) for line in (f"\\{n + 1}-grams:", *own)]
    path = tmp_path_factory.mktemp("lm") / "lm.arpa"
    path.write_text("\n".join(["\\data\\", *counts, *sections, "\\end\\"]))
    words, ngrams = compile_ngrams(path, world.lexicon)
    return Language(words, build_tree(words, ngrams.unigram, world.lexicon, {2, 3, 4, 5}), ngrams)


def decoder_with(world, *assignments):
    return Decoder(world.templates, world.index, world.tying, load_settings(None, assignments))


def match(decoder, frames):
    queries = decoder.queries(frames)
    selection = decoder.select(queries)
    return selection, decoder.graph(queries, selection)


def plain_splice(costs, classes, start, end):
    return COST_STEP * min(
        int(
            costs[classes[0], start:a].sum()
            + costs[classes[1], a:b].sum()
            + costs[classes[2], b:end].sum()
        )
        for a, b in combinations(range(start + 1, end), 2)
    )


def test_spliced_costs_against_every_split():
    costs, out = np.random.default_rng(0).integers(0, 256, (5, 20), np.uint8), np.empty(15, "f4")
    splice_costs(costs, (3, 0, 4), 6, out)
    assert (out[:3] > 1e29).all()
    assert out[3:].tolist() == [plain_splice(costs, (3, 0, 4), 6, 6 + n) for n in range(3, 15)]


@pytest.mark.parametrize("form", [[], ["metric.distance=root", "metric.gammas=[1.2, 1, 1.3]"]])
def test_an_arc_names_its_winners_and_costs_their_dtw_distance(world, form):
    decoder, frames = (
        decoder_with(world, "metric.temperature=0", *form),
        world.say(["cab"], 1000)[0],
    )
    selection, graph = match(decoder, frames)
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
    _, graph = match(decoder_with(world), frames)
    exported = to_networkx([graph, graph], PHONES)
    _, path = nx.single_source_bellman_ford(exported, len(frames), 2 * len(frames))
    edges = [exported[a][b] for a, b in nx.utils.pairwise(path)]
    said = [min(own, key=lambda phone: own[phone]["weight"]) for own in edges]
    assert "".join(dict.fromkeys(said)).replace("SIL", "") == "cabd"


def exhaustive_search(world, decoder, selection, graph, language):
    """The least cost of any sentence, by plain recursion over (time, context, LM state, phones)."""
    metric, frames, ngrams = decoder.settings.metric, len(graph.futures) - 1, language.ngrams
    templates = world.templates

    @cache
    def crossings(t, left, phone, right):
        classes, run, found = world.tying.table[left, phone, right], t * len(PHONES) + phone, []
        for arc in range(*graph.offsets[run : run + 2]):
            end = t + int(graph.durations[arc])
            spliced = plain_splice(selection.class_costs, classes, t, end)
            wholes = [spliced + metric.bridge * (end - t)]
            for k in range(*graph.winner_offsets[arc : arc + 2]):
                own = templates.classes[templates.rows(graph.winners[k : k + 1])]
                differing = (own[[0, -1]] != classes[[0, -1]]).sum() * (phone != SILENCE)
                wholes.append(graph.costs[k] + metric.context_penalty * differing)
            found.append((end, np.interp(metric.splice_weight, [0, 1], [min(wholes), spliced])))
        return found

    def beginnings(state):
        yield 0.0, state, (SILENCE,)
        for number, word in enumerate(language.words):
            cost, after = step(ngrams, state, number)
            yield (
                WEIGHTS.lm_weight * cost + WEIGHTS.word_penalty,
                after,
                tuple(map(PHONES.index, word)),
            )

    @cache
    def rest(t, left, state, phones):
        if t == frames:
            ending = WEIGHTS.lm_weight * step(ngrams, state, len(WORDS))[0]
            return ending if phones == (SILENCE,) else np.inf
        choices = [(0.0, state, phones[1:])] if phones[1:] else beginnings(state)
        totals = [
            extra + cost + rest(end, phones[0], after, following)
            for extra, after, following in choices
            for end, cost in crossings(t, left, phones[0], following[0])
        ]
        return min(totals, default=np.inf)

    return min(cost + rest(0, SILENCE, *own) for cost, *own in beginnings(int(ngrams.start[0])))


@pytest.mark.parametrize("seed", range(4))
def test_the_search_finds_the_cheapest_sentence(world, language, seed):
    decoder = decoder_with(world, *UNPRUNED)
    frames = world.say(["ab", "a", "dc"], seed)[0]
    frames += np.random.default_rng(seed).normal(0, 2, frames.shape).astype(np.float32)
    selection, graph = match(decoder, frames)
    lattice = decoder.search(selection, graph, language, WEIGHTS)
    totals = np.r_[0.0, np.full(len(lattice.times) - 1, np.inf)]
    for source, target, word, acoustic, cost in zip(*lattice[1:], strict=True):
        cost = acoustic + WEIGHTS.lm_weight * cost + WEIGHTS.word_penalty * (word != PAUSE)
        totals[target] = min(totals[target], totals[source] + cost)
    expected = exhaustive_search(world, decoder, selection, graph, language)
    assert totals[-1] == pytest.approx(expected, abs=0.05)


def test_unheard_sentences_are_recognised(world, language):
    sentences = [["cab", "bad", "dc"], ["dd", "ab"], ["a"], [], ["cab", "dc", "bad"] * 12]
    lattices = [
        decoder_with(world).decode(world.say(words, 1000 + n)[0], language, Weights(4, 20))
        for n, words in enumerate(sentences)
    ]
    assert [best_words(own, Weights(4, 20), language.words) for own in lattices] == sentences


@pytest.mark.parametrize("frames", [3, 4, 5, 7, 200])
def test_there_is_a_path_however_narrow_the_beams(world, language, frames):
    narrow = ["graph.beam=1", "search.beam=1", "search.boundary_beam=0", "search.tokens=1"]
    noise = np.random.default_rng(frames).normal(0, 4, (frames, DIMENSIONS)).astype(np.float32)
    lattice = decoder_with(world, *narrow).decode(noise, language, WEIGHTS)
    graph = nx.DiGraph(zip(lattice.sources, lattice.targets, strict=True))
    assert nx.has_path(graph, 0, len(lattice.times) - 1)
    assert (lattice.times[0], lattice.times[-1]) == (0, frames)


@pytest.mark.parametrize(("lm_weight", "moved"), [(None, True), (20.0, False)])
def test_tuning_moves_just_the_free_weights_to_where_the_right_word_wins(lm_weight, moved):
    """The wrong word sounds better by 100 and is less likely by 4 nats."""
    arcs = [0, 0], [1, 1], [0, 1], [100.0, 0.0], [1.0, 5.0]
    lattice, start = Lattice(np.array([0, 9]), *map(np.array, arcs)), Weights(20.0, 10.0)
    speech, settings = TuningSet(Pieces([], [1]), [["right"]]), SearchSettings(lm_weight=lm_weight)
    tuned = tune([lattice], speech, ["right", "wrong"], start, settings)
    assert best_words(lattice, tuned.weights, ["right", "wrong"]) == ["right" if moved else "wrong"]
    assert (tuned.weights.lm_weight > 25, tuned.weights.word_penalty) == (moved, 10)


def test_a_long_utterance_is_cut_in_its_pauses():
    cepstra = np.ones((2 * LONGEST_PIECE + 900, 1), np.float32)
    cepstra[3000:3025] = cepstra[6500:6525] = -5
    unchanged = Projection(np.array([0]), np.eye(1), np.zeros(1))
    pieces = cut_pieces([cepstra, cepstra[:2], cepstra[:50]], unchanged)
    assert np.cumsum([len(own) for own in pieces.frames[:3]]).tolist() == [3012, 6512, len(cepstra)]
    assert list(pieces.regroup(["a", "bc", "", "d"])) == [["a", "b", "c"], [], ["d"]]
