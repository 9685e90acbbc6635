"""A hypothesis as the Python interface gives it."""

from tbsr.decode.hypothesis import Hypothesis
from tbsr.formats.registry import format_hypotheses


class Transcript(Hypothesis):
    """What was recognised in an utterance, or aligned with it."""

    def format(self, name: str, n_best: int | None = None) -> str:
        """As the text of a file, in one of the formats of ``tbsr transcribe``."""
        return format_hypotheses([self], str(name), n_best)
