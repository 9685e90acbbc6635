"""The curves as CSV, and the summary."""

from dataclasses import asdict

from tbsr.analysis.eset.curves import Curves, Point
from tbsr.analysis.eset.settings import EsetSettings
from tbsr.analysis.eset.tokens import Data

MOST_WORDS_SHOWN = 12


def run_name(penalty: float) -> str:
    return f"MCE, penalty {penalty:g}" if penalty else "MCE, no penalty"


def format_csv(curves: Curves) -> str:
    """A row for each penalty and pass. Pass 0 is the maximum-likelihood start."""
    rows = [["penalty", "pass", *Point._fields]] + [
        [f"{value:.8g}" for value in (penalty, number, *point)]
        for penalty, curve in curves.items()
        for number, point in enumerate(curve)
    ]
    return "".join(",".join(row) + "\n" for row in rows)


def format_summary(data: Data, settings: EsetSettings, curves: Curves) -> str:
    more = ["..."] * (len(data.words) > MOST_WORDS_SHOWN)
    lines = [f"{len(data.words)} words: {' '.join(data.words[:MOST_WORDS_SHOWN] + more)}"]
    for name, tokens in (("train", data.train), ("test", data.test)):
        lines.append(
            f"{name}: {len(tokens.labels)} tokens by {tokens.speakers} speaker(s), "
            f"{tokens.stretched} stretched to {settings.states} frames"
        )
    if data.left_out:
        lines.append(f"left out: {len(data.left_out)} token(s)")
    options = (f"--{key.replace('_', '-')} {value:.10g}" for key, value in asdict(settings).items())
    lines += [" ".join(options), "", *_table(data, curves), ""]
    if data.overlap:
        share = f"{data.overlap} of the {len(data.test.labels)} test tokens"
        lines.append(f"Overlap: {share} are training tokens too, which flatters the test rate.")
    lines += [_drift(penalty, curve) for penalty, curve in curves.items()]
    lines.append(f"One test token is {100 / len(data.test.labels):.2f} points of the test rate.")
    return "\n".join(lines) + "\n"


def _table(data: Data, curves: Curves) -> list[str]:
    """The start, and the end of each run. No pass is picked for its test rate."""
    points = {"maximum likelihood": curves[0.0][0]}
    points |= {run_name(penalty): curve[-1] for penalty, curve in curves.items()}
    rows = [["", "train", "test", "smoothed", "Euclidean", "KL"]] + [
        [
            name,
            f"{point.train_correct}/{len(data.train.labels)} {point.train_rate:6.2f}%",
            f"{point.test_correct}/{len(data.test.labels)} {point.test_rate:6.2f}%",
            f"{point.smoothed_rate:.2f}%",
            f"{point.euclidean:.6g}",
            f"{point.kl:.6g}",
        ]
        for name, point in points.items()
    ]
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    return ["   ".join([name.ljust(first), *map(str.rjust, rest, widths)]) for name, *rest in rows]


def _drift(penalty: float, curve: list[Point]) -> str:
    """What changed once the training rate had nothing more to gain."""
    counts = [point.train_correct for point in curve]
    peak = counts.index(max(counts))
    then, last = curve[peak], curve[-1]
    start = f"{run_name(penalty)}: the training rate first peaks at pass {peak}"
    if peak == len(curve) - 1:
        return f"{start}, the last; give more --passes to see what follows."
    return (
        f"{start}. From there to pass {len(curve) - 1}:\n"
        f"  train {last.train_correct - then.train_correct:+d} and "
        f"test {last.test_correct - then.test_correct:+d} tokens, "
        f"smoothed rate {last.smoothed_rate - then.smoothed_rate:+.2f} points, "
        f"Euclidean {_growth(then.euclidean, last.euclidean)}, KL {_growth(then.kl, last.kl)}"
    )


def _growth(before: float, after: float) -> str:
    return f"{after / before - 1:+.1%}" if before else f"0 to {after:.6g}"
