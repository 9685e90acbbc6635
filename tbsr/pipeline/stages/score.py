"""Stage 9: word error rates, their details, and the experiment's results."""

import logging
import shutil
from dataclasses import asdict
from typing import Any

from tbsr.corpus.datadir import read_transcripts
from tbsr.features.frames import FRAMES_PER_SECOND
from tbsr.files import write_json
from tbsr.pipeline.job import Job
from tbsr.pipeline.plan import STAGES
from tbsr.pipeline.stages import features, search
from tbsr.scoring.bootstrap import interval
from tbsr.scoring.details import write_details
from tbsr.scoring.wer import Counts, count_utterances

log = logging.getLogger(__name__)


def run(job: Job) -> None:
    results = {
        "sets": {name: _score(job, name) for name in job.task.evaluated},
        "tuned_on": job.task.tuning_name,
        "weights": search.load_weights(job)._asdict(),
        "seconds": {stage.name: job.experiment.record(stage)["seconds"] for stage in STAGES[:-1]},
    }
    write_json(job.out / "results.json", results)


def _score(job: Job, name: str) -> dict[str, Any]:
    utterances, folder = job.task.evaluated[name], job.out / "details" / name
    references = {u.id: u.words or () for u in utterances}
    hypotheses = read_transcripts(search.hypotheses_file(job, name))
    each = list(count_utterances(references, hypotheses).values())
    total = sum(each, Counts())
    folder.mkdir(parents=True)
    write_details(folder, references, hypotheses, {u.id: u.speaker for u in utterances})
    shutil.copyfile(search.hypotheses_file(job, name), folder / "hyp.txt")
    (folder / "wer").write_text(f"{total}\n", encoding="utf-8")
    log.debug("%s %s", total, name)
    return {
        "line": str(total),
        "wer": round(total.wer, 2),
        "interval": [round(bound, 2) for bound in interval(each)],
        **asdict(total),
        "utterances": len(utterances),
        "speech_seconds": sum(map(len, features.load_evaluated(job, name))) / FRAMES_PER_SECOND,
        "unreadable": features.load_unreadable(job, name),
    }
