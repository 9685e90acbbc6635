"""Pronunciation lexicons, as CMUdict, Sphinx, Kaldi and MFA write them."""

import logging
import math
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import dropwhile, islice, takewhile
from pathlib import Path
from textwrap import shorten
from typing import NamedTuple

from tbsr.errors import Complain, FileError, stop
from tbsr.lang.headwords import split_entries, with_extra_column
from tbsr.limits import PRONUNCIATION, VOCABULARY
from tbsr.runtime.files import read_json, write_json
from tbsr.text.reading import read_lines
from tbsr.text.words import fold

log = logging.getLogger(__name__)

#: The phone of a pause.
SILENCE = 0
#: The phone of a noise, and of an out-of-vocabulary (OOV) word.
UNKNOWN = 1
RESERVED_PHONES = ("SIL", "SPN")
MAX_PHONES = 250

COMMENT = re.compile(r"^(;;|#+(\s|$)|##).*|\s#.*")
_VARIANT = re.compile(r"(?<=.)\(\d+\)$")
_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|\.\d+)(e[-+]?\d+)?", re.IGNORECASE)
_SILENCE = re.compile(r"sil|<sil>", re.IGNORECASE)
_NOISE = re.compile(r"spn|nsn|\+\w+\+", re.IGNORECASE)
_MARKED_VOWEL = re.compile(r"(A[AEHOWXY]|AXR|E[HRY]|I[HXY]|O[WY]|U[HWX])(\d)", re.IGNORECASE)


class Pronunciation(NamedTuple):
    """One way to say a word. `cost` is -ln of its probability relative to the likeliest way."""

    phones: tuple[int, ...]
    cost: float


@dataclass(frozen=True)
class Lexicon:
    """The phones' names by id, and each word's pronunciations under its own spelling (NFC)."""

    phones: tuple[str, ...]
    entries: dict[str, tuple[Pronunciation, ...]]

    def find(self, word: str) -> str | None:
        """The lexicon's spelling of a word: the same if it has that, else one in another case."""
        word = unicodedata.normalize("NFC", word)
        return word if word in self.entries else self._spellings.get(fold(word))

    def is_spoken(self, spelling: str) -> bool:
        """Whether an entry is more than silence or noise."""
        return any(max(way.phones) > UNKNOWN for way in self.entries[spelling])

    def spoken_words(self) -> list[str]:
        return [*filter(self.is_spoken, self.entries)]

    @cached_property
    def _spellings(self) -> dict[str, str]:
        return {fold(word): word for word in sorted(self.entries, reverse=True)}


class _Entry(NamedTuple):
    line: int
    word: str
    probability: float
    symbols: list[str]


def read_lexicon(path: Path, known: Collection[str] = (), complain: Complain = stop) -> Lexicon:
    """Read lines of ``WORD [PROBABILITY...] PHONE...``. Their order does not matter.

    A symbol among the `known` phones is taken as it is.
    """
    return _lexicon(path, list(_read_entries(path, complain)), known)


def lexicon_of(ways: Mapping[str, Iterable[list[str]]], known: Collection[str] = ()) -> Lexicon:
    """From the phones of each word's pronunciations. A word with none is left out."""
    entries = [
        _Entry(0, unicodedata.normalize("NFC", word), 1.0, phones)
        for word, variants in ways.items()
        for phones in variants
    ]
    return _lexicon(Path("the lexicon"), entries, known)


def _lexicon(path: Path, entries: list[_Entry], known: Collection[str] = ()) -> Lexicon:
    names = _phone_names({symbol for entry in entries for symbol in entry.symbols})
    names |= {symbol: symbol for symbol in names if symbol in known}
    phones = (*RESERVED_PHONES, *sorted(set(names.values()) - set(RESERVED_PHONES)))
    if len(phones) - len(RESERVED_PHONES) > MAX_PHONES:
        raise _too_many_phones(path, entries, len(phones) - len(RESERVED_PHONES))
    ids = {symbol: phones.index(name) for symbol, name in names.items()}

    words: dict[str, dict[tuple[int, ...], float]] = defaultdict(dict)
    for _, word, probability, symbols in entries:
        variant = tuple(ids[symbol] for symbol in symbols)
        words[word][variant] = max(probability, words[word].get(variant, 0.0))
    return Lexicon(phones, {word: _pronunciations(words[word]) for word in sorted(words)})


def write_lexicon(path: Path, lexicon: Lexicon) -> None:
    """As `read_lexicon` reads it."""
    lines = (
        f"{word}\t{math.exp(-cost):.4f}\t{' '.join(lexicon.phones[phone] for phone in phones)}\n"
        for word, ways in lexicon.entries.items()
        for phones, cost in ways
    )
    path.write_text("".join(lines), encoding="utf-8")


def save_lexicon(path: Path, lexicon: Lexicon) -> None:
    """In a model's own form, which keeps the numbers of the phones."""
    write_json(path, {"phones": lexicon.phones, "entries": lexicon.entries})


def load_lexicon(path: Path) -> Lexicon:
    stored = read_json(path)
    entries = {
        word: tuple(Pronunciation(tuple(phones), cost) for phones, cost in variants)
        for word, variants in stored["entries"].items()
    }
    return Lexicon(tuple(stored["phones"]), entries)


def _read_entries(path: Path, complain: Complain) -> Iterator[_Entry]:
    if len(lines := [*islice(read_lines(path, complain), VOCABULARY + 1)]) > VOCABULARY:
        problem = f"this is over the limit of {VOCABULARY:,} lines; keep the words that you need"
        raise FileError(path, None, problem)
    texts = {n: unicodedata.normalize("NFC", COMMENT.sub("", text)).rstrip() for n, text in lines}
    texts = {line: text for line, text in texts.items() if text}
    rows, crowded = _without_phrases(path, split_entries(texts)), with_extra_column(texts)
    if not rows:
        raise FileError(path, None, "the lexicon is empty; write a line of WORD PHONE... a word")
    columns = _numeric_columns([fields for _, *fields in rows.values()])
    for (line, (word, *fields)), numbers in zip(rows.items(), columns, strict=True):
        probability = float(numbers[0].replace(",", ".")) if numbers else 1.0
        if len(numbers) == len(fields):
            problem = "has no phones; write WORD PHONE PHONE..."
        elif line in crowded:
            problem = "has a column beside its phones; remove that column"
        elif len(fields) - len(numbers) > PRONUNCIATION:
            problem = f"is over the limit of {PRONUNCIATION} phones; give each word a line"
        elif not 0 < probability < math.inf:
            problem = f"has probability {numbers[0]}; give one above 0, not a logarithm"
        else:
            yield _Entry(line, _VARIANT.sub("", word), probability, fields[len(numbers) :])
            continue
        complain(FileError(path, line, f"{word:.80} {problem}"))


def _without_phrases(path: Path, rows: dict[int, list[str]]) -> dict[int, list[str]]:
    """No transcript or language model can hold a word with a space in it."""
    if phrases := [f"'{row[0]:.80}' (line {line})" for line, row in rows.items() if " " in row[0]]:
        message = "%s: %d headwords of several words are left out; list each word alone: %s"
        log.warning(message, path, len(phrases), shorten(", ".join(phrases[:100]), 300))
    return {line: row for line, row in rows.items() if " " not in row[0]}


def _numeric_columns(rows: list[list[str]]) -> list[list[str]]:
    """The numbers that come before each row's phones.

    SAMPA has digits for phones. So a whole number counts only if it is the first field and every
    row has a number there, or if it is 1 and no row has a 1 among its phones.
    """
    sure = int(all(fields and _NUMBER.fullmatch(fields[0]) for fields in rows))
    one_is_phone = any("1" in dropwhile(_NUMBER.fullmatch, fields) for fields in rows)

    def is_number(field: str) -> bool:
        if field.isdigit():
            return field == "1" and not one_is_phone
        return bool(_NUMBER.fullmatch(field))

    return [[*fields[:sure], *takewhile(is_number, fields[sure:])] for fields in rows]


def _phone_names(symbols: Iterable[str]) -> dict[str, str]:
    """The phone that each symbol stands for.

    ARPAbet's stress marks go up to 2. A higher digit on such a vowel (pinyin's ``ao3``) shows
    that the digits are tones, and those are kept.
    """
    names = {symbol: symbol for symbol in symbols}
    vowels = [match for symbol in names if (match := _MARKED_VOWEL.fullmatch(symbol))]
    if all(int(vowel[2]) <= 2 for vowel in vowels):
        names |= {vowel[0]: vowel[1] for vowel in vowels}
    names |= dict.fromkeys(filter(_SILENCE.fullmatch, names), RESERVED_PHONES[SILENCE])
    return names | dict.fromkeys(filter(_NOISE.fullmatch, names), RESERVED_PHONES[UNKNOWN])


def _pronunciations(probabilities: dict[tuple[int, ...], float]) -> tuple[Pronunciation, ...]:
    best = max(probabilities.values())
    return tuple(
        Pronunciation(phones, math.log(best / probability))
        for phones, probability in sorted(probabilities.items())
    )


def _too_many_phones(path: Path, entries: list[_Entry], count: int) -> FileError:
    """Point at the rarest symbol, which is the likeliest to be a mistake."""
    uses = Counter(symbol for entry in entries for symbol in entry.symbols)
    rarest = min(uses, key=uses.__getitem__)
    return FileError(
        path,
        next(entry.line for entry in entries if rarest in entry.symbols),
        f"the lexicon has {count} phones, such as {rarest} here, and the limit is {MAX_PHONES};"
        " put spaces between a word's phones, or merge rare phones",
    )
