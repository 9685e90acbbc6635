"""The reader of users' tables, and the folds that they are tested on."""

import csv
import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.dummy import DummyClassifier
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier

from tbsr.classify.evaluation import Predictions, held_out_predictions
from tbsr.classify.table import Table, read_table
from tbsr.errors import FileError

CLEAN = "x,y,class\n1.5,20,a\n2.5,10,b\n3.5,40,a\n4.5,30,b\n"
BODY = CLEAN.partition("\n")[2]
VALUES = [[1.5, 20], [2.5, 10], [3.5, 40], [4.5, 30]]


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("tables") / "t.csv"

    def reading(text, *arguments, **options):
        path.write_bytes(text.encode())
        return read_table(path, *arguments, **options)

    return reading


def columns(**cells):
    """A table's text. Unless given, the classes are a and b in turn."""
    cells.setdefault("kind", ("ab" * 200)[: len(next(iter(cells.values())))])
    rows = [list(cells), *zip(*cells.values(), strict=True)]
    return "".join("\t".join(map(str, row)) + "\n" for row in rows)


@st.composite
def saved_tables(draw):
    """Features, labels, and the text of one of the ways to save them."""
    width, count = draw(st.integers(1, 4)), draw(st.integers(4, 9))
    row = st.lists(st.integers(-(10**9), 10**9), min_size=width, max_size=width)
    features = np.array(draw(st.lists(row, min_size=count, max_size=count))) + 0.25
    kinds = ["rose", "wild iris", "a, b", "c;d", 'the "one"', "None", "-", "菊", "7"]
    pair = draw(st.lists(st.sampled_from(kinds), min_size=2, max_size=2, unique=True))
    labels = [pair[i % 2] for i in range(count)]
    features[-1, 0] = draw(st.sampled_from([0.25, np.nan]))

    def maybe(*options):
        return draw(st.sampled_from(options))

    separator, gap, pad = maybe(*",;\t|"), maybe("", "?", "NA"), maybe("", " ")
    spec, marks = maybe(".2f", ",.2f", ".14e"), maybe({}, str.maketrans(".,", ",."))
    rows = [
        [gap if np.isnan(v) else format(v, spec).translate(marks) for v in values] + [label]
        for values, label in zip(features, labels, strict=True)
    ]
    rows.insert(0, [f"size {i}" for i in range(width)] + ["class"])
    rows = rows[maybe(0, 1) :]
    rows.insert(draw(st.integers(0, count)), maybe([], [""] * (width + 1)))
    rows = maybe([], [["Flowers of 2024"]], [["Flowers"] + [""] * width, []]) + rows
    extra, text = maybe([], ["", ""]), io.StringIO()
    quoting, end = maybe(csv.QUOTE_MINIMAL, csv.QUOTE_ALL), maybe("\n", "\r\n", "\r")
    writer = csv.writer(text, delimiter=separator, quoting=quoting, lineterminator=end)
    writer.writerows([f"{pad}{cell}{pad}" for cell in row + extra] for row in rows)
    return features, labels, maybe("", "\ufeff") + maybe("", f"sep={separator}\n") + text.getvalue()


@given(saved=saved_tables())
def test_any_way_of_saving_gives_the_same_table(read, saved):
    features, labels, text = saved
    table = read(text)
    assert_array_equal(table.features, features)
    assert table.labels.tolist() == labels


@given(
    pieces=st.lists(st.sampled_from([*'\n,;\t" ?#x', "1", "2.5", "1,234", "id", "split", "test"])),
    start=st.integers(0, len(CLEAN)),
    length=st.integers(0, len(CLEAN)),
)
def test_a_damaged_file_gives_a_usable_table_or_a_message(read, pieces, start, length):
    try:
        table = read(CLEAN[:start] + "".join(pieces) + CLEAN[start + length :])
    except FileError as error:
        assert "; " in str(error)
    else:
        assert table.features.shape == (len(table.labels), len(table.names))
        assert len(set(table.labels)) > 1 and not np.isinf(table.features).any()


@given(row=st.integers(0, 29), typo=st.sampled_from(["1.O", "1..2", "l2", "1_0", "inf", "#REF!"]))
def test_a_typo_among_numbers_is_found(read, row, typo):
    cells = [typo if i == row else i % 7 + 0.5 for i in range(30)]
    with pytest.raises(FileError, match=f":{row + 2}: '{typo}' in column x .*--categorical"):
        read(columns(x=cells))


@pytest.mark.parametrize(
    "text",
    [
        CLEAN.replace(",", "   "),
        "Exported in 2024, by Ann\n" + CLEAN,
        "x,y,class\ncm,kg,\n" + BODY,
        CLEAN + "Total,100,\nSource: a garden\n",
        CLEAN.replace("2.5", "# checked, twice\n2.5"),
        CLEAN.replace("3.5", "x,y,class\n3.5"),
        "0,1,2\n" + BODY,
        "0,1,class\n" + BODY,
        "x,y,class\n" + "".join(f"{i},{row}\n" for i, row in enumerate(BODY.split(), 1)),
        ",x,y,class\n" + "".join(f"{i},{row}\n" for i, row in enumerate(BODY.split())),
        CLEAN.replace(".5,", ".5 kg,"),
        CLEAN + "5.5,50,\n6.5,60,?\n",
    ],
)
def test_what_surrounds_the_data_is_not_data(read, text):
    table = read(text)
    assert_array_equal(table.features, VALUES)
    assert "".join(table.labels) == "abab"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no table"),
        ("x,y,class\n", "no rows"),
        (CLEAN.replace("2.5", "2,5"), ":3: '2,5,10,b' has 4 cells, not 3"),
        (CLEAN.replace("2.5,", ""), ":3: '10,b' has 2 cells, not 3"),
        (CLEAN.replace(",b", ',"b', 1), ":3: a quote"),
        (BODY.replace("1.5", "1.S"), ":1: '1.S' .* --no-header"),
        (columns(x=["1.5", "2,5", "3.5", "4.5"]), ":3: '2,5' .* decimal mark"),
        (CLEAN.replace(",b", ",a"), "only 'a'.*--label"),
        (columns(x=[1, 5, 2, 4], kind="abab", remarks=["odd", "", "", ""]), "--ignore 'remarks'"),
        (columns(sort="abab", kind=[0.1, 0.2, 0.3, 0.4]), "measurement.*--label 'sort'"),
        (columns(x=[1] * 48, kind=[i % 12 + 0.5 for i in range(48)]), "measurement"),
        (columns(x=[1] * 70, kind=[*range(25)] * 2 + [3] * 20), "--categorical 'kind'"),
        (columns(x=[1, 5, 2, 4], split=["train", "tset", "test", "test"]), ":3: 'tset'.*--ignore"),
        (columns(x=[1, 5, 2, 4], split=["train"] * 4), "both train and test"),
        (columns(town=[f"t{i % 101}" for i in range(202)]), "101 different texts"),
        (columns(id=[1, 2, 3, 4]), "no column is left.*--keep"),
    ],
)
def test_a_message_names_the_place_and_the_cure(read, text, message):
    with pytest.raises(FileError, match=message):
        read(text)


def test_an_open_decimal_mark_is_settled_by_the_file_or_the_user(read):
    cells = ["5", "1,234", "7", "2,500"]
    with pytest.raises(FileError, match=r":3: '1,234'.*--decimal"):
        read(columns(x=cells))
    assert read(columns(x=cells), decimal=",").features[1, 0] == 1.234
    assert read(columns(x=cells), decimal=".").features[1, 0] == 1234
    assert read(columns(x=cells, y=["0,5"] * 4)).features[1, 0] == 1.234
    assert read(columns(x=cells, y=["0.5"] * 4)).features[1, 0] == 1234
    points = columns(x=["5", "1.234", "7", "2.500"])
    assert read(points).features[1, 0] == 1.234
    with pytest.raises(FileError, match="--decimal"):
        read(points.replace("\t", ";"))


def test_numbers_as_spreadsheets_show_them(read):
    cells = ["$1,200.50", "(3.5)", "\N{MINUS SIGN}2", "4.5-", "50%", "1 000", "1'000", "-"]
    expected = [1200.5, -3.5, -2, -4.5, 0.5, 1000, 1000, np.nan]
    assert_array_equal(read(columns(x=cells)).features[:, 0], expected)


def test_text_becomes_a_feature_for_each_category(read):
    table = read(columns(hue=["red", "blue", "RED", "?", "none", "red"], ok=["yes", "no"] * 3))
    assert table.names == ["hue=blue", "hue=none", "hue=red", "ok=yes"]
    assert_array_equal(table.features[1:4], [[1, 0, 0, 0], [0, 0, 1, 1], [np.nan] * 3 + [0]])
    assert "1 missing cell(s)" in table.notes[-1]
    doors = read(columns(doors=["2", "4", "2", "5more"]), categorical=["doors"])
    assert doors.names == ["doors=2", "doors=4", "doors=5more"]


def test_spellings_of_a_class_are_merged_but_codes_are_not(read):
    kinds = ["1", "1.0", "1e0", "Rose", "Rose", "rose", "a", "a", "A", "A", "hid", "hid", "hId"]
    table = read(columns(x=[0.5] * 13, kind=kinds))
    assert table.labels.tolist() == ["1"] * 3 + ["Rose"] * 3 + kinds[6:]
    assert "'hId' on line 14" in table.notes[0]


@pytest.mark.parametrize(
    ("name", "cells", "is_id"),
    [
        ("PatientID", [7, 7, 90] * 10, True),
        ("n", [i * 7 % 30 for i in range(30)], True),
        ("n", range(100, 400, 10), True),
        ("name", [f"plant {chr(97 + i)}x" for i in range(30)], True),
        ("acid", [7, 7, 90] * 10, False),
        ("index", [7, 7, 90] * 10, False),
        ("price", [i * 7 % 30 * 99 for i in range(30)], False),
    ],
)
def test_an_id_is_left_out_unless_kept(read, name, cells, is_id):
    text = columns(**{name: cells}, x=[0.5] * 30)
    table = read(text)
    assert table.names == (["x"] if is_id else [name, "x"])
    assert any(f"left out column {name}" in note for note in table.notes) == is_id
    assert read(text, keep=[name]).names[0].startswith(name)


def test_columns_are_chosen_by_name_or_position(read):
    text = columns(kind="abab", x=[1, 5, 2, 4], split=["train", "Test"] * 2, y=[3, 3, 1, 2])
    for label in ("kind", "KIND", "1"):
        table = read(text, label)
        assert (table.names, table.test.tolist()) == (["x", "y"], [False, True] * 2)
    table = read(text, "kind", ignore=["split", "y"])
    assert (table.names, table.test) == (["x"], None)
    with pytest.raises(FileError, match="did you mean kind"):
        read(text, "knid")
    with pytest.raises(FileError, match="several columns"):
        read(CLEAN.replace("y", "x"), ignore=["x"])


def test_the_header_can_be_stated(read):
    assert read("3,9,class\n" + BODY, header=True).names == ["3", "9"]
    assert len(read(BODY.replace(",a", ",rare", 1), header=False).labels) == 4


def test_the_folds_are_scikit_learns():
    generator = np.random.default_rng(0)
    features, labels = generator.normal(size=(60, 2)), generator.choice(["a", "bb"], 60)
    nearest, folds = KNeighborsClassifier(1), StratifiedKFold(4, shuffle=True, random_state=3)
    result = held_out_predictions(nearest, Table(features, labels, ["x", "y"]), folds=4, seed=3)
    expected = cross_val_predict(nearest, features, labels, cv=folds)
    assert_array_equal(result.predicted, expected)
    assert result.error == pytest.approx(100 * np.mean(expected != labels))


def test_gaps_are_filled_from_the_training_rows_alone():
    features = np.array([[0], [1], [50], [np.nan], [60], [60], [60]])
    table = Table(features, np.array([*"aabbbbb"]), ["x"], test=np.arange(7) > 2)
    result = held_out_predictions(KNeighborsClassifier(1), table)
    assert (result.rows.tolist(), "".join(result.predicted)) == ([3, 4, 5, 6], "abbb")


@pytest.mark.filterwarnings("error")
def test_classes_may_have_fewer_rows_than_there_are_folds():
    table = Table(np.zeros((4, 1)), np.array([*"aaab"]), ["x"])
    assert held_out_predictions(DummyClassifier(), table).error == 25


def test_the_interval_is_wilsons():
    result = Predictions(np.arange(100), np.zeros(100), np.arange(100) < 10)
    assert_allclose(result.interval, (5.523, 17.437), atol=1e-3)
