"""The network's outputs as sums of shared parts, so that rare ones learn from common ones.

A vowel with a tone shares the vowel's part with its other tones, and the tone's with other vowels.
"""

import unicodedata
from collections.abc import Hashable, Sequence
from itertools import product

import numpy as np

from tbsr.acoustic.tree import POSITIONS
from tbsr.lang.lexicon import UNKNOWN
from tbsr.runtime.arrays import Floats


def output_parts(phones: Sequence[str]) -> Floats:
    """(parts, outputs), with the outputs in the order of `Heads`. Each column has unit length."""
    labels = [*product(range(len(phones)), (False, True))]
    outputs = [*product(labels, [None]), *product(labels, range(POSITIONS))]
    numbers: dict[Hashable, int] = {}
    members = []
    for (phone, ends), position in outputs:
        parts: list[Hashable] = [(phone, ends), (phone,)]
        if phone > UNKNOWN:
            parts += [ends, *dict.fromkeys(unicodedata.normalize("NFD", phones[phone]))]
        members.append([numbers.setdefault((part, position), len(numbers)) for part in parts])
    matrix = np.zeros((len(numbers), len(outputs)), np.float32)
    for output, rows in enumerate(members):
        matrix[rows, output] = len(rows) ** -0.5
    return matrix
