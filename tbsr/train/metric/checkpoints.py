"""Choosing among MCE's checkpoints, by the errors of the templates alone."""

import logging
import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from tbsr.corpus.utterance import Utterance
from tbsr.decode.decoder import Decoder, FirstPass
from tbsr.decode.lattices.lattice import Lattice, Weights, concatenate
from tbsr.decode.lattices.tuning import References, first_weights, tune
from tbsr.frontend.segments import Segments
from tbsr.metric.sparse import SparseMetric
from tbsr.runtime.arrays import Floats
from tbsr.runtime.journal import Journal
from tbsr.runtime.parallel import Workers
from tbsr.settings.sections import GraphSettings, SearchSettings, SelectSettings, Settings
from tbsr.train.metric.descent import Checkpoint

log = logging.getLogger(__name__)

#: Checkpoints are judged on an even sample of at most this many utterances.
JUDGED_UTTERANCES = 400


class Verdict(NamedTuple):
    weights: Floats  # the best for a checkpoint
    error_rate: Floats  # (1,)


def judging_settings(settings: Settings) -> Settings:
    """Guided, with the built-in beams, so no setting of a later stage bears on the metric."""
    search = SearchSettings(hmm_weight=0.0)
    return replace(settings, select=SelectSettings(), graph=GraphSettings(), search=search)


@dataclass
class Judge:
    """Adaptation and the first pass do not depend on the metric, and are done once."""

    decoder_for: Callable[[SparseMetric], Decoder]  # with `judging_settings`
    utterances: Sequence[Utterance]
    segments: Segments
    by_characters: bool
    workers: Workers
    _prepared: list[tuple[Floats, FirstPass]] | None = None

    def verdict(self, metric: SparseMetric, start: Weights | None) -> Verdict:
        decoder, workers = self.decoder_for(metric), self.workers
        weights = start or first_weights(decoder.settings.search)
        if self._prepared is None:
            speakers = [u.speaker for u in self.utterances]
            frames = list(decoder.adapt(self.segments, speakers, workers).frames)
            self._prepared = [*zip(frames, workers.map(decoder.first_pass, frames), strict=True)]

        def decode(prepared: tuple[Floats, FirstPass]) -> Lattice:
            return decoder.decode(prepared[0], weights, prepared[1])

        found = self.segments.each(workers.map(decode, self._prepared, "judging"))
        lattices = [*map(concatenate, found)]
        references = References.of(self.utterances, self.by_characters)
        tuned = tune(lattices, references, decoder.language.words, weights, decoder.settings.search)
        return Verdict(np.array(tuned.weights), np.array([tuned.error_rate]))


def best_checkpoint(
    checkpoints: Iterable[Checkpoint], judge: Judge, journal: Journal
) -> Checkpoint:
    """The latest of those with the fewest errors. Its curve is the whole of training's."""
    weights, best, errors = None, None, dict[int, float]()
    for checkpoint in checkpoints:
        judging = partial(judge.verdict, checkpoint.metric, weights)
        verdict = journal.once(f"verdict {checkpoint.share}", Verdict, judging)
        weights, (error_rate,) = Weights(*verdict.weights.tolist()), verdict.error_rate.tolist()
        step, rate = checkpoint.curve[-1].step, "CER" if judge.by_characters else "WER"
        log.info("MCE step %d: %.2f%% %s on the tuning set", step, error_rate, rate)
        if error_rate <= min(errors.values(), default=math.inf):
            best = checkpoint
        errors[step] = error_rate
    assert best
    log.info("keeping the checkpoint with %.2f%% %s", min(errors.values()), rate)
    curve = [
        p._replace(held_out_error=errors.get(p.step, math.nan) / 100) for p in checkpoint.curve
    ]
    return best._replace(curve=curve)
