"""Whisper's encoder."""

from typing import Any

import torch
from torch.nn.functional import gelu

from tbsr.frontend.encoders.adapter import Adapter


class Whisper(Adapter):
    depth = 1.0  # its top is still about speech
    unused = ("decoder.",)

    def __init__(self, model: Any, extractor: Any) -> None:
        super().__init__(model.encoder, extractor)

    @staticmethod
    def truncation(layers: int) -> dict[str, Any]:
        return {"encoder_layers": layers, "decoder_layers": 0}

    def timing(self) -> tuple[float, int]:
        return 0.0, 2 * self.extractor.hop_length

    def hidden(self, inputs: Any) -> list[torch.Tensor]:
        """Whisper's own forward pass insists on 30 seconds, however short the speech."""
        model = self.model
        hidden = gelu(model.conv2(gelu(model.conv1(inputs["input_features"])))).transpose(1, 2)
        hidden = hidden + model.embed_positions.weight[: hidden.shape[1]]
        layers = []
        for layer in model.layers:
            hidden = layer(hidden, None)
            layers.append(hidden[0])
        return [*layers[:-1], model.layer_norm(hidden)[0]]
