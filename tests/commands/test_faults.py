"""Real processes, which are killed, stopped or out of disk at chosen moments."""

import os
import re
import shutil
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from tbsr.model.manifest import Model, ReplacedError, write_manifest
from tbsr.runtime.files import file_digest, file_stats
from tbsr.runtime.outputs import Ledger

#: The command, with a fault at the first of Python's audit events that matches a pattern.
FAULTY = """
import os, re, resource, signal, sys
from tbsr.cli.main import main

fault, moments = sys.argv.pop(1), [re.compile(sys.argv.pop(1))]

def strike(event, details):
    if event.startswith(("open", "os.", "import")) and moments:
        if moments[0].search(f"{event} {details[:2]}"):
            moments.clear()
            if fault == "full":
                resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))
            else:
                os.killpg(0, signal.Signals[fault])

signal.signal(signal.SIGINT, signal.default_int_handler)
sys.addaudithook(strike)
sys.exit(main())
"""
#: The exit status and the last message after each fault.
ENDINGS = {
    "SIGKILL": (-9, ""),
    "SIGINT": (130, "tbsr: error: interrupted"),
    "SIGTERM": (143, "tbsr: error: interrupted"),
    "full": (1, "File too large"),
}
#: The faults that befall one experiment in turn, and what each run has to log before its own.
MISHAPS = [
    ("SIGINT", "import .*numpy", ""),
    ("SIGTERM", "open .*dev/mfcc", "stage 0 (prepare): run"),
    ("SIGKILL", r"rename .*flat start\.5", "stage 1 (features): run"),
    ("full", r"rename .*alignment\.1", "resuming flat start after iteration 4"),
    ("SIGKILL", r"rename .*\.journal'", "resuming alignment after iteration 1"),
    ("SIGINT", r"rename .*alignment\.3", "stage 3 (project): run"),
    ("SIGTERM", r"rename .*MCE of the HMM\.3", "resuming alignment after iteration 2"),
    ("full", "open .*new/templates", "resuming MCE of the HMM after iteration 2"),
    ("SIGKILL", r"rename .*MCE, part 1\.2", "stage 4 (segment): run"),
    ("SIGINT", r"open .*new/test/1\.npz", "resuming MCE, part 1 after iteration 1"),
    ("SIGKILL", "link .*8-search/model/index", "stage 6 (select): run"),
    ("full", r"open .*\.flac", "stage 9 (score): run"),
]


def python(*arguments, **options):
    """In a process group of its own. It writes no bytecode, which a full disk would cut short."""
    command, pipe = [sys.executable, "-B", *map(str, arguments)], subprocess.PIPE
    options = {"stdout": pipe, "stderr": pipe, "text": True, "start_new_session": True, **options}
    return subprocess.Popen(command, **options)


def outcome(process):
    try:
        output, messages = process.communicate(timeout=300)
    finally:
        process.kill()
    assert "Traceback" not in messages and "Exception" not in messages, messages
    return process.returncode, output, messages


def suffer(fault, moment, *arguments):
    status, _, messages = outcome(python("-c", FAULTY, fault, moment, *arguments))
    assert status == ENDINGS[fault][0], (moment, messages)
    assert ENDINGS[fault][1] in messages.splitlines()[-1], (moment, messages)
    return messages


@contextmanager
def watching(folder):
    """Open a model again and again, and gather its weights. Any damage is raised at the end."""
    seen, done = set(), threading.Event()

    def watch():
        while not done.wait(0.1):
            try:
                seen.add(Model(folder).weights)
            except ReplacedError:
                seen.add(Model(folder).weights)

    with ThreadPoolExecutor(1) as thread:
        watcher = thread.submit(watch)
        try:
            yield seen
        finally:
            done.set()
        watcher.result()


@pytest.mark.slow
def test_a_much_disturbed_run_on_one_thread_ends_like_an_undisturbed_one(
    trained, run, run_arguments, contents, tmp_path
):
    shutil.copy(trained / ".tbsr-experiment", tmp_path)
    model = shutil.copytree(trained / "model", tmp_path / "model")
    new = Model(model)
    (model / "model.json").unlink()
    write_manifest(model, new.settings, old := new.weights._replace(lm_weight=99.0))
    Ledger(tmp_path, "run").record(
        {f"model/{n}": file_digest(model / n) for n in file_stats(model)}
    )

    with watching(model) as seen:
        for fault, moment, logged in MISHAPS:
            assert logged in suffer(fault, moment, *run_arguments(tmp_path, "--nj=1"))
        done = run(tmp_path, "--nj=1")

    assert seen == {old, new.weights}
    assert (done.returncode, re.findall(r"stage (\d).*: run", done.stderr)) == (0, ["9"])
    for part in ("model", "details"):
        assert contents(tmp_path / part) == contents(trained / part)
    assert [path.name for path in tmp_path.glob("stages/.*")] == [".lock"]
    assert (tmp_path / "log/3-project.log").read_text().count("(project): run") == 3


@pytest.mark.slow
def test_an_experiment_is_in_use_until_its_run_dies(corpus, tbsr, run, recipe, contents, tmp_path):
    demo = "demo", "--exp", tmp_path, "--stop-stage=prepare"
    first = python("-c", FAULTY, "SIGSTOP", r"rename .*03\.wv1", *demo)
    try:
        assert os.WIFSTOPPED(os.waitpid(first.pid, os.WUNTRACED)[1])
        before = contents(tmp_path)
        discs = "--corpus", corpus / "discs", "--exp", tmp_path
        for second in (run(tmp_path), tbsr(*demo, "--bigram"), recipe("wsj/run.sh", *discs)):
            assert second.returncode == 1
            assert re.fullmatch("tbsr: error: .* another run is using .*\n", second.stderr)
        assert contents(tmp_path) == before
    finally:
        first.kill()
        first.communicate()
    assert tbsr(*demo).returncode == 0
    assert contents(tmp_path / "demo_discs") == contents(corpus / "discs")


def test_a_run_has_its_experiment_while_it_reads_its_inputs(trained, run, run_arguments, tmp_path):
    exp = shutil.copytree(trained, tmp_path / "exp")
    first = python("-c", FAULTY, "SIGSTOP", r"open .*wav\.scp", *run_arguments(exp))
    try:
        assert os.WIFSTOPPED(os.waitpid(first.pid, os.WUNTRACED)[1])
        assert "another run is using" in run(exp).stderr
    finally:
        first.send_signal(signal.SIGCONT)
    assert outcome(first)[0] == 0


@pytest.mark.slow
def test_an_interrupted_enrolment_leaves_nothing(trained, corpus, tmp_path):
    enroll = "enroll", trained / "model", corpus / "small/dev", "--out", tmp_path / "new"
    suffer("SIGTERM", "open .*/new/model.json', 'w'", *enroll)
    assert not [*tmp_path.iterdir()]


@pytest.mark.parametrize(
    "work",
    [
        "with ThreadPoolExecutor() as pool: pool.submit(lambda: (stop(), time.sleep(999)))",
        "ctypes.CFUNCTYPE(None)(stop)(); print('went on')",
        "try: stop()\n except KeyboardInterrupt: raise ImportError",
    ],
    ids=["waiting for a thread", "in a callback", "in an import"],
)
def test_nothing_holds_up_or_swallows_an_interruption(work):
    script = f"""
import ctypes, signal, time
from concurrent.futures import ThreadPoolExecutor
from tbsr.cli.stopping import stop_on_signals
def stop(): signal.raise_signal(signal.SIGTERM)
with stop_on_signals():
 {work}
"""
    assert outcome(python("-c", script)) == (143, "", "tbsr: error: interrupted\n")


def test_output_to_a_full_disk_gets_one_message(tmp_path):
    (text := tmp_path / "text").write_text("u a\n")
    buffered = {**os.environ, "PYTHONUNBUFFERED": ""}
    with (tmp_path / "out").open("w") as out:
        score = python("-c", FAULTY, "full", "text'", "score", text, text, stdout=out, env=buffered)
    status, _, messages = outcome(score)
    assert (status, messages) == (1, "tbsr: error: File too large; mend that, and run this again\n")


def test_an_array_is_not_cut_short_in_silence(tmp_path):
    script = """
import collections, pathlib, resource, sys
from tbsr.runtime import arrays
resource.setrlimit(resource.RLIMIT_FSIZE, (200, 200))
try: arrays.save(pathlib.Path(sys.argv[1]), collections.namedtuple("One", "a")([0.0] * 99))
except OSError as error: print(error.strerror)
"""
    assert outcome(python("-c", script, tmp_path / "one"))[1] == "File too large\n"


def run_kernel(folder, answer, most_bytes=-1, **variables):
    """What a kernel returns, and whether it came from the cache."""
    (folder / "script.py").write_text(f"""
import resource, sys
from tbsr.runtime.arrays import kernel
@kernel
def answer(): return {answer}
resource.setrlimit(resource.RLIMIT_FSIZE, (int(sys.argv[1]), -1))
print(answer(), len(answer.stats.cache_hits))
""")
    variables = {**os.environ, "NUMBA_CACHE_DIR": "", **variables}
    return outcome(python(folder / "script.py", most_bytes, env=variables))[1].split()


def test_a_full_disk_neither_stops_a_kernel_nor_revives_its_old_code(tmp_path):
    assert run_kernel(tmp_path, 1) == ["1", "0"]
    assert run_kernel(tmp_path, 2, most_bytes=3000) == ["2", "0"]  # room for the index alone
    assert run_kernel(tmp_path, 2) == ["2", "0"]
    assert run_kernel(tmp_path, 2) == ["2", "1"]


def test_each_signature_has_a_folder_so_that_processes_cannot_mix_them_up(tmp_path):
    (tmp_path / "script.py").write_text("""
from tbsr.runtime.arrays import kernel
@kernel
def double(x): return 2 * x
print(double(1), double(1.25), len(double.stats.cache_hits))
""")
    variables = {**os.environ, "NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    runs = [outcome(python(tmp_path / "script.py", env=variables))[1] for _ in range(2)]
    assert runs == ["2 2.5 0\n", "2 2.5 2\n"]
    assert [len(list(path.rglob("*.nbc"))) for path in (tmp_path / "cache").iterdir()] == [1, 1]


def test_a_read_only_installation_keeps_kernels_in_the_home(tmp_path):
    (tmp_path / "__pycache__").touch()
    places = {"HOME": str(tmp_path / "home"), "XDG_CACHE_HOME": str(tmp_path / "home")}
    assert [run_kernel(tmp_path, 1, **places) for _ in range(2)] == [["1", "0"], ["1", "1"]]


def test_a_kernel_runs_with_nowhere_to_keep_it(tmp_path):
    (blocked := tmp_path / "__pycache__").touch()
    places = {"HOME": str(blocked), "XDG_CACHE_HOME": str(blocked), "TMPDIR": str(tmp_path)}
    assert run_kernel(tmp_path, 1, **places) == ["1", "0"]
    assert {path.name for path in tmp_path.iterdir()} == {"__pycache__", "script.py"}
