"""The lower layers of a Hugging Face speech encoder. Only this module imports torch."""

import math
from pathlib import Path
from pickle import UnpicklingError
from typing import Any

import numpy as np
import torch
import transformers
from safetensors import SafetensorError
from torch.nn.functional import gelu

from tbsr.errors import FileError
from tbsr.frontend.encoders.source import has_safetensors
from tbsr.frontend.frames import FRAMES_PER_SECOND
from tbsr.frontend.mfcc import WINDOW_SECONDS
from tbsr.runtime.arrays import Floats

WAVEFORM_MODELS = ("wav2vec2", "hubert", "wavlm")
#: By default, this share of the layers is computed. The top of a wav2vec2 model is about its own
#: training task, and the top of Whisper's encoder is still about speech.
DEPTH, WHISPER_DEPTH = 2 / 3, 1.0
#: Seconds: Whisper hears no more at once, and attention costs the square.
LONGEST = 30


class Network:
    """Any thread may call it. On a CPU, each call takes one core."""

    def __init__(self, folder: Path, layer: int | None) -> None:
        transformers.logging.set_verbosity_error()  # it would list the layers that are left out
        transformers.logging.disable_progress_bar()
        try:
            self._load(folder, layer)
        except (UnpicklingError, EOFError):
            problem = "its weights are damaged, or hold more than tensors and could run code"
            raise FileError(folder, None, f"{problem}; get another copy of them") from None
        except (OSError, ValueError, RuntimeError, SafetensorError) as error:
            reason = str(error).strip().partition("\n")[0]
            raise FileError(folder, None, f"cannot load this encoder: {reason}") from None
        self._device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
        self._model.to(self._device).eval()

    def encode(self, samples: Floats, frames: int) -> Floats:
        """(frames, width): the top layer, interpolated to the times of so many cepstral frames."""
        hop, parts = self.rate // FRAMES_PER_SECOND, []
        count = math.ceil(frames / ((LONGEST - 1) * FRAMES_PER_SECOND))
        for own in np.array_split(np.arange(frames), count):
            hidden = self._hidden(samples[own[0] * hop : (own[-1] + 3) * hop])
            centres = (own - own[0]) * hop + self.rate * WINDOW_SECONDS / 2
            places = ((centres - self._first_centre) / self._stride).clip(0, len(hidden) - 1)
            before, after = np.floor(places).astype(int), np.ceil(places).astype(int)
            shares = (places - before).astype(np.float32)[:, None]
            parts.append(hidden[before] + shares * (hidden[after] - hidden[before]))
        return np.concatenate(parts)

    def _load(self, folder: Path, layer: int | None) -> None:
        safely: dict[str, Any] = {"local_files_only": True, "trust_remote_code": False}
        config = transformers.AutoConfig.from_pretrained(folder, **safely)
        self._whisper, layers = config.model_type == "whisper", config.num_hidden_layers
        if not self._whisper and config.model_type not in WAVEFORM_MODELS:
            known = ", ".join([*WAVEFORM_MODELS, "whisper"])
            raise ValueError(f"it is of the type {config.model_type}; choose one of {known}")
        self.layer = layer or math.ceil(layers * (WHISPER_DEPTH if self._whisper else DEPTH))
        if self.layer > layers:
            raise ValueError(f"it has {layers} layers; lower features.layer")
        if self._whisper:
            config.update({"encoder_layers": self.layer, "decoder_layers": 0})
        else:
            config.update({"num_hidden_layers": self.layer, "add_adapter": False})
        model, report = transformers.AutoModel.from_pretrained(
            folder,
            config=config,
            dtype=torch.float32,
            use_safetensors=has_safetensors(folder),
            weights_only=True,
            output_loading_info=True,
            **safely,
        )
        unused = ("masked_spec_embed", "decoder.")
        if lacking := [key for key in report["missing_keys"] if not key.startswith(unused)]:
            raise ValueError(f"its weights lack {min(lacking)}")
        self._model = model.encoder if self._whisper else model
        self._extractor = transformers.AutoFeatureExtractor.from_pretrained(folder, **safely)
        self.rate, self.width = int(self._extractor.sampling_rate), int(config.hidden_size)
        if self._whisper:
            self._stride, self._first_centre = 2 * self._extractor.hop_length, 0.0
        else:
            strides = np.cumprod([1, *config.conv_stride])
            self._stride = int(strides[-1])
            self._first_centre = float(1 + strides[:-1] @ np.subtract(config.conv_kernel, 1)) / 2

    @torch.inference_mode()
    def _hidden(self, samples: Floats) -> Floats:
        """Recordings are brought to one level first, and the shortest to a length that fits."""
        torch.set_num_threads(1)
        samples = samples - samples.mean()
        samples = np.pad(samples / (2 * np.abs(samples).max() + 1e-12), (0, self._stride))
        samples = np.pad(samples, (0, max(self.rate // 10 - len(samples), 0)))
        inputs = self._extractor(
            samples, sampling_rate=self.rate, padding="longest", return_tensors="pt"
        ).to(self._device)
        if not self._whisper:
            return self._model(inputs["input_values"]).last_hidden_state[0].cpu().numpy()
        # Whisper's own forward pass insists on 30 seconds, however short the speech.
        model = self._model
        hidden = gelu(model.conv2(gelu(model.conv1(inputs["input_features"])))).transpose(1, 2)
        hidden = hidden + model.embed_positions.weight[: hidden.shape[1]]
        for layer in model.layers:
            hidden = layer(hidden, None)
        return model.layer_norm(hidden)[0].cpu().numpy()
