"""What a tier's name says of its content and its speaker."""

import re
from enum import Enum, auto
from typing import NamedTuple

from tbsr.text.words import fold


class Role(Enum):
    """Where a name has words of several roles, the first of these holds."""

    OTHER = auto()  # about the speech, or finer than an utterance
    FRAME = auto()  # numbers or delimits the segments, so the transcript may depend on it
    TRANSCRIPT = auto()
    UNKNOWN = auto()


WORDS = {
    Role.OTHER: re.compile(
        r"transl.*|tradu[ckz].*|übersetz.*|vertaling|terjemahan|перевод|free|lit(eral)?|ft.?|tf|tl"
        r"|trad|meanings?|översättning|oversettelse|oversættelse|käännös|tłumaczenie|překlad"
        r"|переклад|μετάφραση|çeviri|tafsiri|tarjuma|ترجم[ةه]|翻译|翻譯|翻訳|번역"
        r"|en|eng|english|french|spanish|german|portuguese|russian|indonesian|chinese"
        r"|gloss.*|glos[ae]s?|gls?|ge|gn|ps|pos|msa|morph.*|mb|lemmas?|lex(ical|emes?)?"
        r"|notes?|notas?|nt|comm?ent.*|remarks?|kommentare?|title|topics?|date|dt|meta(data)?"
        r"|words?|wd|mots?|palabras?|wort|wörter|tokens?|syll.*|phon(es?|em.*|et.*|s)?|ph|ipa|mau"
        r"|confidence|tones?|tobi|pitch|stress|prosody|intonation|vowels?|vot|gest(ure)?s?|gaze"
        r"|noises?|silences?|pauses?|events?|vad|misc|languages?|lang"
    ),
    Role.FRAME: re.compile(r"refs?|references?|id|segnum|paragraphs?|segments?|segmentation"),
    Role.TRANSCRIPT: re.compile(
        r"trans[ck]ri.*|trs|tx|txt|te[xk]s?t[eos]?|orth?(o.*)?|utt|utterances?|sentences?"
        r"|phrases?|speech|default|tier|annotations?"
    ),
}
#: tbsr's own tiers, which the Montreal Forced Aligner's resemble.
_OURS = re.compile(r"(?:(.+) - )?(phrases|utterances|words|phones|confidence)(?: (\d+))?")


class Name(NamedTuple):
    role: Role
    speaker: str = ""
    lane: str = ""  # the number of a speaker's further tier
    is_marked: bool = False  # whether it follows a convention that sets the speaker apart

    @property
    def is_bare(self) -> bool:
        """Whether the whole name may be a person's."""
        return self.role is Role.UNKNOWN and not self.is_marked


def parse_name(name: str) -> Name:
    """Of ``ann - phrases 2``, Toolbox's ``tx@ann``, FLEx's ``ann_phrase-txt-en``, or any other."""
    if ours := _OURS.fullmatch(name):
        return Name(_parse_kind(ours[2])[0], ours[1] or "", ours[3] or "", is_marked=True)
    kind, at, speaker = name.partition("@")
    role, before = _parse_kind(kind)
    return Name(role, (speaker if at else before).strip(), is_marked=bool(at))


def sibling_name(name: str, kind: str) -> str:
    """``ann - words 2`` for ``ann - phrases 2``, or "" if the name is not of tbsr's phrases."""
    ours = _OURS.fullmatch(name)
    return (
        name[: ours.start(2)] + kind + name[ours.end(2) :] if ours and ours[2] == "phrases" else ""
    )


def _parse_kind(kind: str) -> tuple[Role, str]:
    """The role that its words give, and what stands before the first such word."""
    kind = re.sub(r"(?<=-txt)-.*", "", kind)  # FLEx adds the language
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", "\0", kind)
    found = [
        (role, word.start())
        for word in re.finditer(r"[^\W\d_]+", spaced)
        for role, words in WORDS.items()
        if words.fullmatch(fold(word[0]))
    ]
    if not found:
        return Role.UNKNOWN, ""
    before = spaced[: found[0][1]].replace("\0", "").strip(" _-.:(")
    return min((role for role, _ in found), key=lambda role: role.value), before
