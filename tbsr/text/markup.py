"""What web pages, subtitle editors and annotation tools put in a text, and nobody says."""

import html
import re
from html.entities import html5

#: SayMore's label for a segment that is to be passed over, and its earlier one.
IGNORED = re.compile("%ignore%|%junk%", re.IGNORECASE)

#: Text that has been through several programs may be escaped several times.
_ENTITY = re.compile(r"&(?:amp;)*(#\d{1,7};|#[xX][\da-fA-F]{1,6};|\w{2,32};)")
_TAG = re.compile(r"<(?P<closes>/?)(?P<name>[A-Za-z][\w:-]*+)(?P<more>[\s./][^<>]{0,300})?>")
#: A comment, an override of subtitles' style, and the timed pause of conversation analysis.
_SILENT = re.compile(r"<!--[^<>]*-->|\{\\[^{}]*}|(?<!\S)\(\d{1,2}\.\d{1,2}\)(?!\S)")
#: These style a part of a line, perhaps of a word. Any other tag parts words.
_STYLES = {"a", "b", "c", "em", "font", "i", "mark", "small", "span", "strong", "sub", "sup", "u"}


def without_markup(text: str) -> str:
    return without_tags(decode_entities(text))


def decode_entities(text: str) -> str:
    """HTML's and XML's. Only a whole one counts, so ``R&D`` and ``salt&notes;`` stay."""

    def decoded(entity: re.Match[str]) -> str:
        if entity[1][0] == "#":
            return html.unescape(f"&{entity[1]}")
        return html5.get(entity[1], entity[0].replace("amp;", ""))

    return _ENTITY.sub(decoded, text)


def without_tags(text: str) -> str:
    """What is between two tags stays. So does a lone tag such as ``<laugh>``, which is a noise."""
    text = _SILENT.sub("", text)
    closed = {tag["name"].lower() for tag in _TAG.finditer(text) if tag["closes"]}

    def replacement(tag: re.Match[str]) -> str:
        name = tag["name"].lower()
        if name in closed or name == "br":
            return "" if name in _STYLES else " "
        before, after = text[tag.start() - 1 : tag.start()], text[tag.end() : tag.end() + 1]
        if before.isalpha() and after.isalpha() and not tag["more"] and len(name) <= 2:
            return tag["name"]  # an infix, as in b<um>ili
        if name in _STYLES and (tag["more"] or after.strip()):
            return ""  # it is closed on a later line
        return f" {tag[0]} "

    return _TAG.sub(replacement, text)
