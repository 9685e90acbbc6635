"""What each command calls and prints. Each imports only what it needs, so that it starts fast."""

from argparse import Namespace
from collections.abc import Collection

from tbsr.errors import TbsrError

SYNTHETIC = "The demo's speech is synthetic: these figures say nothing about real speech."


def run(arguments: Namespace) -> None:
    from tbsr.config import load_settings
    from tbsr.pipeline.experiment import Experiment
    from tbsr.pipeline.plan import STAGES, find_stage
    from tbsr.pipeline.runner import Run
    from tbsr.pipeline.task import read_task

    settings = load_settings(arguments.config, arguments.set)
    first = None if arguments.stage is None else find_stage(arguments.stage)
    last = find_stage(arguments.stop_stage)
    files = arguments.train, arguments.dev, arguments.test, arguments.lexicon, arguments.lm
    task = read_task(*files, arguments.rescore_lm, settings.align.held_out, arguments.allow_pipes)
    if task.rescore_lm:
        from tbsr.decode.rescoring import import_kenlm

        import_kenlm()  # rather now than after training
    experiment, donors = Experiment(arguments.exp), [*map(Experiment, arguments.donors)]
    request = Run(task, settings, experiment, first, last, donors)
    if arguments.dry_run:
        print(*request.plan(), sep="\n")
        return
    request.execute(arguments.command_line, arguments.nj)
    if last == STAGES[-1]:
        sets = experiment.results()["sets"]
        for name, result in sets.items():
            print(result["line"], name)
        _check_read([problem for own in sets.values() for problem in own["unreadable"].values()])


def demo(arguments: Namespace) -> None:
    from tbsr.corpus import wsj
    from tbsr.corpus.demo import unpack

    discs, data = arguments.exp / "demo_discs", arguments.exp / "data"
    print(SYNTHETIC, flush=True)
    unpack(discs)
    wsj.prepare(discs, data, bigram=arguments.bigram, spk2gender=arguments.spk2gender)
    sets = {"train": data / "train", "dev": data / "dev", "test": [data / "test"]}
    run(Namespace(**vars(arguments), **sets, lexicon=data / "lexicon.txt", lm=data / "lm.arpa"))


def transcribe(arguments: Namespace) -> None:
    from tbsr.corpus.datadir import utterances_of
    from tbsr.parallel import local_workers
    from tbsr.recognizer import Recognizer

    if arguments.nbest and arguments.format not in ("text", "json"):
        raise TbsrError(f"{arguments.format} cannot hold N-best lists; use --format text or json")
    recognizer = Recognizer.load(arguments.model, arguments.rescore_lm)
    utterances = utterances_of(arguments.inputs, arguments.allow_pipes)
    problems = []
    with local_workers(arguments.nj) as workers:
        for transcript in recognizer.transcribe_all(utterances, workers):
            if transcript.problem:
                problems.append(transcript.problem)
            else:
                print(transcript.format(arguments.format, arguments.nbest), end="", flush=True)
    _check_read(problems)


def score(arguments: Namespace) -> None:
    from tbsr.corpus.datadir import read_transcripts
    from tbsr.scoring import wer

    print(wer.score(read_transcripts(arguments.ref), read_transcripts(arguments.hyp)))


def prepare(arguments: Namespace) -> None:
    folders = arguments.corpus, arguments.out
    if arguments.name == "wsj":
        from tbsr.corpus import wsj

        wsj.prepare(*folders, bigram=arguments.bigram, spk2gender=arguments.spk2gender)
    elif arguments.name == "an4":
        from tbsr.corpus import an4

        an4.prepare(*folders)
    else:
        from tbsr.corpus import librispeech

        subsets = arguments.train_subset, arguments.dev_subset, arguments.test_subset
        librispeech.prepare(*folders, *subsets)


def _check_read(problems: Collection[str]) -> None:
    if problems:
        summary = f"found no words in {len(problems)} utterance(s) whose audio cannot be read:"
        raise TbsrError("\n  ".join([summary, *problems]))
