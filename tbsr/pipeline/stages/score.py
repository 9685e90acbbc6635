"""Stage 9: error rates, their details, the experiment's results and its report."""

import logging
import shutil
from collections import Counter
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

from tbsr.corpus.layouts.kaldi import read_transcripts
from tbsr.corpus.table import format_table
from tbsr.frontend.frames import FRAMES_PER_SECOND
from tbsr.pipeline.job import Job
from tbsr.pipeline.layout import DETAILS, RECORD, RESULTS
from tbsr.pipeline.overlap import overlap_of
from tbsr.pipeline.reporting import write_report
from tbsr.pipeline.stages import features, search
from tbsr.report.scored import Scored, write_labels
from tbsr.runtime.files import read_json, write_json
from tbsr.scoring.bootstrap import interval
from tbsr.scoring.details import character_tokens, write_details
from tbsr.scoring.wer import Counts, Transcripts, count_utterances, percent, spell_out

log = logging.getLogger(__name__)


def run(job: Job) -> None:
    earlier = (stage for stage in job.folders if stage != job.stage)
    records = {stage: read_json(job.folder(stage) / RECORD) for stage in earlier}
    results = {
        "sets": {name: _score(job, name) for name in job.task.evaluated},
        "tuned_on": job.task.tuning_name,
        "too_little_speech": features.too_little_speech(job.folder("features"), job.settings),
        "weights": search.load_weights(job)._asdict(),
        "seconds": {stage: record["seconds"] for stage, record in records.items()},
        "fingerprint": records["search"]["fingerprint"],
    }
    write_json(job.out / RESULTS, results)
    write_report(job, results)


def _score(job: Job, name: str) -> dict[str, Any]:
    utterances, folder = features.load_scored(job, name), job.out / DETAILS / name
    source = search.set_folder(job, name)
    references = {u.id: u.words or () for u in utterances}
    spoken = job.task.lexicon_setup.orthography.spoken
    found = read_transcripts(source / "hyp.txt")
    hypotheses = {key: spoken(words) for key, words in found.items()}
    each = list(count_utterances(references, hypotheses).values())
    total = sum(each, Counts())
    folder.mkdir(parents=True)
    speakers = {u.id: u.speaker for u in utterances}
    genders = {u.speaker: u.gender for u in utterances if u.gender}
    write_details(folder, references, hypotheses, speakers)
    write_labels(folder, Scored(references, hypotheses, speakers, genders))
    for file in search.OUTPUTS:
        shutil.copyfile(source / file, folder / file)
    diagnosis = read_json(source / search.DIAGNOSIS)
    causes = {key: entry["cause"] for key, entry in diagnosis.items() if entry["cause"]}
    (folder / "causes").write_bytes(format_table(causes))
    (folder / "wer").write_text(f"{total}\n", encoding="utf-8")
    log.debug("%s %s", total, name)
    return {
        "line": str(total),
        "wer": round(total.wer, 2),
        "interval": [round(bound, 2) for bound in interval(each)],
        **asdict(total),
        **(_characters(folder, references, hypotheses, speakers) if job.task.is_spelt else {}),
        "utterances": len(utterances),
        "overlap": overlap_of(job, name),
        **_summary(list(diagnosis.values())),
        "speech_seconds": sum(map(len, features.load_evaluated(job, name))) / FRAMES_PER_SECOND,
        "unreadable": features.load_unreadable(job, name),
    }


def _characters(
    folder: Path, references: Transcripts, hypotheses: Transcripts, speakers: Mapping[str, str]
) -> dict[str, Any]:
    """The same by characters."""
    refs, hyps = spell_out(references), spell_out(hypotheses)
    each = list(count_utterances(refs, hyps).values())
    total = sum(each, Counts())
    write_details(folder / "cer_details", character_tokens(refs), character_tokens(hyps), speakers)
    (folder / "cer").write_text(f"{total.line('CER')}\n", encoding="utf-8")
    return {
        "cer_line": total.line("CER"),
        "cer": round(total.wer, 2),
        "cer_interval": [round(bound, 2) for bound in interval(each)],
    }


def _summary(diagnoses: list[dict[str, Any]]) -> dict[str, Any]:
    """Rates in percent: of the reference's phones, and of the utterances."""
    causes = Counter(diagnosis["cause"] for diagnosis in diagnoses if diagnosis["cause"])
    errors, phones = (
        sum(diagnosis[key] for diagnosis in diagnoses) for key in ("errors", "phones")
    )
    return {
        "graph_oracle_error": round(percent(errors, phones), 2) if phones else None,
        "search_error_rate": round(percent(causes["search"], len(diagnoses)), 2),
        "causes": dict(causes.most_common()),
    }
