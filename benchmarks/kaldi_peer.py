"""Kaldi's side of against_kaldi.py: train its GMM ladder, then decode dev at several beams."""

import csv
import os
import re
import shlex
from pathlib import Path
from typing import NamedTuple

from targets import Usage, measure

SIZES = {"LEAVES": "2500", "GAUSS": "15000", "BEAM": "13"}
TRAINING_STEPS = ("features_train", "lang", "train_", "align_")
#: The beams of the second pass and of the first. Kaldi's defaults lead.
BEAMS = ((13, 10), (11, 9), (9.5, 8), (8, 7))


class Peer(NamedTuple):
    script: Path  # see docs/performance.md
    programs: Path
    recipe: Path  # egs/wsj/s5


def train(peer: Peer, task: Path, work: Path) -> Usage:
    """Building the decoding graphs is left out of the time."""
    (work / "task").mkdir(parents=True)
    for name in ("lexicon.txt", "lm.arpa"):
        (work / "task" / name).symlink_to(task / name)
    (work / "task/train").mkdir()
    for file in (task / "train").iterdir():
        (work / "task/train" / file.name).write_bytes(file.read_bytes())
    # With no set to decode, the script ends by failing to list their scores.
    script = shlex.join(map(str, ["bash", *peer, work / "task", work]))
    graph = shlex.quote(str(work / "exp/sat/graph/HCLG.fst"))
    whole = measure("bash", "-c", f"{script}; test -s {graph}", environment=os.environ | SIZES)
    with (work / "times.tsv").open() as file:
        rows = [*csv.DictReader(file, delimiter="\t")]
    steps = [row for row in rows if row["step"].startswith(TRAINING_STEPS)]
    wall, user, system = (sum(float(row[key]) for row in steps) for key in ("wall", "user", "sys"))
    return Usage(wall, user + system, whole.memory)


def decode(task: Path, work: Path, beam: float, first_beam: float) -> tuple[Usage, float]:
    """From the audio to lattices, and then the WER at the weights that are best on this set."""

    def shell(commands: str) -> Usage:
        return measure("bash", "-ec", f"cd {shlex.quote(str(work))}; . ./path.sh; {commands}")

    data, out = f"data/dev_{beam}", f"exp/sat/decode_dev_{beam}"
    shell(f"cp -rL {shlex.quote(str(task / 'dev'))} {data}; utils/fix_data_dir.sh {data}")
    usage = shell(
        f"steps/make_mfcc.sh --nj 2 {data}; steps/compute_cmvn_stats.sh {data};"
        f"steps/decode_fmllr.sh --nj 2 --beam {beam} --first-beam {first_beam}"
        f" --skip-scoring true exp/sat/graph {data} {out}"
    )
    shell(f"local/score.sh --max-lmwt 20 {data} exp/sat/graph {out}")
    best = (work / out / "scoring_kaldi/best_wer").read_text()
    return usage, float(re.findall(r"%WER (\S+)", best)[0])
