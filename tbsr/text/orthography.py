"""From transcripts as people type them to words, without harm to the way a language is written."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path

from tbsr.runtime.files import read_json, write_json
from tbsr.text.markup import IGNORED, decode_entities, without_markup, without_tags
from tbsr.text.unspaced import TSHEGS, divided, is_unspaced, with_brackets_apart
from tbsr.text.words import PLAIN, fold, split_words

Words = tuple[str, ...]
#: Letter-to-sound rules: a spelling, and its phones with spaces between them.
Rules = tuple[tuple[str, str], ...]

_TAG = re.compile(
    r"(?<!\w)(\[[^][]{1,40}]|<[^<>]{1,40}>|\{[^{}]{1,40}}|\(\([^()]{0,40}\)\)|\+\+\w{1,40}\+\+"
    rf"|(?i:{IGNORED.pattern}))(?!\w)"
)
_BREAK = re.compile(r"--+|\.\.\.+|[\u2013\u2014\u2026]")
#: Punctuation in a number, or before the last letter of a Hebrew acronym.
_WITHIN = re.compile(r'(?<=\d)[.,:/](?=\d)|(?<=[\u05d0-\u05ea])"(?=[\u05d0-\u05ea]\b)')
#: Over the kinds of a token's characters: w for one of a word, m for a mark, j for a joiner.
#: A z is the zero-width joiner, which may also end a word, as in Malayalam.
_WORD = re.compile(r"(?<!m)m*w[wmz]*(?:jm*w[wmz]*)*")
_EDGE_APOSTROPHE = re.compile(r"(?P<opens>(?<!\w)'\w+)|(?P<closes>(?<!\w)\w+[.,;!?]?'(?!\w))")
#: Signs that are read aloud, the Armenian apostrophe and the Hebrew geresh.
_SPOKEN_SIGNS = "%&@#+\u00b0\u00a7\u2103\u2109\u2116\u055a\u05f3"
#: Hebrew's hyphen and mark of an acronym, and what shapes Mongolian, Persian and Indic letters.
SCRIPT_JOINERS = "\u05be\u05f4\u180e\u200c\u200d"
#: Some orthographies use these for length, clicks, vowels or the glottal stop.
_MAY_BE_LETTERS = ":\u00b7!?|^=~.+@\u00b0\u2032\u2260"
#: A mark is a letter if it stands before one in this share of the distinct words.
COMMON = 0.01
#: Apostrophes at the edges of words are quotation marks if this share of them come in pairs.
PAIRED = 0.75


@dataclass(frozen=True)
class Orthography:
    """Letter case is left as it is, since words compare equal in any case."""

    marks: str = ""  # punctuation that is a letter, and stays wherever it touches a word
    joiners: str = "'-_:=\u00b7"  # stay between letters
    dotless: bool = False  # I is the capital of a dotless i, as in Turkish
    kept: frozenset[str] = frozenset()  # folded words that stay as they are typed
    noises: frozenset[str] = frozenset()  # the same, but they are not speech
    cleans: bool = True
    spelt: bool = False  # the model's phones are letters
    rules: Rules = ()  # or come from the letters by these
    unspaced: bool = False  # no spaces part the words, so a character or a kept word is one

    def clean(self, words: Iterable[str]) -> Words:
        """Without markup and punctuation. A tag such as ``[door slams]`` becomes one token."""
        if not self.cleans:
            return tuple(words)
        words = (w if "&" not in w or fold(w) in self.kept else decode_entities(w) for w in words)
        text = without_tags(" ".join(words)).translate(PLAIN)
        text = _TAG.sub(_one_token, with_brackets_apart(text) if self.unspaced else text)
        return tuple(word for token in split_words(text) for word in self._cached(token))

    def spoken(self, words: Iterable[str]) -> Words:
        """Clean, and without tags and noises: what is scored."""
        return tuple(word for word in self.clean(words) if not self._is_noise(word))

    def keeping(self, words: Iterable[str]) -> "Orthography":
        """One that leaves these words as they are, too."""
        changed = (w for w in words if not self._is_plain(w))
        changed = (w for w in changed if [*map(fold, self.spoken([w]))] != [fold(w)])
        return replace(self, kept=self.kept | {*map(fold, changed)})

    def _is_plain(self, word: str) -> bool:
        """Whether it is sure to stay as it is."""
        return word.isalpha() and not (self.dotless or (self.unspaced and word[1:]))

    def _is_noise(self, word: str) -> bool:
        if word.isalpha() or not self.cleans:
            return False
        return fold(word) in self.noises or bool(_TAG.fullmatch(word)) > (fold(word) in self.kept)

    def _cached(self, token: str) -> Words:
        if self._is_plain(token):
            return (token,)
        if token not in self._seen:
            self._seen[token] = tuple(self._words_in(token))
        return self._seen[token]

    @cached_property
    def _seen(self) -> dict[str, Words]:
        return {}

    def _words_in(self, token: str) -> Iterator[str]:
        if self._is_noise(token) or fold(token) in self.kept:
            yield token
            return
        for part in _BREAK.split(token):
            if self.dotless and ("I" in part or "\u0130" in part):
                part = part.replace("I", "\u0131").replace("\u0130", "i").lower()
            kinds = [*map(self._kind, _WITHIN.sub("0", part))]
            spans = [match.span() for match in _WORD.finditer("".join(kinds))]
            if spans and (whole := self._kept_around(part, spans[0][0], spans[-1][1])):
                yield whole
            else:
                yield from (word for start, end in spans for word in self._divided(part[start:end]))

    def _divided(self, run: str) -> list[str]:
        """Its words, where no spaces part them. A joiner between two goes."""
        pieces = [*divided(run, self.kept)] if self.unspaced else [run]
        return [word for piece in pieces for word in self._cached(piece)] if pieces[1:] else pieces

    def _kept_around(self, token: str, start: int, end: int) -> str | None:
        """A kept word within its punctuation, as ``U.S.`` is in ``(U.S.),``."""
        forms = (token[max(start - a, 0) : end + b] for a, b in ((1, 1), (0, 1), (1, 0), (0, 0)))
        return next((form for form in forms if fold(form) in self.kept), None)

    def _kind(self, character: str) -> str:
        if character in self.marks:
            return "m"
        if self.unspaced and character in TSHEGS:
            return "z"
        category = unicodedata.category(character)
        modifier = category == "Sk" and not character.isascii()
        if category[0] in "LMN" or category in ("Sc", "Co") or modifier:
            return "w"
        kinds = {"w": _SPOKEN_SIGNS, "z": "\u200d", "j": self.joiners + SCRIPT_JOINERS}
        return next((kind for kind, members in kinds.items() if character in members), " ")


def learn_orthography(
    transcripts: Iterable[Sequence[str]], letters: str = "", lexicon: Collection[str] = ()
) -> Orthography:
    """What the transcripts show of how their language is written.

    Any mark among `letters` is a letter. The words of a lexicon are never changed, and a compound
    that it lacks is split at its hyphens.
    """
    typed = [without_markup(" ".join(words)) for words in transcripts]
    texts = [text.translate(PLAIN) for text in typed]
    types = {token for text in texts for token in text.split()}
    often = max(2, COMMON * len(types))
    found = [mark for mark in _MAY_BE_LETTERS if _is_letter(mark, types, often)]
    listed = "".join(split_letters(letters))
    marks = {*found, *(char for char in listed if unicodedata.category(char)[0] in "PS")}
    joiners = Orthography.joiners + "." * ("." in found)
    if "." not in letters:  # at the end of a word it would still be a full stop
        marks -= {"."}

    quotes, unpaired = _edge_apostrophes(texts)
    if lexicon:
        joiners, unpaired = joiners.replace("-", ""), []
        edged = sum("'" in (word[:1], word[-1:]) for word in map(fold, lexicon))
        quotes = edged <= 2 * COMMON * len(lexicon)
    dotless = sum("\u0131" in token or "\u0130" in token for token in types) >= often
    orthography = Orthography("".join(sorted(marks if quotes else {"'", *marks})), joiners, dotless)
    return replace(orthography, unspaced=is_unspaced(typed)).keeping([*lexicon, *unpaired])


def split_letters(letters: str) -> Words:
    """The setting's list. A comma is a letter only if a space or nothing comes before it."""
    return split_words(re.sub(r"(?<=\S),", " ", letters.translate(PLAIN)))


def save_orthography(path: Path, orthography: Orthography) -> None:
    sets = {"kept": sorted(orthography.kept), "noises": sorted(orthography.noises)}
    write_json(path, asdict(orthography) | sets)


def load_orthography(path: Path) -> Orthography:
    stored = read_json(path)
    stored["rules"] = tuple(map(tuple, stored.get("rules", ())))
    return Orthography(**stored | {key: frozenset(stored[key]) for key in ("kept", "noises")})


def _one_token(tag: re.Match[str]) -> str:
    """Sphinx's marks of a sentence's start and end stand for no sound."""
    return " " if tag[0] in ("<s>", "</s>") else f" {'_'.join(tag[0].split())} "


def _is_letter(mark: str, types: Collection[str], often: float) -> bool:
    """Punctuation comes before a space or, where that was forgotten, before a capital."""

    def leads(token: str) -> bool:
        before, _, after = token.partition(mark)
        return after[:1].islower() or (after[:1].isupper() and not before[-1:].islower())

    having = [token for token in types if mark in token]
    return sum(map(leads, having)) >= max(often, 0 if mark == "." else len(having) / 5)


def _edge_apostrophes(texts: Iterable[str]) -> tuple[bool, list[str]]:
    """Whether those at the edges of words are quotation marks, and the words with a lone one."""
    counts, unpaired = Counter[bool](), []
    for text in texts:
        edges = [*_EDGE_APOSTROPHE.finditer(text)] if "'" in text else []
        sides = [edge.lastgroup for edge in edges]
        for n, edge in enumerate(edges):
            alone = edge.lastgroup == "opens" and re.match(r"[.,;!?]?'(?!\w)", text[edge.end() :])
            paired = bool(alone) or ["opens", "closes"] in (sides[n : n + 2], sides[n - 1 : n + 1])
            counts[paired] += 1 + bool(alone)
            if not paired and edge[0].strip("'").isalpha():
                unpaired.append(edge[0])
    return counts[True] >= PAIRED * counts.total(), unpaired
