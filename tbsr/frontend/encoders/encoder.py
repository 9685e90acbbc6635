"""An encoder as a front end: its frames for segments of speech, narrowed by PCA."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import scipy.linalg

from tbsr.corpus.audio.reading import Reader
from tbsr.corpus.utterance import Utterance
from tbsr.frontend.encoders.source import Source, find_again
from tbsr.frontend.frames import FRAMES_PER_SECOND
from tbsr.frontend.lda import Projection
from tbsr.runtime import arrays
from tbsr.runtime.arrays import Floats
from tbsr.runtime.files import read_json, write_json
from tbsr.runtime.lazy import Spool
from tbsr.runtime.parallel import Workers, progress, shards

if TYPE_CHECKING:
    from tbsr.frontend.encoders.network import Network

#: The samples of so many utterances at a time wait for the encoder.
BATCH = 64
#: A segment's last window reaches this many frames past its end.
OVERHANG = 2


@dataclass(frozen=True)
class Encoder:
    source: Source
    network: "Network"
    narrowing: Projection | None = None

    @classmethod
    def load(cls, folder: Path, place: str | None = None) -> "Encoder":
        """What `save` wrote. The weights come from where they did, or else from `place`."""
        record = read_json(folder / "encoder.json")
        source = Source(**record["source"])
        network = load_network(find_again(source, place), record["layer"])
        return cls(source, network, arrays.load(folder / "narrowing", Projection))

    def save(self, folder: Path) -> None:
        assert self.narrowing
        arrays.save(folder / "narrowing", self.narrowing)
        record = {"source": self.source._asdict(), "layer": self.network.layer}
        write_json(folder / "encoder.json", record)

    def narrowed(self, frames: Floats) -> Floats:
        """At half precision, as an experiment stores them."""
        return self.narrowing.apply(frames).astype(np.float16) if self.narrowing else frames

    def encode(
        self,
        utterances: Sequence[Utterance],
        lengths: Sequence[Sequence[int]],
        read: Reader,
        workers: Workers,
    ) -> Iterator[Floats]:
        """The frames of each segment, given the lengths of each utterance's segments."""
        rate = self.network.rate
        with progress("encoder", sum(map(len, lengths))) as bar, workers.local() as local:
            for batch in shards(len(utterances), BATCH):
                spool = Spool()

                def cut(n: int, spool: Spool = spool) -> list[tuple[int, int]]:
                    samples = _cut(read(utterances[n], rate), lengths[n], rate // FRAMES_PER_SECOND)
                    return [*zip(map(spool.add, samples), lengths[n], strict=True)]

                def encode(segment: tuple[int, int], spool: Spool = spool) -> Floats:
                    return self.narrowed(self.network.encode(spool[segment[0]], segment[1]))

                segments = [segment for own in local.map(cut, batch) for segment in own]
                for frames in local.map(encode, segments):
                    yield frames
                    bar.update()


def load_network(folder: Path, layer: int | None) -> "Network":
    from tbsr.frontend.encoders.network import Network

    return Network(folder, layer)


def fit_narrowing(segments: Sequence[Floats], width: int) -> Projection:
    """The principal components of these frames, once each dimension has unit variance."""
    count = sum(map(len, segments))
    mean = sum(own.sum(axis=0, dtype=float) for own in segments) / count
    covariance = sum((own - mean).T @ (own - mean) for own in segments) / count
    scales = 1 / np.sqrt(np.diag(covariance) + 1e-12)
    _, axes = scipy.linalg.eigh(scales[:, None] * covariance * scales)
    matrix = np.ascontiguousarray(scales[:, None] * axes[:, ::-1][:, :width], np.float32)
    return Projection(np.array([0]), matrix, (-mean @ matrix).astype(np.float32))


def _cut(blocks: Iterable[Floats], lengths: Sequence[int], hop: int) -> Iterator[Floats]:
    remaining = iter(blocks)
    held: Floats = np.empty(0, np.float32)
    for frames in lengths:
        wanted = (frames + OVERHANG) * hop
        while len(held) < wanted and (block := next(remaining, None)) is not None:
            held = np.concatenate([held, block])
        yield held[:wanted]
        held = held[frames * hop :]
