"""Every setting and its default: one dataclass for each stage that has any.

Costs, beams and penalties are in the unit of a squared distance, which is half a nat.
``None`` (``"auto"`` in a file) leaves a value to the data. docs/settings.md describes each.
"""

from dataclasses import dataclass, field
from typing import Any, Literal


def within(default: Any, low: float, high: float = 1e6) -> Any:
    """A numeric setting and its allowed range."""
    return field(default=default, metadata={"range": (low, high)})


@dataclass(frozen=True)
class PrepareSettings:
    clean: bool = True
    letters: str = ""
    phones: Literal["auto", "cmudict", "letters"] = "auto"
    order: int = within(3, 1, 6)
    word_positions: Literal["auto", "on", "off"] = "auto"
    vocabulary: Literal["auto", "open", "closed"] = "auto"
    letter_order: int = within(8, 1, 10)


@dataclass(frozen=True)
class FeatureSettings:
    rate: int | None = within(None, 4000, 48000)
    bands: int = within(26, 10, 64)
    cepstra: int = within(13, 4, 64)
    encoder: str = ""
    layer: tuple[int, ...] | None = within(None, 1, 1000)
    width: int = within(128, 16, 4096)


@dataclass(frozen=True)
class AlignSettings:
    held_out: float = within(0.15, 0.01, 0.4)
    hours: float = within(16.0, 0.01)
    states: int | None = within(None, 1, 30000)
    word_positions: bool = True
    gaussians: int = within(8, 1, 64)
    flat_iterations: int = within(16, 1)
    iterations: int = within(3, 1)
    beam: float = within(240.0, 1)


@dataclass(frozen=True)
class ProjectSettings:
    kind: Literal["lda", "network"] = "lda"
    dimensions: int = within(25, 2, 128)
    hmm_dimensions: int = within(40, 2, 128)
    context: int | None = within(None, 0, 20)
    iterations: int = within(3, 1)
    gaussians: int | None = within(None, 1, 64)
    mce_iterations: int = within(8, 0)
    # The network.
    width: int = within(256, 8, 2048)
    blocks: int = within(3, 1, 24)
    epochs: int | None = within(None, 1, 10000)


@dataclass(frozen=True)
class AdaptSettings:
    enabled: bool = True


@dataclass(frozen=True)
class SegmentSettings:
    sharpen: int = within(32, 0, 1024)
    examples: int = within(24, 0)


@dataclass(frozen=True)
class MetricSettings:
    kind: Literal["euclidean", "mahalanobis", "mce-diagonal", "mce-sparse"] = "mce-sparse"
    threshold: float = within(0.1, 0, 1)
    pattern: Literal["pairs", "blocks"] = "pairs"
    smoothing: float = within(100.0, 1)
    # The distance between an input and the templates, which MCE and decoding share.
    distance: Literal["squared", "root"] = "squared"
    gammas: tuple[float, float, float] = within((1.0, 1.0, 1.0), 0.01, 100)
    step_penalty: float = within(4.0, 0)
    temperature: float = within(8.0, 0)
    splice_weight: float = within(0.4, 0, 1)
    context_penalty: float = within(30.0, 0)
    bridge: float = within(20.0, 0, 1000)
    # MCE.
    rivals: Literal["confusions", "classes"] = "confusions"
    optimiser: Literal["adam", "gradient"] = "adam"
    step_size: float = within(0.012, 0)
    epochs: int = within(2, 1)
    checkpoints: int = within(2, 1, 100)
    # MCE against rival classes.
    batch: int = within(8000, 1)
    queries: int = within(150_000, 10, 1e8)
    neighbours: int = within(4, 1, 16)
    slope: float = within(1.0, 1e-6)


@dataclass(frozen=True)
class SelectSettings:
    guide: Literal["lattice", "none"] = "lattice"
    hmm: Literal["mce", "ml"] = "mce"
    # The first pass, when it guides.
    lm_weight: float = within(28.0, 0, 1000)
    word_penalty: float = within(20.0, -1000, 1000)
    beam: float = within(420.0, 1)
    lattice_beam: float = within(240.0, 0)
    tokens: int = within(300, 1)
    # The filter.
    classes: int = within(100, 1, 30000)
    stride: int = within(3, 1, 8)
    hits: int = within(32, 1, 256)
    activations: int | None = within(None, 1, 10000)
    quota: float = within(0.2, 0.001, 1)


@dataclass(frozen=True)
class GraphSettings:
    beam: float = within(160.0, 1)
    slack: int = within(4, 0, 32)
    winners: int = within(4, 1, 16)


@dataclass(frozen=True)
class SearchSettings:
    lm_weight: float | None = within(None, 0, 1000)
    word_penalty: float | None = within(None, -1000, 1000)
    hmm_weight: float | None = within(None, 0, 1)
    beam: float | None = within(None, 1)
    lattice_beam: float = within(180.0, 0)
    boundary_beam: float = within(120.0, 0)
    tokens: int | None = within(None, 1)


@dataclass(frozen=True)
class Settings:
    """All the sections, named after their stages."""

    prepare: PrepareSettings = PrepareSettings()
    features: FeatureSettings = FeatureSettings()
    align: AlignSettings = AlignSettings()
    project: ProjectSettings = ProjectSettings()
    adapt: AdaptSettings = AdaptSettings()
    segment: SegmentSettings = SegmentSettings()
    metric: MetricSettings = MetricSettings()
    select: SelectSettings = SelectSettings()
    graph: GraphSettings = GraphSettings()
    search: SearchSettings = SearchSettings()
