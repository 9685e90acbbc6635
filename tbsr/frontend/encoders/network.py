"""The lower layers of a Hugging Face speech encoder."""

import math
from collections.abc import Sequence
from pathlib import Path
from pickle import UnpicklingError
from typing import Any

import numpy as np
import torch
import transformers
from safetensors import SafetensorError

from tbsr.errors import FileError
from tbsr.frontend.encoders.adapter import Adapter
from tbsr.frontend.encoders.source import has_safetensors
from tbsr.frontend.encoders.wav2vec2 import Wav2Vec2
from tbsr.frontend.encoders.wav2vec2_bert import Wav2Vec2Bert
from tbsr.frontend.encoders.whisper import Whisper
from tbsr.frontend.frames import FRAMES_PER_SECOND
from tbsr.frontend.learnt_projection import interpolated
from tbsr.frontend.mfcc import WINDOW_SECONDS
from tbsr.runtime.arrays import Floats
from tbsr.runtime.processor import has_bfloat16

#: By the model type in an encoder's configuration.
ADAPTERS: dict[str, type[Adapter]] = {
    "wav2vec2": Wav2Vec2,
    "hubert": Wav2Vec2,
    "wavlm": Wav2Vec2,
    "wav2vec2-bert": Wav2Vec2Bert,
    "whisper": Whisper,
}
#: Seconds: Whisper takes no more at once, and attention costs the square.
LONGEST = 30


class EncoderNetwork:
    """Any thread may call it. On a CPU, each call takes one core."""

    def __init__(self, folder: Path, layers: Sequence[int] | None) -> None:
        transformers.logging.set_verbosity_error()  # it would list the layers that are left out
        transformers.logging.disable_progress_bar()
        self._device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
        try:
            self._load(folder, layers)
        except (UnpicklingError, EOFError):
            problem = "its weights are damaged, or hold more than tensors and could run code"
            raise FileError(folder, None, f"{problem}; get another copy of them") from None
        except (OSError, ValueError, RuntimeError, SafetensorError) as error:
            reason = str(error).strip().partition("\n")[0]
            raise FileError(folder, None, f"cannot load this encoder: {reason}") from None
        self._adapter.model.to(self._device).eval()

    def encode(self, samples: Floats, frames: int) -> Floats:
        """(frames, width): the layers side by side, at the times of so many MFCC frames."""
        hop, parts = self.rate // FRAMES_PER_SECOND, []
        count = math.ceil(frames / ((LONGEST - 1) * FRAMES_PER_SECOND))
        for rows in np.array_split(np.arange(frames), count):
            hidden = self._hidden(samples[rows[0] * hop : (rows[-1] + 3) * hop])
            centres = (rows - rows[0]) * hop + self.rate * WINDOW_SECONDS / 2
            parts.append(interpolated(hidden, (centres - self._first_centre) / self._stride))
        return np.concatenate(parts)

    def _load(self, folder: Path, layers: Sequence[int] | None) -> None:
        safely: dict[str, Any] = {"local_files_only": True, "trust_remote_code": False}
        config = transformers.AutoConfig.from_pretrained(folder, **safely)
        if not (family := ADAPTERS.get(config.model_type)):
            known = ", ".join(ADAPTERS)
            raise ValueError(f"it is of the type {config.model_type}; choose one of {known}")
        depth = config.num_hidden_layers
        self.layers = layers or [math.ceil(depth * family.depth)]
        if max(self.layers) > depth:
            raise ValueError(f"it has {depth} layers; lower features.layer")
        config.update(family.truncation(max(self.layers)))
        halved = family.takes_bfloat16 and self._device.type == "cpu" and has_bfloat16()
        model, report = transformers.AutoModel.from_pretrained(
            folder,
            config=config,
            dtype=torch.bfloat16 if halved else torch.float32,
            use_safetensors=has_safetensors(folder),
            weights_only=True,
            output_loading_info=True,
            **safely,
        )
        if lacking := [key for key in report["missing_keys"] if not key.startswith(family.unused)]:
            raise ValueError(f"its weights lack {min(lacking)}")
        extractor = transformers.AutoFeatureExtractor.from_pretrained(folder, **safely)
        self._adapter = family(model, extractor)
        self.rate, self.width = int(extractor.sampling_rate), config.hidden_size * len(self.layers)
        self._first_centre, self._stride = self._adapter.timing()

    @torch.inference_mode()
    def _hidden(self, samples: Floats) -> Floats:
        """Recordings are brought to one level first, and the shortest to a length that fits."""
        torch.set_num_threads(1)
        samples = samples - samples.mean()
        samples = np.pad(samples / (2 * np.abs(samples).max() + 1e-12), (0, self._stride))
        samples = np.pad(samples, (0, max(self.rate // 10 - len(samples), 0)))
        inputs = self._adapter.extractor(
            samples, sampling_rate=self.rate, padding="longest", return_tensors="pt"
        ).to(self._device)
        hidden = self._adapter.hidden(inputs)
        return torch.cat([hidden[layer - 1] for layer in self.layers], 1).float().cpu().numpy()
