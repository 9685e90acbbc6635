"""The table of a model's parts. No other code spells their names."""

from collections.abc import Callable
from enum import Enum
from pathlib import Path


class Part(Enum):
    """A JSON file or a folder of arrays: its name, and the stage that makes it.

    Where speech is held out, an experiment has a second copy, blind to it, of those marked True.
    """

    LEXICON = "lexicon.json", "prepare", False
    PHONES = "phones.json", "prepare", False
    ORTHOGRAPHY = "orthography.json", "prepare", False
    WORDS = "words.json", "prepare", True
    NGRAMS = "ngrams", "prepare", True
    MFCC_FILTERS = "front_end", "features", False
    ENCODER = "encoder", "features", False  # only if there is one
    LEARNT_PROJECTION = "network", "project", False  # only if there is one
    HEADS = "heads", "project", False  # of that network
    PROJECTION = "projection", "project", False  # to the scorer's space
    REDUCTION = "reduction", "project", False  # from there to the templates'
    TYING = "tying", "project", False
    MIXTURES = "mixtures", "project", True  # a folder for each kind of GMM
    FMLLR_PRIOR = "prior", "project", True
    TEMPLATES = "templates", "segment", False
    PRONUNCIATION_COUNTS = "habits.json", "metric", True
    PREFIX_TREE = "tree", "metric", True
    LM_LOOKAHEAD = "lookahead", "metric", True
    OPEN_VOCABULARY = "letters", "metric", True  # only if there is one
    METRIC = "metric", "metric", True
    INDEX = "index", "metric", True
    UTTERANCES = "utterances.json", "search", False

    def __init__(self, file: str, stage: str, has_blind_copy: bool) -> None:
        self.file, self.stage, self.has_blind_copy = file, stage, has_blind_copy


#: Where each part lies: in a model's folder, or among an experiment's stages.
Locator = Callable[[Part], Path]


def in_folder(folder: Path) -> Locator:
    return lambda part: folder / part.file
