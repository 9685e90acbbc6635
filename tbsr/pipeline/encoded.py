"""The encoder's frames in an experiment: stage 1 writes them, and later stages read them."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np

from tbsr.corpus.audio.reading import read_blocks
from tbsr.corpus.utterance import Utterance
from tbsr.frontend.encoders.encoder import Encoder, fit_narrowing, load_network
from tbsr.frontend.encoders.source import find_encoder
from tbsr.frontend.frames import FRAMES_PER_SECOND, Frames, StoredFrames
from tbsr.frontend.vad import segment_lengths
from tbsr.model.parts import Part
from tbsr.pipeline.job import Job
from tbsr.pipeline.task import TRAIN
from tbsr.runtime.arrays import Floats

log = logging.getLogger(__name__)

#: The principal components are those of about this many training frames.
SAMPLE_FRAMES = 10 * 60 * FRAMES_PER_SECOND


def encode_sets(job: Job, sets: Mapping[str, tuple[Sequence[Utterance], Frames]]) -> None:
    """Each set comes with its cepstra, and gets as many frames. None is stored at full width."""
    settings = job.settings.features
    source, folder = find_encoder(settings.encoder)
    wide = Encoder(source, load_network(folder, settings.layer))
    log.info("taking layer %d of %s", wide.network.layer, source.name)
    utterances, cepstra = sets[TRAIN]
    order = np.random.default_rng(0).permutation(len(utterances))
    before = np.cumsum(cepstra.lengths[order]) - cepstra.lengths[order]
    sample = dict(_encode(job, wide, utterances, cepstra, order[before < SAMPLE_FRAMES].tolist()))
    encoder = replace(wide, narrowing=fit_narrowing([*sample.values()], settings.width))
    encoder.save(job.part(Part.ENCODER))
    for name, (utterances, cepstra) in sets.items():
        done, width = sample if name == TRAIN else {}, min(settings.width, wide.network.width)
        stored = StoredFrames.create(_path(job, name), cepstra.offsets, width)
        for number, frames in done.items():
            stored.write(number, encoder.narrowed(frames))
        rest = [number for number in range(len(utterances)) if number not in done]
        for number, frames in _encode(job, encoder, utterances, cepstra, rest):
            stored.write(number, frames)


def load_encoded(job: Job, name: str, cepstra: Frames) -> StoredFrames:
    return StoredFrames(_path(job, name), cepstra.offsets)


def _encode(
    job: Job, encoder: Encoder, utterances: Sequence[Utterance], cepstra: Frames, chosen: list[int]
) -> Iterator[tuple[int, Floats]]:
    """Utterances are encoded in the segments that they are decoded in."""
    lengths = [segment_lengths(cepstra.of(number)) for number in chosen]
    segments = encoder.encode([utterances[n] for n in chosen], lengths, read_blocks, job.workers)
    for number, own in zip(chosen, lengths, strict=True):
        if own:
            yield number, np.concatenate(list(islice(segments, len(own))))


def _path(job: Job, name: str) -> Path:
    return job.folder("features") / "encoded" / f"{name}.npy"
