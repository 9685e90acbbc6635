"""What all plots share. They are drawn off screen, with no global state."""

from io import BytesIO

from matplotlib.axes import Axes
from matplotlib.figure import Figure

#: Okabe and Ito's colours, which most colour-blind readers can tell apart.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
PANEL = 4.6, 3.4  # inches


def panels(columns: int = 1, rows: int = 1) -> tuple[Figure, list[Axes]]:
    """A figure, and its axes row by row."""
    figure = Figure((PANEL[0] * columns, PANEL[1] * rows), dpi=110, layout="constrained")
    axes = list(figure.subplots(rows, columns, squeeze=False).flat)
    for panel in axes:
        panel.set_prop_cycle(color=COLOURS)
        panel.spines[["top", "right"]].set_visible(False)
        panel.grid(alpha=0.25)
    return figure, axes


def picture(figure: Figure, kind: str = "png", metadata: dict[str, None] | None = None) -> bytes:
    """The figure as the content of a file."""
    content = BytesIO()
    figure.savefig(content, format=kind, metadata=metadata)
    return content.getvalue()
