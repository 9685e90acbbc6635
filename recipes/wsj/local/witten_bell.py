"""An interpolated Witten-Bell language model, written in back-off form.

With c(h) words seen after the history h, t(h) of them distinct, and h' for h less its first word,

    P(w | h) = (c(h w) + t(h) P(w | h')) / (c(h) + t(h)),

so the back-off weight of h is t(h) / (c(h) + t(h)), and every distribution sums to one.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from math import log10

Ngram = tuple[str, ...]


def estimate(sentences: Iterable[Sequence[str]], order: int) -> str:
    """The model of these sentences as ARPA text. Its vocabulary is closed."""
    followers: dict[Ngram, Counter[str]] = defaultdict(Counter)
    for sentence in sentences:
        words = ("<s>", *sentence, "</s>")
        for end in range(1, len(words)):
            for start in range(max(0, end - order + 1), end + 1):
                followers[words[start:end]][words[end]] += 1

    probabilities: dict[Ngram, float] = {("<s>",): 1e-99}
    backoffs: dict[Ngram, float] = {}
    for history in sorted(followers, key=len):
        counts = followers[history]
        total = counts.total() + len(counts)
        backoffs[history] = len(counts) / total
        for word, count in counts.items():
            lower = probabilities[*history[1:], word] if history else 1 / len(counts)
            probabilities[*history, word] = count / total + backoffs[history] * lower
    return _format(probabilities, backoffs, order)


def _format(probabilities: dict[Ngram, float], backoffs: dict[Ngram, float], order: int) -> str:
    sections = {n: sorted(g for g in probabilities if len(g) == n) for n in range(1, order + 1)}
    lines = ["\\data\\", *(f"ngram {n}={len(ngrams)}" for n, ngrams in sections.items())]
    for n, ngrams in sections.items():
        lines += ["", f"\\{n}-grams:"]
        for ngram in ngrams:
            backoff = f"\t{log10(backoffs[ngram]):.5f}" if ngram in backoffs else ""
            lines.append(f"{log10(probabilities[ngram]):.5f}\t{' '.join(ngram)}{backoff}")
    return "\n".join([*lines, "", "\\end\\", ""])
