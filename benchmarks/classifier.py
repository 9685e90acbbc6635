"""Time MCEClassifier against scikit-learn's NCA, and measure its memory on a large table.

    python benchmarks/classifier.py TABLES

TABLES holds dna.csv and satimage.csv. Both sides fit their training rows in this process, in turn,
and the best of three wall times counts. The exit status is 1 if a target is missed.
"""

import sys
from pathlib import Path
from timeit import repeat

from sklearn.neighbors import NeighborhoodComponentsAnalysis
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from targets import Row, measure, report

from tbsr import MCEClassifier
from tbsr.classify.table import read_table

LARGE = """
from sklearn.datasets import make_classification
from tbsr import MCEClassifier
X, y = make_classification(50_000, 50, n_informative=20, n_classes=5, random_state=0)
MCEClassifier({}).fit(X, y).predict(X[:10_000])
"""


def against_nca(path: Path) -> Row:
    table = read_table(path)
    features, labels = table.features[~table.test], table.labels[~table.test]
    ours, theirs = (
        min(repeat(lambda model=model: model.fit(features, labels), number=1, repeat=3))
        for model in (
            MCEClassifier(),
            make_pipeline(StandardScaler(), NeighborhoodComponentsAnalysis()),
        )
    )
    print(f"{path.stem}: {ours:.2f} seconds, against NCA's {theirs:.2f}")
    return f"{path.stem}, our fitting time over NCA's", ours / theirs, 1 / 3


def large(parameters: str) -> Row:
    usage = measure(sys.executable, "-c", LARGE.format(parameters))
    print(f"MCEClassifier({parameters}), to fit 50,000 rows and predict 10,000: {usage.wall:.1f} s")
    return f"MCEClassifier({parameters}) on 50,000 rows of 50 features, GB", usage.memory, 2


if __name__ == "__main__":
    rows = [large(""), large("n_neighbors=1")]  # first: a child inherits our peak memory
    rows += [against_nca(Path(sys.argv[1], f"{name}.csv")) for name in ("dna", "satimage")]
    sys.exit(report(rows))
