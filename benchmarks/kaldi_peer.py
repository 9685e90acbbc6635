"""Kaldi's side of against_kaldi.py: its GMM systems up to SAT, by the scripts of egs/wsj/s5."""

import re
import shlex
import shutil
import sys
from pathlib import Path

from targets import Usage, measure

#: The beams of the second pass and of the first. Kaldi's defaults lead.
BEAMS = ((13, 10), (11, 9), (9.5, 8), (8, 7))
#: The word that stands for OOV words. No LM has it, so it is never recognised, as in tbsr.
OOV = "<SPOKEN_NOISE>"

FEATURES = """
steps/make_mfcc.sh --nj 2 {data}
steps/compute_cmvn_stats.sh {data}
"""
TRAINING = f"""
utils/prepare_lang.sh data/dict '{OOV}' data/lang_work data/lang
utils/subset_data_dir.sh --shortest data/train {{shortest}} data/short
steps/train_mono.sh --nj 2 --boost-silence 1.25 data/short data/lang exp/mono
steps/align_si.sh --nj 2 --boost-silence 1.25 data/train data/lang exp/mono exp/mono_ali
steps/train_deltas.sh --boost-silence 1.25 2000 10000 data/train data/lang exp/mono_ali exp/deltas
steps/align_si.sh --nj 2 --use-graphs true data/train data/lang exp/deltas exp/deltas_ali
steps/train_lda_mllt.sh --splice-opts '--left-context=3 --right-context=3' \
    2500 15000 data/train data/lang exp/deltas_ali exp/lda
steps/align_si.sh --nj 2 --use-graphs true data/train data/lang exp/lda exp/lda_ali
steps/train_sat.sh 2500 15000 data/train data/lang exp/lda_ali exp/sat
"""
GRAPH = """
utils/format_lm.sh data/lang {lm} data/dict/lexicon.txt data/lang_test
utils/mkgraph.sh data/lang_test exp/sat exp/sat/graph
"""


def train(programs: Path, recipe: Path, task: Path, work: Path) -> Usage:
    """From the audio to the SAT model. Its decoding graph is built too, but not timed."""
    _lay_out(programs, recipe, work)
    _write_dictionary(task / "lexicon.txt", work / "data/dict")
    _copy_data(task / "train", work, "data/train")
    shortest = min(1000, len((task / "train/text").read_bytes().splitlines()))
    usage = _shell(work, FEATURES.format(data="data/train") + TRAINING.format(shortest=shortest))
    _shell(work, f"gzip -1 < {shlex.quote(str(task / 'lm.arpa'))} > data/lm.arpa.gz")
    _shell(work, GRAPH.format(lm="data/lm.arpa.gz"))
    return usage


def decode(task: Path, work: Path, beam: float, first_beam: float) -> tuple[Usage, float]:
    """From the audio of dev to lattices, and then the WER at the weights that are best on it."""
    data, out = f"data/dev_{beam}", f"exp/sat/decode_dev_{beam}"
    _copy_data(task / "dev", work, data)
    decoding = (
        f"steps/decode_fmllr.sh --nj 2 --beam {beam} --first-beam {first_beam}"
        f" --skip-scoring true exp/sat/graph {data} {out}"
    )
    usage = _shell(work, FEATURES.format(data=data) + decoding)
    _shell(work, f"steps/score_kaldi.sh --max-lmwt 20 --stats false {data} exp/sat/graph {out}")
    scores = "".join(file.read_text() for file in (work / out).glob("wer_*"))
    return usage, min(map(float, re.findall(r"%WER (\S+)", scores)))


def _lay_out(programs: Path, recipe: Path, work: Path) -> None:
    """Make the folder that Kaldi's scripts expect to be run in."""
    if work.exists():
        sys.exit(f"{work} exists; delete it, so that all of training is timed")
    (work / "conf").mkdir(parents=True)
    for name in ("steps", "utils"):
        (work / name).symlink_to(recipe / name)
    (work / "conf/mfcc.conf").write_text("--use-energy=false\n")
    folders = shlex.quote(f"{work / 'utils'}:{programs}:{Path(sys.executable).parent}")
    (work / "path.sh").write_text(
        f'export PATH={folders}:"$PATH" LC_ALL=C OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1\n'
    )


def _write_dictionary(lexicon: Path, folder: Path) -> None:
    lines = lexicon.read_text(encoding="utf-8").splitlines()
    entries = {tuple(line.split()) for line in lines if line.strip()} | {(OOV, "SPN")}
    silences = ["SIL", "SPN"]
    files = {
        "lexicon.txt": sorted(" ".join(entry) for entry in entries),
        "nonsilence_phones.txt": sorted({p for entry in entries for p in entry[1:]} - {*silences}),
        "silence_phones.txt": silences,
        "optional_silence.txt": silences[:1],
        "extra_questions.txt": [" ".join(silences)],
    }
    folder.mkdir(parents=True)
    for name, rows in files.items():
        (folder / name).write_text("".join(f"{row}\n" for row in rows), encoding="utf-8")


def _copy_data(source: Path, work: Path, name: str) -> None:
    shutil.copytree(source, work / name)
    _shell(work, f"utils/fix_data_dir.sh {name}")


def _shell(work: Path, commands: str) -> Usage:
    return measure("bash", "-ec", f"cd {shlex.quote(str(work))}\n. ./path.sh\n{commands}")
