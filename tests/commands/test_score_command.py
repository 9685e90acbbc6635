import re
import subprocess
import sys
from dataclasses import replace

import pytest
from playwright.sync_api import expect

from tbsr.corpus.inputs import read_data_dir
from tbsr.corpus.layouts.kaldi import write_data_dir

ROWS = "#utterance-table tbody[tabindex]"
HOSTILE = ["</script><script>alert(1)</script>", "<img/src=x/onerror=alert(1)>", "__proto__"]


def write(folder, **tables):
    for name, table in tables.items():
        lines = (f"{key} {value}\n" for key, value in table.items())
        (folder / name).write_text("".join(lines), encoding="utf-8")
    return [folder / name for name in tables]


def ids(page):
    return page.locator(f"{ROWS} > tr:first-child b").all_inner_texts()


def focused(page):
    return page.locator(f"{ROWS}:focus-within > tr:first-child b").inner_text()


def cells(page, table):
    return [row.split() for row in page.locator(f"#{table}-table tbody tr").all_inner_texts()]


@pytest.fixture(scope="module")
def report(tbsr, tmp_path_factory):
    """Sixty utterances, a third of them bob's. Each tenth has CAP for CAT, and u7 is far off."""
    folder = tmp_path_factory.mktemp("scored")
    refs = {f"u{n}": "the cat sat" if n % 20 else "THE CAT SAT" for n in range(60)}
    hyps = {name: "the cat sat" if n % 10 else "the cap sat" for n, name in enumerate(refs)}
    hyps |= {"u7": "oh the cat", "u8": "the cat"}
    speakers = {name: "ann" if n % 3 else "bob" for n, name in enumerate(refs)}
    ref, hyp, utt2spk = write(folder, ref=refs, hyp=hyps, utt2spk=speakers)
    done = tbsr("score", ref, hyp, "--html", folder / "new/page.html", "--data", utt2spk)
    assert done.stdout == "%WER 5.00 [ 9 / 180, 1 ins, 2 del, 6 sub ]\n"
    return folder / "new/page.html"


def test_the_page_has_the_totals_the_speakers_and_the_alignments(report, browse):
    page = browse(report)
    card = " ".join(page.inner_text(".card").split())
    for part in ("5.00% WER", "Substitutions 6 3.33%", "Deletions 2", "Sentence error 8 13.33%"):
        assert part in card
    low, high = map(float, re.search(r"interval (\S+) to (\S+)", card).groups())
    assert 0 < low < 5 < high
    assert cells(page, "speaker") == [
        ["ann", "40", "120", "3.33", "0.83", "1.67", "15.00", "5.83"],
        ["bob", "20", "60", "3.33", "0.00", "0.00", "10.00", "3.33"],
    ]
    columns = page.locator(ROWS).first.locator(".column").all_text_contents()
    assert columns == ["***Ioh", "thethe", "catcat", "satD***"]


def test_the_utterances_sort_and_turn_pages(report, browse):
    page = browse(report)
    sorted_by = page.locator("#utterance-table th[aria-sort]")
    assert (sorted_by.inner_text(), ids(page)[0]) == ("Errors", "u7")
    page.click("#utterance-table th >> text=Utterance")
    assert sorted_by.get_attribute("aria-sort") == "ascending"
    assert ids(page) == [f"u{n}" for n in range(25)]
    page.get_by_label("Last utterances").first.click()
    assert ids(page) == [f"u{n}" for n in range(50, 60)]
    sorted_by.click()
    assert (sorted_by.get_attribute("aria-sort"), ids(page)[0]) == ("descending", "u59")


def test_filters_combine_and_tables_lead_to_their_utterances(report, browse):
    page = browse(report)
    assert cells(page, "confusion")[0] == ["CAT", "cap", "substitution", "6"]
    page.click("#confusion-table tbody >> text=cap")
    assert ids(page) == [f"u{n}" for n in range(0, 60, 10)]
    assert set(page.locator(f"{ROWS} .marked .ref").all_inner_texts()) == {"CAT", "cat"}
    page.get_by_label("Speaker", exact=True).select_option("bob")
    assert ids(page) == ["u0", "u30"]
    page.click("#speaker-table tbody >> text=ann")
    page.get_by_label("Show", exact=True).select_option("with deletions")
    assert ids(page) == ["u7", "u8"]
    page.get_by_label("Search utterances").fill("OH THE")
    assert ids(page) == ["u7"]
    page.get_by_label("Filter confusions").fill("insertion")
    assert cells(page, "confusion") == [["***", "oh", "insertion", "1"]]


def test_the_keyboard_walks_through_pages_and_searches(report, browse):
    page = browse(report)
    last = ids(page)[-1]
    page.keyboard.type("jj")
    assert focused(page) == "u0"
    page.locator(ROWS).last.focus()
    page.keyboard.type("j")
    assert focused(page) == ids(page)[0] != "u7"
    page.keyboard.type("k")
    assert focused(page) == last
    page.keyboard.type("/u42\n")
    assert ids(page) == [focused(page)] == ["u42"]
    page.keyboard.type("x?")
    assert len(ids(page)) == 25
    expect(page.locator("#keys")).to_be_visible()


def test_markup_stays_text_and_a_long_utterance_comes_in_parts(tbsr, browse, tmp_path):
    long = [f"w{n}" for n in range(10_000)]
    refs = {name: f"{name} <!-- a" for name in HOSTILE} | {"long": " ".join(long), "lost": "a"}
    hyps = {name: f"{name} {name} a" for name in HOSTILE} | {"long": " ".join(long[:-1])}
    ref, hyp, utt2spk = write(
        tmp_path, ref=refs, **{"<b>hyp": hyps}, utt2spk=dict.fromkeys(refs, HOSTILE[2])
    )
    tbsr("score", ref, hyp, "--exact", "--html", tmp_path / "page.html", "--data", utt2spk)
    page = browse(tmp_path / "page.html")
    assert sorted(ids(page)) == sorted(refs)
    assert page.inner_text(".card h2").strip() == "<b>hyp"
    assert {row[1] for row in cells(page, "confusion")} == {*HOSTILE, "***"}
    assert cells(page, "speaker")[0][:2] == ["__proto__", "5"]
    expect(page.locator(ROWS, has_text="lost")).to_contain_text("There is no hypothesis")
    assert page.locator(".column").count() < 300
    page.click("#confusion-table tbody >> text=w9999")
    assert page.inner_text(".marked .ref") == "w9999"


def test_characters_are_counted_and_shown(tbsr, browse, tmp_path):
    files = write(tmp_path, ref={"u": "Ice   cre\u0301me"}, hyp={"u": "icecréma"})
    done = tbsr("score", *files, "--cer", "--html", tmp_path / "page.html")
    assert done.stdout == "%CER 22.22 [ 2 / 9, 0 ins, 1 del, 1 sub ]\n"
    page = browse(tmp_path / "page.html")
    assert "22.22% CER" in page.inner_text(".card")
    assert [row[:2] for row in cells(page, "confusion")] == [["␣", "***"], ["e", "a"]]


def test_a_data_folder_gives_genders_and_audio(tbsr, corpus, browse, tmp_path):
    first, second = read_data_dir(corpus / "small/test", need_text=True)[:2]
    piped = replace(first, source=f"cat '{first.source}' |", start=0.5, end=1.5, gender="f")
    write_data_dir(tmp_path, [piped, replace(second, source=str(tmp_path / "gone.wav"))])
    text, out = tmp_path / "text", tmp_path / 'a"b#%.html'
    command = "score", text, text, "--html", out, "--data", tmp_path, "--audio"
    assert "--allow-pipes" in tbsr(*command).stderr
    assert "1 utterance(s) have no clip" in tbsr(*command, "--allow-pipes").stderr
    page = browse(out)
    assert "gone.wav" in page.inner_text(f"{ROWS} .notice")
    assert cells(page, "gender")[0][0] in ("female", "male")
    page.click("button.play")
    expect(page.locator("audio")).to_have_js_property("duration", 1)


def test_an_input_is_never_overwritten(tbsr, tmp_path):
    ref, hyp = write(tmp_path, ref={"u": '<meta name="generator" content="tbsr">'}, hyp={"u": "a"})
    before, done = ref.read_bytes(), tbsr("score", ref, hyp, "--html", ref)
    assert (done.returncode, ref.read_bytes()) == (1, before)
    assert "did not write this file" in done.stderr


def test_only_our_own_pages_are_replaced(tbsr, tmp_path):
    (ref,), page = write(tmp_path, ref={"u": "a"}), tmp_path / "page.html"
    assert [
        tbsr("score", ref, ref, "--html", page, *more).returncode for more in ([], ["--cer"])
    ] == [0, 0]
    page.write_bytes(edited := page.read_bytes() + b"<p>my notes")
    assert "has been changed" in tbsr("score", ref, ref, "--html", page).stderr
    assert "did not write" in tbsr("score", ref, ref, "--html", ref).stderr
    assert (page.read_bytes(), ref.read_text()) == (edited, "u a\n")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--audio", "--html=page.html"], "add --data"),
        (["--data=utt2spk"], "add --html"),
        (["--data=utt2spk", "--html=page.html"], "lacks 1 of the 1 references (u is"),
    ],
)
def test_a_mistake_gets_a_message(tbsr, tmp_path, options, message):
    write(tmp_path, ref={"u": "a"}, utt2spk={"other": "ann"})
    done = tbsr("score", "ref", "ref", *options, cwd=tmp_path)
    assert (done.returncode, message in done.stderr) == (1, True)


def test_both_texts_are_cleaned_alike_unless_exact(tbsr, tmp_path):
    ref, hyp = write(
        tmp_path, ref={"u": "“Don’t, Zoë!” [cough]"}, hyp={"u": "DON'T zoe\u0308 <unk>"}
    )
    assert "[ 0 / 2," in tbsr("score", ref, hyp).stdout
    assert "[ 3 / 3," in tbsr("score", ref, hyp, "--exact").stdout


def test_a_folder_is_scored_as_far_as_it_has_transcripts(tbsr, tmp_path):
    said = {"empty": "", "missed": "One two.", "unheard": "Three!", "right": "Four"}
    for name, text in said.items():
        (tmp_path / f"{name}.txt").write_text(text)
    for name in (*said, "untyped"):
        (tmp_path / f"{name}.wav").touch()
    found = {"empty": "oh", "unheard": "", "right": "four", "untyped": "five"}
    hyp, other = write(tmp_path, hyp=found, other=found | {"stray": "six"})
    done = tbsr("score", tmp_path, hyp)
    assert done.stdout == "%WER 100.00 [ 4 / 4, 1 ins, 3 del, 0 sub ]\n"
    assert "1 utterance(s) have no transcript" in done.stderr
    assert "no reference for" in tbsr("score", tmp_path, other).stderr


def test_plain_scoring_imports_nothing_heavy(tmp_path):
    files = write(tmp_path, ref={"u": "a"}, hyp={"u": "b"})
    code = "import sys; from tbsr.cli.main import main; main(); print(*sys.modules)"
    words = subprocess.check_output([sys.executable, "-c", code, "score", "--cer", *files]).split()
    assert words[0] == b"%CER"
    assert not {b"numpy", b"jinja2", b"matplotlib"} & set(words)
