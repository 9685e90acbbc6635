"""A trigram of WSJ's size, grown from a small one so that their word error rates compare.

New words come from CMUdict, and share 2% of the probability by Zipf's law. New n-grams are drawn
by their words' frequencies, and each has the probability that backing off gave it.
"""

import shutil
from pathlib import Path

import numpy as np

from tbsr.lang.arpa import BEGIN, END, Section, read_arpa
from tbsr.lang.arpa_writer import write_arpa
from tbsr.lang.g2p import cmu_entries
from tbsr.lang.lexicon import save_lexicon
from tbsr.model.assembly import Components
from tbsr.model.manifest import MANIFEST, Model, write_manifest
from tbsr.runtime import arrays
from tbsr.runtime.files import write_json

WORDS, NGRAMS, NEW_SHARE = 20_000, 5_000_000, 0.02


def write(lexicon: Path, lm: Path, work: Path) -> tuple[Path, Path]:
    (words, (unigrams, *higher)), random = read_arpa(lm), np.random.default_rng(0)
    others = sorted({word.upper() for word in cmu_entries() if word.isalpha()} - {*words})
    new = random.choice(others, WORDS - len(words), replace=False).tolist()
    lines = [f"{word} {way}\n" for word in new for way in cmu_entries()[word.lower()]]
    (work / "lexicon.txt").write_text(lexicon.read_text() + "".join(lines))

    shares = 1 / np.arange(len(words), WORDS)
    logprob = np.r_[unigrams.logprob, np.log10(NEW_SHARE * shares / shares.sum())]
    sections = [Section(np.arange(WORDS)[:, None], logprob, np.r_[unigrams.backoff, 0 * shares])]
    chances = 10**logprob
    chances[[words.index(BEGIN), words.index(END)]] = 0
    drawn = random.choice(WORDS, (4 * NGRAMS // 5, 3), p=chances / chances.sum())
    bigrams = np.vstack([drawn[:, :2], drawn[:, 1:]])
    for old, more in zip(higher, (bigrams, drawn), strict=True):
        sections.append(_extended(old, more, sections[-1]))
    print(f"the large model has {sum(len(section.words) for section in sections):,} n-grams")
    return work / "lexicon.txt", write_arpa(work / "lm.arpa", [*words, *new], sections)


def swap_in(model: Path, lexicon: Path, lm: Path, out: Path) -> None:
    """A copy of a model that has these compiled into it, as training with them would leave it."""
    old = Model(model)
    parts = Components(old.find, old.settings, lm, lexicon)
    words, network = parts.language
    shutil.copytree(model, out, ignore=shutil.ignore_patterns(MANIFEST, *network._fields))
    for name, part in network._asdict().items():
        arrays.save(out / name, part)
    write_json(out / "words.json", words)
    save_lexicon(out / "lexicon.json", parts.lexicon)
    write_manifest(out, old.settings, old.weights)


def _extended(old: Section, more: np.ndarray, lower: Section) -> Section:
    """Sorted by key, as `lower` must be."""
    keys, firsts = np.unique(_keys(more), return_index=True)
    more = more[firsts[~np.isin(keys, _keys(old.words))]]
    before, after = (
        np.searchsorted(_keys(lower.words), _keys(grams)) for grams in (more[:, :-1], more[:, 1:])
    )
    added = Section(more, lower.backoff[before] + lower.logprob[after], np.zeros(len(more)))
    whole = [np.concatenate(pair) for pair in zip(old, added, strict=True)]
    order = np.argsort(_keys(whole[0]))
    return Section(whole[0][order], *(column[order].round(6) for column in whole[1:]))


def _keys(grams: np.ndarray) -> np.ndarray:
    return np.ravel_multi_index(grams.T, [WORDS] * grams.shape[1])
