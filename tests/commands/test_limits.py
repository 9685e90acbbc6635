"""Past each limit comes a quick, clear refusal, from a process with little memory and time."""

import gzip
import os
import resource
from itertools import product

import ncompress
import numpy as np
import pytest
import soundfile
from forked import tbsr

from tbsr import limits

MEGABYTE = 10**6
CAPS = (resource.RLIMIT_DATA, 1500 * MEGABYTE), (resource.RLIMIT_CPU, 30)


def arpa(*counts, rows="-1 a\n"):
    announced = "".join(f"ngram {n}={count}\n" for n, count in enumerate(counts, start=1))
    return f"\\data\\\n{announced}\\1-grams:\n{rows}\\end\\\n".encode()


def bomb(line, megabytes):
    """Gzip members may be joined, so one is packed and then repeated."""
    return gzip.compress(line * (MEGABYTE // len(line))) * (megabytes + 1)


def holding(make):
    return lambda path: path.write_bytes(make())


def sparse(size):
    return lambda path: os.truncate(path, size + 1)


def long_audio(path):
    soundfile.write(path, np.zeros(4000 * (limits.UTTERANCE_SECONDS + 1), np.int16), 4000)


def long_segment(path):
    long_audio(path.with_name("a.wav"))
    path.write_text(f"a a 0 {limits.UTTERANCE_SECONDS + 1}\nb b 0 1\n")
    path.with_name("wav.scp").write_text("a data/a.wav\nb data/b.wav\n")
    path.with_name("text").write_text("a a\nb a\n")


#: The file that is too much, what writes it, and a part of the refusal.
CASES = {
    "gzip bomb": ("lm", holding(lambda: bomb(b"\n", 5000)), "limit of 50,000,000 n-grams"),
    "compress bomb": (
        "lm",
        holding(lambda: ncompress.compress(b"\n" * (limits.NGRAMS + 2 * MEGABYTE))),
        "limit of 50,000,000 n-grams",
    ),
    "large model": ("lm", sparse(limits.ARPA_BYTES), "limit of 2 GB"),
    "endless model line": ("lm", holding(lambda: bomb(b"a", 5000)), "a line is over 1 MB"),
    "announced n-grams": ("lm", holding(lambda: arpa(1, 10**12)), "limit of 50,000,000 n-grams"),
    "announced words": ("lm", holding(lambda: arpa(10**7)), "limit of 1,000,000 words"),
    "order": ("lm", holding(lambda: arpa(*[1] * 11)), "limit of 10 orders"),
    "large lexicon": ("lexicon", sparse(limits.TEXT_BYTES), "limit of 300 MB"),
    "lexicon lines": ("lexicon", holding(lambda: b"a A\n" * 2 * MEGABYTE), "1,000,000 lines"),
    "endless lexicon line": ("lexicon", holding(lambda: b"a " * 6 * MEGABYTE), "limit of 10 MB"),
    "phones": ("lexicon", holding(lambda: b"a" * MEGABYTE + b" A" * 201), "limit of 200 phones"),
    "id": ("data/wav.scp", holding(lambda: b"a" * MEGABYTE), "limit of 1000 characters"),
    "large transcript": ("data/a.txt", sparse(limits.LINE_BYTES), "limit of 10 MB"),
    "words said": ("data/a.txt", holding(lambda: b"a " * 3001), "5 minutes and 3000 words"),
    "long recording": ("data/a.wav", long_audio, "5 minutes and 3000 words"),
    "long segment": ("data/segments", long_segment, "5 minutes and 3000 words"),
}


@pytest.fixture
def refusal(tmp_path):
    """What a command prints in a folder of sound files, once a test has spoilt one."""
    (tmp_path / "data").mkdir()
    for name in "ab":
        soundfile.write(tmp_path / f"data/{name}.wav", np.sin(np.arange(4000)), 4000)
        (tmp_path / f"data/{name}.txt").write_text("a")
    (tmp_path / "lexicon").write_text("a A\n")
    (tmp_path / "lm").write_bytes(arpa(1))

    def call(*arguments):
        done = tbsr(*arguments, "--nj=1", cwd=tmp_path, caps=CAPS, timeout=120)
        said = done.stdout + done.stderr
        assert (done.returncode, len(said) < 2000) == (1, True), said[:2000]
        return said

    return call


@pytest.mark.parametrize("case", CASES)
def test_run_and_validate_refuse(refusal, tmp_path, case):
    name, write, message = CASES[case]
    write(tmp_path / name)
    for command in (["run", "--exp=exp", "--train"], ["validate"]):
        assert message in refusal(*command, "data", "--lexicon=lexicon", "--lm=lm")
    (tmp_path / name).unlink()


@pytest.mark.slow
def test_a_bomb_of_few_lines_is_refused_by_its_size(refusal, tmp_path):
    (tmp_path / "lm").write_bytes(bomb(b" " * 9999 + b"\n", 5000))
    assert "limit of 2 GB" in refusal("validate", "data", "--lm=lm")


@pytest.mark.slow
def test_more_words_than_a_model_announces_are_refused(refusal, tmp_path):
    (tmp_path / "lm").write_bytes(arpa(1, rows="-1 a\n" * (limits.VOCABULARY + 1)))
    assert "limit of 1,000,000 words" in refusal("validate", "data", "--lm=lm")


@pytest.mark.slow
def test_more_text_with_too_many_words_is_refused(refusal, tmp_path):
    (tmp_path / "more").write_text("\n".join(map("".join, product("abcdefghijk", repeat=6))))
    assert "1,000,000 distinct" in refusal("run", "--train=data", "--exp=exp", "--lm-text=more")
