"""Draw what little_data.py and encoder_output.py measured.

python benchmarks/little_data_plot.py WORK FIGURE.png
"""

import json
import sys
from pathlib import Path

from tbsr.pages.plots import panels

SYSTEMS = {"cepstra": "tbsr on cepstra", "encoder": "tbsr on the encoder's frames"}
OWN = {
    "greedy": ("the encoder's own output", ":"),
    "searched": ("the same, with the lexicon and language model", "--"),
}


def main(work: Path, path: Path) -> None:
    results = json.loads((work / "little_data.json").read_text())
    figure, (axes,) = panels()
    figure.set_size_inches(6.4, 4)
    for system, label in SYSTEMS.items():
        minutes, rates = zip(
            *sorted((float(k), v) for k, v in results[system].items()), strict=True
        )
        axes.plot(minutes, rates, "o-", label=label)
    for way, rate in results.get("own output", {}).items():
        axes.axhline(rate, color="black", label=OWN[way][0], linestyle=OWN[way][1], linewidth=1)
    axes.set(
        xscale="log", xlabel="minutes of training speech", ylabel="test WER, %", ylim=(0, None)
    )
    axes.set_xticks(minutes, [f"{own:g}" for own in minutes])
    axes.minorticks_off()
    axes.legend()
    figure.savefig(path)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
