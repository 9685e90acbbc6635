"""A digest of each of a task's inputs, which is the same wherever the files lie."""

import shlex
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path

from tbsr.corpus.utterance import Utterance, is_command
from tbsr.files import digest, file_digest
from tbsr.pipeline.task import Task, is_held_out


def digests_of(task: Task) -> dict[str, str]:
    source_digest, inputs = cache(_source_digest), task.inputs

    def of(utterances: Sequence[Utterance]) -> str:
        return digest([replace(u, source=source_digest(u.source)) for u in utterances])

    orthography, lexicon, path, _ = task.wording
    rules = replace(orthography, kept=frozenset(), noises=frozenset()), sorted(orthography.kept)
    texts = [inputs.lm] if inputs.lm else inputs.lm_texts
    tests = {name: own for name, own in task.tests.items() if not is_held_out(name)}
    return {
        "lexicon": digest([_file_digest(path) if path else lexicon, rules]),
        "language model": digest([bool(inputs.lm), *map(_file_digest, texts)]),
        "rescoring model": _file_digest(inputs.rescore_lm) if inputs.rescore_lm else "none",
        "training data": of(task.train),
        "training paths": digest([u.source for u in task.train]),
        "held-out speakers": digest({n: [u.id for u in own] for n, own in task.held_out.items()}),
        "dev data": of([] if is_held_out(task.tuning_name) else task.tuning),
        "test data": digest({name: of(own) for name, own in tests.items()}),
        "scored paths": digest([u.source for own in task.evaluated.values() for u in own]),
    }


def _source_digest(source: str) -> str:
    """A command is not run for this: it stands for its text, and for any files that it names."""
    if not is_command(source):
        return _file_digest(Path(source))
    words = source.split()
    with suppress(ValueError):
        words = shlex.split(source[:-1])
    return digest([source, *(_file_digest(Path(word)) for word in words)])


def _file_digest(path: Path) -> str:
    with suppress(OSError):
        if path.is_file():
            return file_digest(path)
    return "unreadable"
