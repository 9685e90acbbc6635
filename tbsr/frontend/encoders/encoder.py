"""An encoder as a front end: its frames for segments of speech, perhaps narrowed by PCA."""

import logging
import operator
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from importlib import import_module
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from tbsr.corpus.audio.reading import Reader, read_blocks
from tbsr.corpus.utterance import Utterance
from tbsr.frontend.encoders.source import NETWORK, Source, find_again, find_encoder
from tbsr.frontend.frames import FRAMES_PER_SECOND
from tbsr.frontend.projection import Projection, fit_pca
from tbsr.runtime import arrays
from tbsr.runtime.arrays import Floats, offsets_of
from tbsr.runtime.files import read_json, write_json
from tbsr.runtime.lazy import Spool
from tbsr.runtime.parallel import Workers, progress, shards
from tbsr.settings.sections import FeatureSettings

if TYPE_CHECKING:
    from tbsr.frontend.encoders.network import EncoderNetwork

log = logging.getLogger(__name__)

#: The principal components are those of about this many training frames.
PCA_FRAMES = 10 * 60 * FRAMES_PER_SECOND
#: The samples of so many utterances at a time wait for the encoder.
BATCH = 64
#: A segment's last window reaches this many frames past its end.
OVERHANG = 2


@dataclass(frozen=True)
class Encoder:
    source: Source
    network: "EncoderNetwork"
    narrowing: Projection | None = None
    #: Of the utterances that the narrowing was fitted to, so that none is encoded twice.
    known: Mapping[Utterance, Sequence[Floats]] = field(default_factory=dict)

    @classmethod
    def load(cls, folder: Path, place: str | None = None) -> "Encoder":
        """What `save` wrote. The weights come from where they did, or else from `place`."""
        record = read_json(folder / "encoder.json")
        source, layers = Source(**record["source"]), np.ravel(record["layer"]).tolist()
        network, narrowing = load_network(find_again(source, place), layers), folder / "narrowing"
        return cls(
            source, network, arrays.load(narrowing, Projection) if narrowing.exists() else None
        )

    def save(self, folder: Path) -> None:
        folder.mkdir()
        if self.narrowing:
            arrays.save(folder / "narrowing", self.narrowing)
        record = {"source": self.source._asdict(), "layer": self.network.layers}
        write_json(folder / "encoder.json", record)

    @property
    def width(self) -> int:
        return len(self.narrowing.shift) if self.narrowing else self.network.width

    def narrowed(self, frames: Floats) -> Floats:
        """At half precision, as an experiment stores them."""
        return (self.narrowing.apply(frames) if self.narrowing else frames).astype(np.float16)

    def encode(
        self,
        utterances: Sequence[Utterance],
        lengths: Sequence[Sequence[int]],
        read: Reader,
        workers: Workers,
        title: str | None = "encoder",
    ) -> Iterator[Floats]:
        """The frames of each segment, given the lengths of each utterance's segments."""
        rate = self.network.rate
        with progress(title, sum(map(len, lengths))) as bar, workers.local() as local:
            for batch in shards(len(utterances), BATCH):
                spool = Spool()

                def cut(n: int, spool: Spool = spool) -> list[Callable[[], Floats]]:
                    if known := self.known.get(utterances[n]):
                        return [frames.copy for frames in known]
                    samples = _cut(read(utterances[n], rate), lengths[n], rate // FRAMES_PER_SECOND)
                    places = zip(map(spool.add, samples), lengths[n], strict=True)
                    return [partial(self._encode, spool, *place) for place in places]

                for frames in local.map(operator.call, [*chain(*local.map(cut, batch))]):
                    yield frames
                    bar.update()

    def _encode(self, spool: Spool, place: int, frames: int) -> Floats:
        return self.narrowed(self.network.encode(spool[place], frames))


def fit_encoder(
    settings: FeatureSettings,
    utterances: Sequence[Utterance],
    lengths: Sequence[Sequence[int]],
    workers: Workers,
) -> Encoder:
    """The encoder that the settings name, narrowed if need be by the PCA of this speech."""
    source, folder = find_encoder(settings.encoder)
    wide = Encoder(source, load_network(folder, settings.layer))
    log.info("taking layer %s of %s", " and ".join(map(str, wide.network.layers)), source.name)
    if wide.width <= settings.width:
        return wide
    order = np.random.default_rng(0).permutation(len(utterances))
    sample = order[offsets_of([sum(lengths[u]) for u in order])[:-1] < PCA_FRAMES].tolist()
    chosen = [utterances[u] for u in sample], [lengths[u] for u in sample]
    segments = [*wide.encode(*chosen, read_blocks, workers)]
    encoder = replace(wide, narrowing=fit_pca(segments, settings.width))
    narrow = map(encoder.narrowed, segments)
    return replace(
        encoder, known={u: [*islice(narrow, len(n))] for u, n in zip(*chosen, strict=True)}
    )


def load_network(folder: Path, layers: Sequence[int] | None) -> "EncoderNetwork":
    """By name, so that a model without an encoder depends on none of its code."""
    network: EncoderNetwork = import_module(NETWORK).EncoderNetwork(folder, layers)
    return network


def _cut(blocks: Iterable[Floats], lengths: Sequence[int], hop: int) -> Iterator[Floats]:
    remaining = iter(blocks)
    held: Floats = np.empty(0, np.float32)
    for frames in lengths:
        wanted = (frames + OVERHANG) * hop
        while len(held) < wanted and (block := next(remaining, None)) is not None:
            held = np.concatenate([held, block])
        yield held[:wanted]
        held = held[frames * hop :]
