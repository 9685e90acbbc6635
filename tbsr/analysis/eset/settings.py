"""The study's settings, each with its default and its allowed range."""

from dataclasses import dataclass

from tbsr.settings.sections import within


@dataclass(frozen=True)
class EsetSettings:
    """The states, eta and the slope are the paper's. docs/studies.md says how the rest arose."""

    states: int = within(16, 1, 100)
    passes: int = within(100, 1, 100_000)
    step_size: float = within(1.0, 1e-9)
    penalty: float = within(0.01, 0)
    eta: float = within(4.0, 1e-6)
    slope: float = within(2.0, 1e-6)
    seed: int = within(0, 0, 2**32 - 1)
