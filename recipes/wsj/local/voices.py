"""The demo's speakers: voices of Flite and eSpeak NG, each with a vocal tract of its own."""

import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

import librosa
import numpy as np
import soundfile

from tbsr.corpus.audio.samples import Samples
from tbsr.corpus.prepare.wsj_tree import RATE


@dataclass(frozen=True)
class Voice:
    """A synthesiser's voice, with every frequency multiplied by `warp`."""

    synthesiser: str
    variant: str
    gender: str
    warp: float = 1.0

    @property
    def name(self) -> str:
        return f"{self.synthesiser}-{self.variant}-{round(100 * self.warp)}"

    def say(self, text: str, tempo: float) -> Samples:
        """The text at `tempo` times the usual speed, with a peak of 1."""
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / "speech.wav"
            subprocess.run(self._command(text, tempo / self.warp, path), check=True)
            samples, rate = soundfile.read(path, dtype="float32")
        samples = librosa.resample(samples, orig_sr=rate * self.warp, target_sr=RATE)
        return samples / np.abs(samples).max()

    def _command(self, text: str, tempo: float, path: Path) -> list[str | Path]:
        if self.synthesiser == "flite":
            stretch = f"duration_stretch={1 / tempo:.3f}"
            return ["flite", "-voice", self.variant, "--setf", stretch, "-t", text, "-o", path]
        speed = str(round(175 * tempo))
        return ["espeak-ng", "-v", f"en-us+{self.variant}", "-s", speed, "-w", path, text]


VOICES = {
    "train": (
        Voice("flite", "slt", "f", 0.94),
        Voice("flite", "slt", "f"),
        Voice("flite", "slt", "f", 1.09),
        Voice("flite", "rms", "m", 0.95),
        Voice("flite", "rms", "m", 1.03),
        Voice("flite", "awb", "m", 0.96),
        Voice("flite", "awb", "m", 1.06),
        Voice("flite", "kal16", "m"),
        Voice("espeak", "f1", "f"),
        Voice("espeak", "f2", "f", 1.04),
        Voice("espeak", "f5", "f"),
        Voice("espeak", "Annie", "f", 1.06),
        Voice("espeak", "m1", "m"),
        Voice("espeak", "m3", "m", 0.96),
    ),
    "dev": (Voice("espeak", "f3", "f"), Voice("flite", "rms", "m", 1.12)),
    "test": (
        Voice("flite", "slt", "f", 1.16),
        Voice("flite", "awb", "m", 0.89),
        Voice("espeak", "m7", "m", 1.03),
    ),
}
