"""The manual's links lead somewhere, and its Python examples work."""

import ast
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
MANUAL = sorted((ROOT / "docs").glob("*.md"))
PAGES = [*ROOT.glob("*.md"), *MANUAL]
FENCED = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
EXAMPLES = [
    pytest.param(code, id=page.stem)
    for page in MANUAL
    for language, code in FENCED.findall(page.read_text(encoding="utf-8"))
    if language == "python" and "tbsr" in code
]
UNIGRAMS = "\\data\\\nngram 1=4\n\n\\1-grams:\n-9 <s>\n-1 </s>\n-1 SHARES\n-1 ROSE\n\n\\end\\\n"


def prose(page):
    return FENCED.sub("", page.read_text(encoding="utf-8"))


def anchors(page):
    headings = re.findall(r"^#+ (.+)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_anchors_resolve(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page)):
        target = page.parent / path if path else page
        assert target.is_file(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


@pytest.mark.parametrize("code", EXAMPLES)
def test_examples_run_or_import_if_they_need_a_model(code, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("lexicon.txt").write_text("SHARES SH EH R Z\nROSE R OW Z\n")
    Path("lm.arpa.gz").write_text(UNIGRAMS)
    rows = [f"{n % 2 + n * 7 % 11 / 9:.2f},{n * 5 % 13 / 4},{'ab'[n % 2]}\n" for n in range(48)]
    Path("diabetes.csv").write_text("glucose,mass,class\n" + "".join(rows))
    module, names = ast.parse(code), {}
    if "Recognizer.load" in code:
        module.body = [line for line in module.body if isinstance(line, ast.ImportFrom)]
    exec(compile(module, "example", "exec"), names)
    assert any(getattr(value, "__module__", "").startswith("tbsr") for value in names.values())
