"""Reading a task. Its result is in the fingerprints, so no stage depends on this code."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path

from tbsr.corpus.holdout import hold_out
from tbsr.corpus.inputs import read_data_dirs
from tbsr.corpus.pooling import pooled
from tbsr.corpus.utterance import Utterance, as_id, check_utterance
from tbsr.errors import FileError, TbsrError
from tbsr.lang.compression import check_size
from tbsr.lang.lexicon_setup import set_up_lexicon
from tbsr.pipeline.task import DEV, HELD_OUT, HELD_OUT_TEST, TRAIN, Inputs, Task
from tbsr.settings.sections import Settings

#: With no test set, this share of the training utterances is scored, if that makes one.
TEST_SHARE = 0.1


def read_task(inputs: Inputs, settings: Settings) -> Task:
    def scored(utterances: Sequence[Utterance]) -> list[Utterance]:
        return [
            replace(u, words=lexicon_setup.orthography.spoken(u.words or ())) for u in utterances
        ]

    if inputs.lm and inputs.lm_texts:
        raise TbsrError("--lm-text is for the language model that tbsr makes; leave out it or --lm")
    for path in inputs.language_files:
        if not path.is_file():
            raise FileError(path, None, "there is no such file; check the path")
    if inputs.lm:
        check_size(inputs.lm, inputs.lm.stat().st_size)
    folders, pipes = [*inputs.train, *inputs.dev, *inputs.tests], inputs.allow_pipes
    read = iter(read_data_dirs(folders, need_text=True, allow_pipes=pipes, tiers=inputs.tiers))
    train, dev = (pooled([*islice(read, len(named))]) for named in (inputs.train, inputs.dev))
    if len(train) < 2:
        problem = "one utterance is too little to train on; give at least 5 minutes of sentences"
        raise FileError(inputs.train[0], None, problem)
    for u in train:
        check_utterance(u, u.end - u.start if u.end else 0)
    tests = dict(zip(_names(inputs.tests), read, strict=True))
    if not tests and TEST_SHARE * len(train) >= 1:
        tests[HELD_OUT_TEST] = hold_out(train, TEST_SHARE)
    tested = {u.id for u in tests.get(HELD_OUT_TEST, ())}
    rest = [u for u in train if u.id not in tested]
    tuning = dev or hold_out(rest, settings.align.held_out)

    transcripts = [u.words or () for u in train]
    language = inputs.lexicon, inputs.rules, inputs.lm_texts, inputs.lm
    lexicon_setup = set_up_lexicon(transcripts, settings.prepare, *language)
    train = [replace(u, words=lexicon_setup.orthography.clean(u.words or ())) for u in train]
    tests = {name: scored(test_set) for name, test_set in tests.items()}
    tuning_name = DEV if inputs.dev else HELD_OUT
    task = Task(train, tuning_name, scored(tuning), tests, lexicon_setup, inputs)
    if settings.prepare.vocabulary == "open" and not task.may_be_open:
        raise TbsrError(
            "an open vocabulary is spelt by letters; leave out --lm, --rescore-lm and a --lexicon "
            "of phones, and set prepare.phones=letters"
        )
    return task


def _names(folders: Sequence[Path]) -> list[str]:
    """Each folder's own name, with a number where that is taken."""
    names: list[str] = []
    for stem in (as_id(folder.resolve().name) for folder in folders):
        name, number = stem, 1
        while name.casefold() in {TRAIN, DEV, HELD_OUT, HELD_OUT_TEST, *map(str.casefold, names)}:
            number += 1
            name = f"{stem}-{number}"
        names.append(name)
    return names
