"""Estimating an n-gram model: interpolated, modified Kneser-Ney (Chen and Goodman, 1998).

With a(h w) the count of an n-gram, D(a) its discount, and h' for h less its first word,

    P(w | h) = (a(h w) - D(a(h w))) / a(h) + gamma(h) P(w | h'),

where gamma(h), the share that the discounts took, is also the back-off weight. Below the highest
order, a counts the distinct words that come before an n-gram, unless it begins a sentence.
"""

from array import array
from collections.abc import Iterable, Sequence
from functools import cache

import numpy as np

from tbsr.errors import TbsrError
from tbsr.lang.arpa import BEGIN, END, LOG_ZERO, UNKNOWN_WORD, Section
from tbsr.lang.lexicon import Lexicon
from tbsr.limits import NGRAMS
from tbsr.runtime.arrays import Floats, Ints, spans

#: For counts of 1, 2 and more, where the text is too small or too regular to estimate them.
FALLBACK_DISCOUNTS = (0.5, 1.0, 1.5)


def model_of_sentences(
    sentences: Iterable[Sequence[str]], lexicon: Lexicon, listed: Iterable[str], order: int
) -> tuple[list[str], list[Section]]:
    """Over their words and the `listed` ones, as the lexicon spells them. Others are ``<unk>``."""
    numbers, tokens, lengths = {UNKNOWN_WORD: 0}, array("i"), array("i")

    @cache
    def number(word: str) -> int:
        found = lexicon.find(word)
        return numbers.setdefault(found, len(numbers)) if found and lexicon.is_spoken(found) else 0

    for words in sentences:
        tokens.extend(map(number, words))
        lengths.append(len(words))
        if len(tokens) > (most := NGRAMS // max(order - 1, 1)):
            raise TbsrError(f"a {order}-gram takes at most {most:,} words; give less --lm-text")
    for word in listed:
        number(word)
    if len(numbers) == 1:
        raise TbsrError("no word is left once some speech is held out; add transcribed speech")
    return estimate([*numbers], np.asarray(tokens), np.asarray(lengths), order)


def estimate(
    words: Sequence[str], tokens: Ints, lengths: Ints, order: int
) -> tuple[list[str], list[Section]]:
    """The model as `read_arpa` would give it, over all of `words`, whether or not they occur.

    `tokens` has positions in `words`: sentences of these lengths, laid end to end.
    """
    vocabulary, begin, end = [*words, BEGIN, END], len(words), len(words) + 1
    depths = spans(np.zeros_like(lengths), lengths + 2)  # how far into its sentence each token is
    text = np.where(depths == 0, begin, end)
    text[(depths > 0) & (depths <= np.repeat(lengths, lengths + 2))] = tokens

    size, ids = len(vocabulary), text  # of the n-gram that ends at each token
    grams, counts = [np.arange(size)[:, None]], [np.bincount(text, minlength=size)]
    prefixes, suffixes = [np.zeros(size, int)], [np.zeros(size, int)]
    for n in range(1, min(order, depths.max() + 1)):
        ends = np.flatnonzero(depths >= n)
        keys = ids[ends - 1] * size + text[ends]
        keys, firsts, numbers = np.unique(keys, return_index=True, return_inverse=True)
        prefixes.append(keys // size)
        suffixes.append(ids[ends[firsts]])
        grams.append(np.column_stack([grams[-1][keys // size], keys % size]))
        preceded = np.bincount(suffixes[-1], minlength=len(counts[-1]))
        counts[-1] = np.where(grams[-2][:, 0] == begin, counts[-1], preceded)
        counts.append(np.bincount(numbers))
        ids = np.zeros_like(text)
        ids[ends] = numbers
    counts[0][begin] = 0

    sections: list[Section] = []
    lower = np.array([1 / (size - 1)])
    for ngrams, count, prefix, suffix in zip(grams, counts, prefixes, suffixes, strict=True):
        discounts = _discounts(count)
        totals = np.bincount(prefix, count, len(lower))
        gammas = np.where(totals, np.bincount(prefix, discounts, len(lower)) / totals.clip(1), 1)
        if sections:
            sections[-1].backoff[:] = np.log10(gammas)
        lower = (count - discounts) / totals[prefix] + gammas[prefix] * lower[suffix]
        sections.append(Section(ngrams, np.log10(lower), np.zeros(len(ngrams))))
    sections[0].logprob[begin] = LOG_ZERO
    return vocabulary, sections


def _discounts(counts: Ints) -> Floats:
    seen = np.bincount(counts.clip(max=5), minlength=6)[1:5]  # once, twice, ...
    discounts, limits = np.array(FALLBACK_DISCOUNTS), np.arange(1, 4)
    if seen.all():
        estimated = limits - (limits + 1) * seen[0] / (seen[0] + 2 * seen[1]) * seen[1:] / seen[:-1]
        discounts = estimated if (estimated > 0).all() else discounts
    return np.array([0, *discounts])[counts.clip(max=3)]
