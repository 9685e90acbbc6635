"""Lay a LibriSpeech task out as WSJ0 discs, so that the WSJ recipe can run on real speech.

    python benchmarks/librispeech_as_wsj.py CORPUS OUT
    ./recipes/wsj/run.sh --corpus OUT

CORPUS is a folder that the LibriSpeech recipe accepts, with a trigram in lm.arpa.gz. The discs
take 115 MB an hour of speech.
"""

import argparse
import gzip
import sys
from dataclasses import replace
from pathlib import Path

from tbsr.corpus.prepare import librispeech
from tbsr.corpus.prepare.wsj_discs import TRIGRAM
from tbsr.corpus.prepare.wsj_tree import write_tree
from tbsr.corpus.utterance import Utterance
from tbsr.errors import FileError, TbsrError


def in_dot_style(utterance: Utterance) -> Utterance:
    """WSJ0's transcripts are in mixed case, and quote their apostrophes."""
    text = " ".join(utterance.words or ()).capitalize().replace("'", "\\'")
    return replace(utterance, words=tuple(text.split()))


def convert(corpus: Path, out: Path) -> None:
    """Write the corpus's three sets and its language model as discs."""
    sets = librispeech.read_sets(corpus, {})
    model = corpus / "lm.arpa.gz"
    if not model.is_file():
        raise FileError(model, None, "there is no such file; put a gzipped trigram here")
    styled = {name: list(map(in_dot_style, utterances)) for name, utterances in sets.items()}
    write_tree(out, styled, {TRIGRAM: gzip.decompress(model.read_bytes())})


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("corpus", type=Path, metavar="CORPUS")
    parser.add_argument("out", type=Path, metavar="OUT")
    arguments = parser.parse_args()
    try:
        convert(arguments.corpus, arguments.out)
    except TbsrError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
