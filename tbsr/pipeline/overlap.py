"""What an evaluated set shares with the speech and text that its recogniser has learnt from."""

from collections.abc import Iterable, Sequence
from itertools import compress

from tbsr.corpus.utterance import Utterance
from tbsr.lang.lexicon_setup import sentences_in
from tbsr.pipeline.job import Job
from tbsr.pipeline.stages import features
from tbsr.report.overlap import Speech, repeated_sentences, repeated_speech
from tbsr.runtime.arrays import Floats


def overlap_of(job: Job, name: str) -> dict[str, int]:
    """The number of its utterances that are also in each source, where there are any."""
    task, orthography = job.task, job.task.lexicon_setup.orthography

    def speech(utterances: Sequence[Utterance], mfcc: Iterable[Floats]) -> list[Speech]:
        return [
            Speech(
                f"{task.audio_digests[u.source]} {u.channel}",
                u.start,
                u.end,
                orthography.spoken(u.words or ()),
                frames,
            )
            for u, frames in zip(utterances, mfcc, strict=True)
        ]

    evaluated = speech(task.evaluated[name], features.load_evaluated(job, name))
    train = speech(task.train, features.load_mfcc(job).each())
    known = {"the training data": [*compress(train, job.visible(job.view_for(name)))]}
    if name != task.tuning_name:
        known["the tuning set"] = speech(
            task.tuning, features.load_evaluated(job, task.tuning_name)
        )
    counts = {source: repeated_speech(evaluated, others) for source, others in known.items()}
    text = sentences_in(task.inputs.lm_texts, orthography)
    counts["--lm-text"] = repeated_sentences([one.words for one in evaluated], text)
    return {source: count for source, count in counts.items() if count}
