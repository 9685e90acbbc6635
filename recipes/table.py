"""Print a table of results: ``table.py CORPUS EXPERIMENT...``, each named as its row."""

import json
import sys
from pathlib import Path

#: WER on nov92, from Tables 3 and 4 of Matton, Van Compernolle and Cools (2009).
PUBLISHED = {
    "euclidean": 9.8,
    "mahalanobis": 9.4,
    "mce-diagonal": 9.3,
    "mce-sparse": 8.9,
    "templates-mahalanobis": 9.4,
    "templates-mce": 8.9,
    "hmm-ml": 8.41,
    "hmm-mce": 8.05,
}


def cells_of(name: str, result: dict) -> dict[str, str]:
    """By column: a set's WER and, where the phones are letters, its CER."""
    rates = {name: (result["wer"], *result["interval"])}
    if "cer" in result:
        rates[f"{name}, CER"] = (result["cer"], *result["cer_interval"])
    return {column: "{:.2f} ({:.1f} to {:.1f})".format(*rate) for column, rate in rates.items()}


def main(corpus: str, *experiments: str) -> None:
    rows: dict[str, dict[str, str]] = {}
    for folder in map(Path, experiments):
        if not (folder / "results.json").is_file():
            sys.exit(f"{folder} has no result yet; leave out --dry-run and --stop-stage")
        sets = json.loads((folder / "results.json").read_bytes())["sets"]
        rows[folder.name] = dict(cell for pair in sets.items() for cell in cells_of(*pair).items())
        if corpus.startswith("wsj"):
            rows[folder.name]["published, nov92"] = str(PUBLISHED.get(folder.name, ""))
    header = ["system", *next(iter(rows.values()))]
    synthetic = ", on synthetic speech" if corpus.endswith("demo") else ""
    print(f"WER in % with its 95% bootstrap interval{synthetic}\n")
    for cells in [header, ["-" * 21] * len(header), *([k, *v.values()] for k, v in rows.items())]:
        print("|", " | ".join(text.ljust(21) for text in cells), "|")


if __name__ == "__main__":
    main(*sys.argv[1:])
