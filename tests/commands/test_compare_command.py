import json

import pytest
from playwright.sync_api import expect

from tbsr.corpus.table import format_table
from tbsr.errors import TbsrError
from tbsr.report.comparison import compare
from tbsr.report.comparison_text import comparison_lines
from tbsr.report.scored import Scored, write_labels

SAID = "one two three four five six seven eight"
WRONG = SAID.replace("five", "<b>fife")


def experiment(root, wrong=(), speakers=8, name="test", refs=None, **fingerprint):
    """What `compare` reads of an experiment of 40 utterances, with one error in each of `wrong`."""
    refs = {f"u{n:02}": SAID for n in range(40)} | (refs or {})
    folder = root / "details" / name
    folder.mkdir(parents=True)
    hyps = {key: WRONG if n in wrong else SAID for n, key in enumerate(refs)}
    (folder / "hyp.txt").write_bytes(format_table(hyps))
    (folder / "hyp.ctm").touch()
    labels = {key: f"s{n * speakers // 40}" for n, key in enumerate(refs)}
    write_labels(
        folder, Scored({key: sentence.split() for key, sentence in refs.items()}, {}, labels)
    )
    fingerprint = {"lexicon": "abc", "search.lm_weight": "auto", **fingerprint}
    results = {"sets": {name: {}}, "tuned_on": "dev", "weights": {"lm_weight": 20.0 + len(wrong)}}
    (root / "results.json").write_text(json.dumps({**results, "fingerprint": fingerprint}))
    return root


@pytest.mark.parametrize(
    ("first", "second", "speakers", "verdict"),
    [
        ([1], [1], 8, "A and B found the same words."),
        ([1], [2], 8, "A and B make as many errors."),
        ([1, 9, 20], [30], 8, "The difference could be chance."),
        (range(0, 40, 4), [], 8, "B is better, by more than chance."),
        ([], range(10), 40, "A is better, by more than chance."),
        (range(10), [], 8, "B is better on these speakers, but that may not hold for others."),
        (range(40), [], 5, "B is better on these speakers, who are too few to speak for others."),
    ],
)
def test_the_verdict_minds_the_speakers(tmp_path, first, second, speakers, verdict):
    a, b = experiment(tmp_path / "a", first, speakers), experiment(tmp_path / "b", second, speakers)
    assert compare(a, b).sets[0].verdict == verdict


def test_the_text_has_the_differences_the_test_and_the_changes(tbsr, tmp_path):
    a = experiment(tmp_path / "a", range(0, 40, 4))
    b = experiment(tmp_path / "b", [0, 1], lexicon="xyz")
    lines = [" ".join(line.split()) for line in tbsr("compare", a, b).stdout.splitlines()]
    for line in (
        "lexicon (digest) abc xyz",
        "search.lm_weight (after tuning) 30 22",
        "A %WER 3.12 [ 10 / 320, 0 ins, 0 del, 10 sub ]",
        "B - A = -2.50 points. B is better, by more than chance.",
        "10 of 40 utterances changed: 9 better in B, 1 worse, 0 with as many errors.",
        "u01: errors 0 -> 1",
        "B ... three four <b>fife six seven ...",
    ):
        assert line in lines
    assert any(line.startswith("over 40 utterances") and "p = 0.021" in line for line in lines)
    assert lines[-1].startswith("and 5 more")
    assert tbsr("compare", a, b, "--all").stdout.count(": errors") == 10


def test_only_utterances_with_the_same_reference_are_compared(tmp_path):
    a = experiment(tmp_path / "a", [0], refs={"u01": SAID.upper()})
    b = experiment(tmp_path / "b", refs={"u00": "other words", "v": SAID})
    printed = "\n".join(comparison_lines(compare(a, b), None))
    assert "left out: 1 only in B, 1 with different references." in printed
    assert printed.count("[ 0 / 312,") == 2


def test_what_cannot_be_compared_is_refused(tmp_path):
    a, b = experiment(tmp_path / "a"), experiment(tmp_path / "b", name="eval")
    c = experiment(tmp_path / "c", refs={f"u{n:02}": "other" for n in range(40)})
    with pytest.raises(TbsrError, match=r"(?s)test is only in A.*eval is only in B"):
        compare(a, b)
    with pytest.raises(TbsrError, match="share no utterance with the same reference"):
        compare(a, c)
    with pytest.raises(TbsrError, match=r"found no results\.json"):
        compare(a, tmp_path)
    (b / "results.json").write_text("{}")
    with pytest.raises(TbsrError, match="run the experiment again"):
        compare(a, b)


def test_the_page_leads_to_the_changed_utterances(tbsr, browse, tmp_path):
    a = experiment(tmp_path / "<script>", range(0, 40, 4), name="<i>")
    b = experiment(tmp_path / "b", [0, 1], name="<i>")
    tbsr("compare", a, b, "--html", tmp_path / "page.html")
    page = browse(tmp_path / "page.html")
    assert str(a) in page.inner_text("h1")
    assert "<i> -2.50 points" in " ".join(page.inner_text(".card").split())
    rows = page.locator("#utterance-table tbody[tabindex]")
    expect(rows).to_have_count(10)
    page.get_by_label("Show", exact=True).select_option("worse in B")
    expect(rows).to_contain_text("u01")
    assert rows.locator(".marked bdi").all_inner_texts() == ["five", "five", "<b>fife"]


def test_real_experiments_are_compared_and_heard(trained, wide, tbsr, browse, tmp_path):
    done = tbsr("compare", trained, wide, "--html", tmp_path / "page.html")
    lines = [line.split() for line in done.stdout.splitlines()]
    assert ["select.beam", "420", "800"] in lines
    assert "(digest)" not in done.stdout
    assert ["B", *(wide / "details/test/wer").read_text().split()] in lines
    page = browse(tmp_path / "page.html")
    page.keyboard.type("jp")
    expect(page.locator("audio")).to_have_js_property("played.length", 1)
