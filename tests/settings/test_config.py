import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tbsr.errors import TbsrError
from tbsr.settings.config import from_table, load_settings, to_table, to_toml
from tbsr.settings.sections import Settings

ROOT = Path(__file__).parents[2]
NAMES = [f"{section}.{key}" for section, keys in to_table(Settings()).items() for key in keys]


def test_set_overrides_the_file_which_overrides_the_defaults(tmp_path):
    (tmp_path / "a.toml").write_bytes(b"\xef\xbb\xbf[search]\r\nbeam = 9\r\nlm_weight = 3\r\n")
    search = load_settings(tmp_path / "a.toml", ["search.lm_weight=auto"]).search
    assert (search.beam, search.lm_weight, search.tokens) == (9, None, Settings().search.tokens)


@given(
    name=st.sampled_from(NAMES),
    text=st.one_of(
        st.text(), st.floats().map(str), st.integers(-9, 99).map(str), st.just("[1, 2, 3]")
    ),
    command=st.text(),
)
def test_any_assignment_is_refused_by_name_or_survives_being_recorded(
    tmp_path_factory, name, text, command
):
    try:
        settings = load_settings(None, [f"{name}={text}"])
    except TbsrError as error:
        assert f"{name} cannot be" in str(error)
    else:
        path = tmp_path_factory.mktemp("conf") / "settings.toml"
        path.write_text(to_toml(settings, command), encoding="utf-8")
        assert load_settings(path) == from_table(to_table(settings)) == settings


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "[graph]\nbeam = 9\n[search]\nbeam = true",
            r"toml:4: search.beam cannot be True; give a number",
        ),
        ("\n[serach]\nlm_weight = 1", r"toml:3: .* did you mean search.lm_weight\?"),
        ("kind = 'euclidean'", r"toml:1: .* did you mean project.kind or metric.kind\?"),
        ("metric.kind = 'cosine'", "toml:1: .* choose from euclidean, mahalanobis"),
        ("[align]\nstates = 1.5", 'toml:2: .* a whole number .* or "auto"'),
        ("[adapt]\nenabled = 0", "toml:2: .* give true or false"),
        ("[metric]\nkind = euclidean", "line 2"),
    ],
)
def test_a_mistake_names_its_line_and_the_cure(tmp_path, text, message):
    (tmp_path / "a.toml").write_text(text)
    with pytest.raises(TbsrError, match=message):
        load_settings(tmp_path / "a.toml")


def test_the_papers_form_does_not_lean_on_the_defaults():
    text, settings = (ROOT / "conf/paper.toml").read_text(), load_settings(ROOT / "conf/paper.toml")
    form = {
        "distance": "root", "temperature": 0, "splice_weight": 0, "step_penalty": 0,
        "threshold": 0.3, "pattern": "pairs", "optimiser": "gradient", "rivals": "classes",
    }  # fmt: skip
    assert {key: getattr(settings.metric, key) for key in form} == form
    assert all(re.search(f"^{key} =", text, re.MULTILINE) for key in form)
    assert (settings.segment.sharpen, settings.adapt.enabled) == (0, False)
    assert (settings.select.guide, settings.search.hmm_weight) == ("none", 0)


def test_the_manual_lists_every_setting_with_its_default():
    rows = re.findall(
        r"^\| `(\w+\.\w+)` \| `(.+?)` \|", (ROOT / "docs/settings.md").read_text(), re.M
    )
    assert [name for name, _ in rows] == NAMES
    assert load_settings(None, [f"{name}={value}" for name, value in rows]) == Settings()
