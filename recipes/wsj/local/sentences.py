"""Random financial news, from the rules in grammar.txt."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from random import Random

from tbsr.text.reading import read_lines

Sentence = tuple[str, ...]


def generate(random: Random) -> Iterator[Sentence]:
    """Endless sentences, no two with the same words. A comma is a token of its own."""
    rules = _read_rules(Path(__file__).with_name("grammar.txt"))

    def expand(name: str) -> str:
        return re.sub(r"\{(\w+)\}", lambda slot: expand(slot[1]), random.choice(rules[name]))

    seen = set()
    while True:
        text = expand("sentence")
        sentence = tuple((text[0].upper() + text[1:]).split())
        if words_of(sentence) not in seen:
            seen.add(words_of(sentence))
            yield sentence


def words_of(sentence: Sentence) -> Sentence:
    """The sentence as a language model has it."""
    return tuple(token.upper() for token in sentence if token != ",")


def _read_rules(path: Path) -> dict[str, list[str]]:
    rules: dict[str, list[str]] = defaultdict(list)
    for _, line in read_lines(path):
        if not line.startswith("#"):
            name, choices = line.split(" = ")
            rules[name] += choices.split(" | ")
    return dict(rules)
