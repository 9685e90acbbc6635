"""A digest of each of a task's inputs, which is the same wherever the files lie."""

from collections.abc import Sequence
from dataclasses import replace

from tbsr.corpus.utterance import Utterance
from tbsr.pipeline.task import Task, is_held_out
from tbsr.runtime.files import digest, file_digest


def digests_of(task: Task) -> dict[str, str]:
    audio_digest, inputs = task.audio_digests, task.inputs

    def of(utterances: Sequence[Utterance]) -> str:
        return digest([replace(u, source=audio_digest[u.source]) for u in utterances])

    orthography, lexicon, path, _, listed = task.lexicon_setup
    rules = replace(orthography, kept=frozenset(), noises=frozenset()), sorted(orthography.kept)
    texts = [inputs.lm] if inputs.lm else inputs.lm_texts
    vocabulary = bool(inputs.lm), task.may_be_open, listed
    tests = {name: subset for name, subset in task.tests.items() if not is_held_out(name)}
    return {
        "lexicon": digest([file_digest(path) if path else lexicon, rules]),
        "language model": digest([*vocabulary, *map(file_digest, texts)]),
        "rescoring model": file_digest(inputs.rescore_lm) if inputs.rescore_lm else "none",
        "training data": of(task.train),
        "training paths": digest([u.source for u in task.train]),
        "held-out speakers": digest(
            {n: [u.id for u in subset] for n, subset in task.held_out.items()}
        ),
        "dev data": of([] if is_held_out(task.tuning_name) else task.tuning),
        "test data": digest({name: of(subset) for name, subset in tests.items()}),
        "scored paths": digest([u.source for subset in task.evaluated.values() for u in subset]),
    }
