"""Recognising phones with no word list: each phone is a word, in a model of the training phones."""

from dataclasses import replace

import numpy as np

from tbsr.acoustic.tree import BEGINS, ENDS, Tying
from tbsr.decode.decoder import Decoder
from tbsr.decode.lattices.lattice import Weights
from tbsr.lang.kneser_ney import estimate
from tbsr.lang.language import Language, build_language
from tbsr.lang.lexicon import UNKNOWN
from tbsr.lang.ngram import compile_sections
from tbsr.lang.positions import Inventory
from tbsr.lang.prefix_tree import Ending
from tbsr.templates.database import Templates

ORDER = 3
PAUSE_COST = 2.5  # nats
WEIGHTS = Weights(lm_weight=20.0, word_penalty=5.0, hmm_weight=0.5)
#: Nearly any phone may follow any other, so a narrow lattice is already a large one.
LATTICE_BEAM, BEAM = 60.0, 250.0


def phone_decoder(decoder: Decoder, inventory: Inventory) -> Decoder:
    settings, templates = decoder.settings, decoder.templates
    select = replace(
        settings.select,
        lm_weight=WEIGHTS.lm_weight,
        word_penalty=WEIGHTS.word_penalty,
        beam=BEAM,
        lattice_beam=LATTICE_BEAM,
    )
    search = replace(settings.search, beam=BEAM, lattice_beam=LATTICE_BEAM)
    return replace(
        decoder,
        tying=_placeless(decoder.tying, templates),
        adaptation_weights=WEIGHTS,
        language=_language(templates, inventory),
        settings=replace(settings, select=select, search=search),
    )


def _language(templates: Templates, inventory: Inventory) -> Language:
    spoken = templates.phones > UNKNOWN
    seen, said = np.unique(templates.phones[spoken], return_inverse=True)
    names, numbers = np.unique(np.array(inventory.plain)[seen], return_inverse=True)
    lengths = np.unique(templates.utterances[spoken], return_counts=True)[1]
    words = names.tolist()
    ngrams = compile_sections(*estimate(words, numbers[said], lengths, ORDER), words)
    pairs = zip(seen.tolist(), numbers.tolist(), strict=True)
    return build_language(words, ngrams, [Ending((p,), n, (0.0, PAUSE_COST)) for p, n in pairs])


def _placeless(tying: Tying, templates: Templates) -> Tying:
    """Where a phone is a whole word, it gets the classes of its likeliest place in real words."""
    counts = np.full(tying.table.shape[:-1], 1e-4, np.float32)
    np.add.at(counts, tuple(templates.triphones.T), 1)
    left, right = counts.sum(axis=2, keepdims=True), counts.sum(axis=0, keepdims=True)
    places = (left * right / left.sum(axis=0)).argmax(axis=3)[..., None, None]
    table = tying.table.copy()
    table[:, :, :, BEGINS + ENDS] = np.take_along_axis(table, places, axis=3)[:, :, :, 0]
    return tying._replace(table=table)
