"""The templates that each fold's speech is matched with in training."""

from tbsr.runtime.arrays import Bools, Ints
from tbsr.runtime.parallel import Workers
from tbsr.templates.bank import Bank, build_bank
from tbsr.templates.database import Templates
from tbsr.train.folds import FOLDS


def rival_banks(
    templates: Templates, chosen: Bools, folds: Ints, classes: int, sharpen: int, workers: Workers
) -> list[Bank]:
    """For each fold, the other's chosen templates, sharpened by themselves."""
    return [
        build_bank(
            templates, chosen & (folds[templates.utterances] != fold), classes, sharpen, workers
        )
        for fold in FOLDS
    ]
