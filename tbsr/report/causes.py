"""The causes of a wrong utterance in plain words, each with the settings that bear on it."""

from typing import NamedTuple

from tbsr.decode.decoder import GUIDED_PRUNING, UNGUIDED_PRUNING
from tbsr.decode.lattices.lattice import Weights
from tbsr.settings.sections import Settings


class Advice(NamedTuple):
    title: str
    meaning: str
    cure: str
    settings: dict[str, float]  # with their present values


def advise(settings: Settings, weights: Weights) -> dict[str, Advice]:
    """By cause, in the order in which recognition can lose the right words."""
    select, search, guided = settings.select, settings.search, settings.select.guide == "lattice"
    beam, tokens = GUIDED_PRUNING if guided else UNGUIDED_PRUNING
    return {
        "vocabulary": Advice(
            "Outside the vocabulary",
            "The recogniser cannot output one of the right words.",
            "Add it to the lexicon (--lexicon) and the language model (--lm)",
            {},
        ),
        "graph": Advice(
            "Missing from the phone graph",
            "No path of the phone graph spells the right words.",
            "Try raising",
            {"select.lattice_beam": select.lattice_beam, "select.beam": select.beam}
            if guided
            else {"graph.beam": settings.graph.beam, "select.classes": select.classes},
        ),
        "search": Advice(
            "Lost in the search",
            "The right words score better than those found, but were pruned.",
            "Try raising",
            {"search.beam": search.beam or beam, "search.tokens": search.tokens or tokens},
        ),
        "model": Advice(
            "Outscored",
            "The right words were within reach, but score no better than those found.",
            "Try more speech or a better language model. The scores are weighed by",
            {f"search.{name}": value for name, value in weights._asdict().items()},
        ),
        "unknown": Advice(
            "Not examined",
            "The utterance had no speech that could be read, or was decoded in several segments.",
            "Listen to it, and cut a long one into segments",
            {},
        ),
    }
