"""w2v-BERT, a conformer over pairs of filterbank frames."""

from typing import Any

import torch

from tbsr.frontend.encoders.wav2vec2 import Wav2Vec2

#: In samples. The extractor has these built in.
WINDOW, HOP = 400, 160


class Wav2Vec2Bert(Wav2Vec2):
    takes_bfloat16 = True

    def timing(self) -> tuple[float, int]:
        return WINDOW / 2, HOP * self.extractor.stride

    def hidden(self, inputs: Any) -> list[torch.Tensor]:
        return self._layers(inputs["input_features"].to(self.model.dtype))
