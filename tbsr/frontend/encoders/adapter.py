"""What tbsr needs to know of a family of encoders."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar

import torch


class Adapter(ABC):
    """It wraps a model of transformers that has no layers above those that are wanted."""

    #: By default, this share of the layers is computed.
    depth: ClassVar[float]
    #: The weights that a checkpoint may lack.
    unused: ClassVar[tuple[str, ...]]
    #: Whether its frames hardly change in bfloat16, which is three times as fast.
    takes_bfloat16: ClassVar[bool] = False

    def __init__(self, model: Any, extractor: Any) -> None:
        self.model, self.extractor = model, extractor

    @staticmethod
    @abstractmethod
    def truncation(layers: int) -> dict[str, Any]:
        """The changes to a configuration that leave so many layers."""

    @abstractmethod
    def timing(self) -> tuple[float, int]:
        """In samples: the centre of the first frame, and the step to the next."""

    @abstractmethod
    def hidden(self, inputs: Any) -> list[torch.Tensor]:
        """(frames, width) of each layer, for what the extractor made of one segment."""
