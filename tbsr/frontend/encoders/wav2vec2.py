"""Encoders of the waveform: wav2vec2 and XLS-R, HuBERT and WavLM."""

from typing import Any

import numpy as np
import torch

from tbsr.frontend.encoders.adapter import Adapter


class Wav2Vec2(Adapter):
    depth = 2 / 3  # the top is about the model's own training task
    unused = ("masked_spec_embed",)

    @staticmethod
    def truncation(layers: int) -> dict[str, Any]:
        return {"num_hidden_layers": layers, "add_adapter": False}

    def timing(self) -> tuple[float, int]:
        config = self.model.config
        strides = np.cumprod([1, *config.conv_stride])
        return float(1 + strides[:-1] @ np.subtract(config.conv_kernel, 1)) / 2, int(strides[-1])

    def hidden(self, inputs: Any) -> list[torch.Tensor]:
        return self._layers(inputs["input_values"])

    def _layers(self, values: torch.Tensor) -> list[torch.Tensor]:
        output = self.model(values, output_hidden_states=True)
        return [layer[0] for layer in (*output.hidden_states[1:-1], output.last_hidden_state)]
