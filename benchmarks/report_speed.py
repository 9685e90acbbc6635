"""Time the report on 5,000 synthetic utterances, and on one that lasts an hour, in Chromium.

    python benchmarks/report_speed.py

It needs playwright, and chromium on PATH. The exit status is 1 if a target is missed.
"""

import random
import shutil
import sys
import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import Browser, sync_playwright
from targets import Row, measure, report

from tbsr.corpus.table import format_table
from tbsr.decode.lattices.lattice import Weights
from tbsr.pages.rendering import save_page
from tbsr.report.causes import advise
from tbsr.report.clips import Clip, clip_name
from tbsr.report.scored import Scored, Timing
from tbsr.report.scores import Diagnosis, Section, Setup, report_page
from tbsr.scoring.bootstrap import interval
from tbsr.scoring.wer import count_utterances
from tbsr.settings.sections import Settings

#: By name: the utterances, and the words of each.
SIZES = {"5,000 utterances": (5000, 20), "one hour-long utterance": (1, 10_000)}
#: What a user does, as scripts. Each is timed until the next frame has been drawn.
ACTIONS = {
    "sorting": "document.querySelector('#utterance-table th button').click()",
    "searching": """const box = document.querySelector('#utterance-table input');
        box.value = 'w1'; box.dispatchEvent(new Event('input'))""",
    "turning a page": "document.querySelector('#utterances [title=Next]:not([hidden])').click()",
    "following a confusion": "document.querySelector('#confusion-table tbody button').click()",
}
DRAWN = "new Promise(done => requestAnimationFrame(() => setTimeout(done)))"


def synthetic(utterances: int, length: int) -> Scored:
    """Words by Zipf's law, of which about one in seven comes out wrong."""
    draws, words = random.Random(0), [f"W{rank}" for rank in range(5000)]
    weights = [1 / (rank + 1) for rank in range(len(words))]
    refs = {f"u{n}": draws.choices(words, weights, k=length) for n in range(utterances)}

    def recognise(word: str) -> list[str]:
        other = draws.choice(words)
        return draws.choices([[word], [other], [], [word, other]], [86, 10, 2, 2])[0]

    hyps = {name: [new for word in said for new in recognise(word)] for name, said in refs.items()}
    return Scored(
        refs,
        hyps,
        speakers={name: f"s{n % 100}" for n, name in enumerate(refs)},
        genders={f"s{n}": "fm"[n % 2] for n in range(100)},
        timings={
            name: [Timing(n / 4, (n + 1) / 4, round(draws.random(), 3)) for n in range(len(found))]
            for name, found in hyps.items()
        },
        clips={name: Clip(clip_name(n)) for n, name in enumerate(refs)},
    )


def write_page(path: Path, scored: Scored) -> None:
    counts = count_utterances(scored.refs, scored.hyps)
    causes = {name: "model" for name, count in counts.items() if count.errors}
    diagnosis = Diagnosis(causes, {}, None, 0, tuned=False)
    section = Section("test", scored, interval(list(counts.values())), diagnosis)
    advice = advise(Settings(), Weights(26.0, 20.0, 0.5))
    setup = Setup([], {}, {"search": {"wall": 1, "cpu": 1}}, advice, [])
    save_page(path, report_page("Synthetic", [section], setup))


def seconds(action: Callable[..., object], *arguments: object) -> float:
    start = time.perf_counter()
    action(*arguments)
    return time.perf_counter() - start


def time_page(browser: Browser, folder: Path, scored: Scored) -> list[Row]:
    path, page = folder / "report.html", browser.new_page()
    rows = [("writing the page, seconds", seconds(write_page, path, scored), 10)]
    opening = seconds(page.goto, path.as_uri()) + seconds(page.evaluate, DRAWN)
    rows += [("its size, MB", path.stat().st_size / 1e6, 10), ("opening it, seconds", opening, 2)]
    for name, script in ACTIONS.items():
        timed = seconds(page.evaluate, f"() => {{ {script}; return {DRAWN} }}")
        rows.append((f"{name}, seconds", timed, 0.3))
    page.close()
    return rows


def time_plain_score(folder: Path) -> Row:
    scored = synthetic(400, 20)
    for name, table in (("ref", scored.refs), ("hyp", scored.hyps)):
        (folder / name).write_bytes(format_table({key: " ".join(table[key]) for key in table}))
    usage = measure("tbsr", "score", folder / "ref", folder / "hyp")
    return "tbsr score on 400 utterances, seconds", usage.wall, 0.3


def main() -> int:
    with TemporaryDirectory() as scratch, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        rows = [
            (f"{name}: {what}", *figures)
            for name, size in SIZES.items()
            for what, *figures in time_page(browser, Path(scratch), synthetic(*size))
        ]
        return report([*rows, time_plain_score(Path(scratch))])


if __name__ == "__main__":
    sys.exit(main())
