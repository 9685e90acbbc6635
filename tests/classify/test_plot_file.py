"""Which files `tbsr classify --plot` may replace."""

import pytest

from tbsr.cli.classify import PICTURES
from tbsr.cli.parser import build_parser
from tbsr.errors import FileError
from tbsr.pages.plots import panels, picture


@pytest.mark.parametrize("suffix", PICTURES)
def test_only_its_own_plot_is_replaced(tmp_path, capsys, suffix):
    def classify(plot, *options):
        command = ["classify", str(table), "--set=max_iter=2", "--folds=2", f"--plot={plot}"]
        arguments = build_parser().parse_args([*command, *options])
        arguments.handler(arguments)

    table, ours, theirs = (tmp_path / name for name in ("t.csv", f"a{suffix}", f"b{suffix}"))
    table.write_text("".join(f"{n % 5}.5,{n % 3}.5,{'ab'[n % 2]}\n" for n in range(24)))
    theirs.write_bytes(before := picture(panels()[0], suffix[1:]))
    with pytest.raises(FileError, match="tbsr did not write this"):
        classify(theirs)
    assert (theirs.read_bytes(), capsys.readouterr().out) == (before, "")

    classify(ours)
    first = ours.read_bytes()
    classify(ours, "--set=max_iter=3")
    assert ours.read_bytes() != first
