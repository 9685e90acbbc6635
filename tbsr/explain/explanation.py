"""An analysis as the Python interface gives it."""

from pathlib import Path

from tbsr.explain.analysis import Analysis
from tbsr.text.arguments import as_path


class Explanation(Analysis):
    """Why the recogniser found these words in one utterance."""

    def save_html(self, path: Path | str, allow_pipes: bool = False) -> None:
        """Write the page. With `allow_pipes`, training audio that came from a command is played."""
        from tbsr.explain.page.writing import write_explanation

        write_explanation(self, as_path("the page", path), allow_pipes)
