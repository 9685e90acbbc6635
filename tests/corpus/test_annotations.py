"""TextGrids and ELAN files as people and programs write them."""

import subprocess
import sys
from xml.sax.saxutils import escape

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tbsr.corpus.annotations.segments import read_annotations
from tbsr.corpus.utterance import Utterance
from tbsr.decode.lattices.alternatives import Span
from tbsr.errors import FileError
from tbsr.formats.registry import format_hypotheses
from tbsr.transcript import Transcript

pytestmark = pytest.mark.filterwarnings("error")

SAID = [(0, 1, "ça va"), (1, 2, ""), (2, 3.5, "très bien")]
REPLY = [(0.9, 2, "and you")]
WORDS = [(0, 0.4, "ça"), (0.4, 0.8, "va"), (0.8, 1, "bien")]
TYPES = {
    "top": "",
    "one": "Symbolic_Association",
    "parts": "Symbolic_Subdivision",
    "timed": "Time_Subdivision",
    "within": "Included_In",
    "translation": "",
}


def grid(*tiers, short=False):
    """Each tier is a name and its labels. Labels with one time are points."""

    def field(key, value):
        value = '"' + value.replace('"', '""') + '"' if isinstance(value, str) else value
        return f"{value}\n" if short else f"    {key} = {value} \n"

    def heading(text):
        return "" if short else f"{text}\n"

    extent = field("xmin", 0) + field("xmax", 9)
    parts = ['File type = "ooTextFile"\nObject class = "TextGrid"\n\n', extent]
    parts += ["<exists>\n" if short else "tiers? <exists>\n", field("size", len(tiers))]
    parts.append(heading("item []:"))
    for number, (name, labels) in enumerate(tiers, start=1):
        points = labels and len(labels[0]) == 2
        unit, keys = ("points", "number mark") if points else ("intervals", "xmin xmax text")
        parts += [heading(f"item [{number}]:")]
        parts += [field("class", "TextTier" if points else "IntervalTier"), field("name", name)]
        parts += [extent, field(f"{unit}: size", len(labels))]
        for index, label in enumerate(labels, start=1):
            parts += [heading(f"{unit} [{index}]:"), *map(field, keys.split(), label)]
    return "".join(parts)


def tier(name, annotations, kind="top", parent="", who=""):
    """An annotation is (id, start, end, text), or (id, parent, previous, text) if symbolic.

    A time is in milliseconds, or is the name of a slot that has none.
    """
    rows, slots = [], set()
    for key, first, second, text in annotations:
        if kind in ("one", "parts"):
            tag, links = "REF_ANNOTATION", f'ANNOTATION_REF="{first}"'
            links += f' PREVIOUS_ANNOTATION="{second}"' if second else ""
        else:
            tag = "ALIGNABLE_ANNOTATION"
            links = f'TIME_SLOT_REF1="ts{first}" TIME_SLOT_REF2="ts{second}"'
            slots |= {first, second}
        value = f"<ANNOTATION_VALUE>{escape(text)}</ANNOTATION_VALUE>"
        rows.append(
            f'<ANNOTATION><{tag} ANNOTATION_ID="{key}" {links}>{value}</{tag}></ANNOTATION>'
        )
    more = (f' PARENT_REF="{parent}"' if parent else "") + (f' PARTICIPANT="{who}"' if who else "")
    body = "\n".join(rows)
    return f'<TIER TIER_ID="{name}" LINGUISTIC_TYPE_REF="{kind}"{more}>{body}</TIER>\n', slots


def eaf(*tiers, media=()):
    """It has no schema attribute and no licence address, both of which are optional."""
    slots = "".join(
        f'<TIME_SLOT TIME_SLOT_ID="ts{slot}"'
        + (f' TIME_VALUE="{slot}"/>' if isinstance(slot, int) else "/>")
        for slot in sorted(set().union(*(slots for _, slots in tiers)), key=str)
    )
    linked = "".join(
        f'<MEDIA_DESCRIPTOR MEDIA_URL="file:///C:/{name}" MIME_TYPE="{mime}" TIME_ORIGIN="{at}"/>'
        for name, mime, at in media
    )
    types = "".join(
        f'<LINGUISTIC_TYPE LINGUISTIC_TYPE_ID="{kind}" CONSTRAINTS="{rule}"/>'
        for kind, rule in TYPES.items()
    )
    return (
        '<?xml version="1.0" encoding="UTF-8"?>\n<ANNOTATION_DOCUMENT VERSION="2.6">'
        f"<LICENSE>free</LICENSE><HEADER>{linked}</HEADER><TIME_ORDER>{slots}</TIME_ORDER>"
        f"{''.join(text for text, _ in tiers)}{types}</ANNOTATION_DOCUMENT>"
    )


REF = tier("ref@A", [("a1", 0, 1000, "s.001"), ("a2", 2000, 3000, "s.002")], who="Ann")
TX = tier("tx@A", [("a3", "a1", "", "dogs bark")], "one", "ref@A")
MB = [("a6", "a3", "a5", "bark"), ("a4", "a3", "", "dog"), ("a5", "a3", "a4", "-s")]
FT = tier("ft@A", [("a7", "a1", "", "des chiens aboient")], "one", "ref@A")
TOOLBOX = eaf(FT, tier("mb@A", MB, "parts", "tx@A"), TX, REF)


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    folder = tmp_path_factory.mktemp("annotations")

    def read(text, *tiers, encoding="utf-8", suffix=None):
        path = folder / f"my talk{suffix or ('.eaf' if text[:1] == '<' else '.TextGrid')}"
        path.write_bytes(text.encode(encoding))
        return read_annotations(path, tiers)

    return read


@pytest.mark.parametrize("short", [False, True])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-be", "utf-16-le"])
def test_every_form_of_a_textgrid_reads_alike(read, short, encoding):
    text = grid(("Zoé", SAID), ("bell", [(1, "ding")]), ("Bob", REPLY), short=short)
    expected = [(0, 1, "ça va", "Zoé"), (0.9, 2, "and you", "Bob"), (2, 3.5, "très bien", "Zoé")]
    assert read(text.rstrip(), suffix=".TEXTGRID") == expected
    assert read("\ufeff" + text.replace("\n", "\r\n"), encoding=encoding) == expected


AWKWARD = ['"', "\n", " ", "é", "!", "=", "3", "item [2]:", "intervals [", 'text = "', "<", "&"]
TEXTS = st.lists(st.lists(st.sampled_from(AWKWARD)).map("".join), max_size=5)


@given(TEXTS, st.booleans())
def test_any_label_survives(read, texts, short):
    labels = [(n, n + 1, text) for n, text in enumerate(texts)]
    expected = [(a, b, " ".join(text.split()), "") for a, b, text in labels]
    assert read(grid(("text", labels), short=short)) == [label for label in expected if label[2]]
    annotations = [(f"a{a}", 1000 * a, 1000 * b, text) for a, b, text in labels]
    assert read(eaf(tier("text", annotations[::-1]))) == expected


def test_times_keep_their_sign_and_exponent(read):
    labels = [(-0.5, 1e-05, "a"), (1e-05, 2, "b")]
    assert read(grid(("text", labels))) == [(0, 1e-05, "a", ""), (1e-05, 2, "b", "")]


@pytest.mark.parametrize("span", [(1, 1), (2, 1), (-2, -1)])
def test_text_with_no_time_is_refused(read, span):
    with pytest.raises(FileError, match=r"'lost' runs from .* mend its times"):
        read(grid(("text", [(*span, "lost")])))


@pytest.mark.parametrize(
    ("name", "speaker"),
    [
        *[(name, "") for name in ("transcription", "Utterances", "default", "phrase-txt-en")],
        *[(name, "Ann") for name in ("Ann", "tx@Ann", "Ann - phrases", "Ann_phrase-txt-qaa")],
        ("speaker 1", "speaker 1"),
        ("tx@unknown", ""),
        ("Lit - phrases", "Lit"),
    ],
)
def test_the_transcript_is_found_among_other_tiers(read, name, speaker):
    others = [(name, SAID) for name in ("Free Translation", "notes", "ref", "A_phrase-gls-en")]
    text = grid(("words", WORDS), ("Ann - phones", WORDS), *others, (name, REPLY), ("spare", []))
    assert read(text) == [(0.9, 2, "and you", speaker)]


@pytest.mark.parametrize(
    "tiers",
    [
        [("words", WORDS), ("phones", WORDS)],
        [("phrases", []), ("words", WORDS)],
        [("translation", SAID)],
        [("Kriol", SAID), ("Wolof", SAID)],
        [("Kriol text", SAID), ("Wolof text", SAID)],
        [("Ann", SAID), ("x", [(0.1, 0.9, "a remark")])],
        [("Ann", SAID), ("Ann", REPLY)],
        [("text", SAID), ("orthography", REPLY)],
        [("transcription", SAID), ("Bob", REPLY)],
        [("AB", SAID), ("MB", REPLY)],
        [("sanat", WORDS)],
        [("nr", [(0, 1, "s.001"), (2, 3, "s.002")])],
    ],
)
def test_in_doubt_the_tiers_are_listed(read, tiers):
    with pytest.raises(FileError, match="choose with --tier") as caught:
        read(grid(*tiers))
    assert all(f"'{name}'" in str(caught.value) for name, _ in tiers)


def test_tiers_are_picked_by_name_or_wildcard(read):
    text = grid(("a[1]", REPLY), ("a1", REPLY), ("Zoe\u0301", REPLY), ("bell", [(1, "ding")]))
    assert [segment.speaker for segment in read(text, "a[1]")] == ["a[1]"]
    assert [segment.speaker for segment in read(text, "a*", "a1", "absent")] == ["a1", "a[1]"]
    assert len(read(text, "Zoé")) == 1
    with pytest.raises(FileError, match=r"matches --tier bell.*'a1'.*'bell' \(points\)"):
        read(text, "bell")


@pytest.mark.parametrize("form", ["textgrid", "eaf"])
def test_our_own_output_reads_back(read, form):
    said = [(0, 1, "one two", "ann"), (0.25, 1.25, "go on", "ann"), (0.5, 1.5, "oh no", "b - c")]
    transcripts = [
        Transcript(
            Utterance(f"u{start}", "/absent.wav", who, start, end, recording="talk"),
            1.0,
            [Span(word, n / 2, (n + 1) / 2, 0.9) for n, word in enumerate(text.split())],
        )
        for start, end, text, who in said
    ]
    assert read(format_hypotheses(transcripts, form, None)) == said


def test_a_dependent_tier_has_its_ancestors_times_and_participant(read):
    assert read(TOOLBOX, suffix=".EAF") == [(0, 1, "dogs bark", "Ann"), (2, 3, "", "Ann")]
    assert read(TOOLBOX, "mb@*")[0] == (0, 1, "dog -s bark", "Ann")


@given(st.permutations(range(4)), st.lists(st.booleans(), min_size=3, max_size=3))
def test_time_subdivisions_and_their_dependents_are_joined_in_order(read, order, timed):
    inner = [250 * n if is_timed else f"x{n}" for n, is_timed in enumerate(timed, start=1)]
    slots = [0, *inner, 1000]
    words = [(f"w{n}", slots[n], slots[n + 1], "abcd"[n]) for n in order]
    glosses = [(f"g{n}", f"w{n}", "", "ABCD"[n]) for n in order]
    text = eaf(REF, tier("w", words, "timed", "ref@A"), tier("g", glosses, "one", "w"))
    assert read(text, "w")[0] == (0, 1, "a b c d", "Ann")
    assert read(text, "g")[0] == (0, 1, "A B C D", "Ann")


def test_included_annotations_keep_their_own_times(read):
    inside = tier("tx", [("b1", 0, 400, "a"), ("b2", 500, 900, "b")], "within", "ref@A")
    assert read(eaf(REF, inside)) == [(0, 0.4, "a", "Ann"), (0.5, 0.9, "b", "Ann")]


def test_neighbours_that_meet_at_no_time_are_joined(read):
    halves = [("b2", "x1", 900, "b"), ("b1", 0, "x1", "a")]
    assert read(eaf(tier("Bo", halves))) == [(0, 0.9, "a b", "Bo")]


def test_an_annotation_with_no_time_matters_only_on_a_chosen_tier(read):
    text = eaf(REF, TX, tier("notes", [("b1", "x1", 900, "lost")]))
    assert len(read(text)) == 2
    with pytest.raises(FileError, match=r"b1 \('lost'\) has no place in time; align it"):
        read(text, "notes")


def test_segments_that_await_their_text_are_kept(read):
    blank = [("b1", 0, 1000, "")]
    assert read(eaf(tier("segments", blank))) == [(0, 1, "", "")]
    assert read(eaf(tier("Bo", blank))) == [(0, 1, "", "Bo")]
    assert read(eaf(tier("default", blank), tier("tx", [], "one", "default"))) == [(0, 1, "", "")]


def test_a_tiers_type_rules_it_out_and_an_unknown_dependent_is_doubt(read):
    ann = tier("Ann", [("b1", 0, 1000, "a b")])
    other = tier("Wolof", [("b2", 0, 1000, "c d")], "translation")
    assert read(eaf(ann, other)) == [(0, 1, "a b", "Ann")]
    with pytest.raises(FileError, match="--tier"):
        read(eaf(ann, tier("Wolof", [("b2", "b1", "", "c d")], "one", "Ann")))
    with pytest.raises(FileError, match="--tier"):
        read(eaf(ann, tier("annotation", [("b2", "b1", "", "c d")], "one", "Ann")))


def test_times_follow_the_recordings_offset(read):
    video, other = ("my%20talk.mp4", "video/mp4", 9000), ("other.wav", "audio/x-wav", 7000)
    ours = ("my%20talk.wav", "audio/x-wav", 500)
    assert read(eaf(REF, TX, media=[video, other, ours]))[0][:2] == (0.5, 1.5)
    with pytest.raises(FileError, match="different offsets"):
        read(eaf(REF, TX, media=[other, ("third.wav", "audio/x-wav", 0)]))


WHOLE = [grid(("Ann", SAID), ("Bob", REPLY), short=short) for short in (False, True)] + [TOOLBOX]


@pytest.mark.parametrize("text", WHOLE, ids=["long", "short", "eaf"])
def test_a_file_cut_anywhere_is_refused(read, text, capfd):
    for length in range(len(text.rstrip())):
        with pytest.raises(FileError):
            read(text[:length], "*")
    assert capfd.readouterr() == ("", "")


TILED = [(0, 4, 'a "b" c'), (4, 5, ""), (5, 9, "d")]
TWO_TIERS = grid(("notes", TILED), ("text", TILED))
CHRONOLOGICAL = """"Praat chronological TextGrid text file"
0 9   ! Time domain.
2   ! Number of tiers.
"TextTier" "bell" 0 9
"IntervalTier" "text" 0 9

! text:
2 0 4
    "a ""b"" c"
1 2.5 "ding"
2 4 5 ""
2 5 9
    "d"
"""
RECOVERABLE = {
    "too few intervals declared": TWO_TIERS.replace("size = 3", "size = 1"),
    "too many intervals declared": TWO_TIERS.replace("size = 3", "size = 4"),
    "too few tiers declared": TWO_TIERS.replace("size = 2", "size = 1"),
    "a tier deleted": TWO_TIERS.replace("size = 2", "size = 3").replace("item [2]", "item [3]"),
    "short extent": TWO_TIERS.replace("xmax = 9", "xmax = 8.98", 2),
    "nulls": TWO_TIERS + "\0" * 99,
    "junk": TWO_TIERS + '\x1a\0 saved 12.5.2020 by "Ann',
    "quotes not doubled": TWO_TIERS.replace('""b""', '"b"'),
    "decimal commas": TWO_TIERS.replace("= 4 ", "= 4,0 "),
    "chronological": CHRONOLOGICAL,
}


@pytest.mark.parametrize("fault", RECOVERABLE)
def test_a_whole_textgrid_is_read_despite_its_faults(read, fault):
    assert read(RECOVERABLE[fault]) == [(0, 4, 'a "b" c', ""), (5, 9, "d", "")]


@pytest.mark.parametrize("text", [TWO_TIERS, CHRONOLOGICAL], ids=["long", "chronological"])
def test_nulls_do_not_hide_a_cut(read, text):
    for length in range(len(text.rstrip())):
        with pytest.raises(FileError):
            read(text[:length].ljust(len(text), "\0"), "*")


SOUND = eaf(tier("text", [("a1", 0, 1000, "thé & pain"), ("a2", 1000, 2000, "d")]))
SLOT = '<TIME_SLOT TIME_SLOT_ID="ts0" TIME_VALUE="0"/>'
UNPLACED = tier("", [("b1", "gone", "", "")], "one")[0].partition(">")[2]
HARMLESS = {
    "blank lines first": ("\n \n" + SOUND, "utf-8"),
    "junk last": (SOUND + "\0\0<TIER>ÿ", "utf-8"),
    "saved as UTF-16": (SOUND, "utf-16"),
    "declared as Latin-1": (SOUND.replace("UTF-8", "ISO-8859-1"), "latin-1"),
    "bare ampersand": (SOUND.replace("&amp;", "&"), "utf-8"),
    "references": (SOUND.replace("é &amp; ", "&#233;&#10;&#x26;\r\n"), "utf-8"),
    "control characters": (SOUND.replace(" &amp; ", "\x0b&amp;&#11;"), "utf-8"),
    "fractional time": (SOUND.replace('VALUE="1000"', 'VALUE="1000.0"'), "utf-8"),
    "repeated slot": (SOUND.replace(SLOT, 2 * SLOT), "utf-8"),
    "repeated id": (SOUND.replace('"a2"', '"a1"'), "utf-8"),
    "missing type": (SOUND.replace('REF="top"', 'REF="gone"'), "utf-8"),
    "missing parent": (SOUND.replace("<TIER ", '<TIER PARENT_REF="gone" '), "utf-8"),
    "empty orphan": (SOUND.replace("</TIER>", UNPLACED), "utf-8"),
}


@pytest.mark.parametrize("fault", HARMLESS)
def test_an_elan_file_is_read_despite_harmless_faults(read, fault):
    text, encoding = HARMLESS[fault]
    found = read(text, encoding=encoding, suffix=".eaf")
    assert found == [(0, 1, "thé & pain", ""), (1, 2, "d", "")]


def test_a_label_that_is_not_closed_does_not_swallow_the_next(read):
    with pytest.raises(FileError, match=r"TextGrid:\d+: .*damaged"):
        read(TWO_TIERS.replace(' c"', " c"))


@pytest.mark.parametrize(
    ("label", "text"),
    [
        (r"\sh\swn ba\nga t\efm a\:fb", "ʃən baŋa tɛm aːb"),
        (r"\e't\e' \a" + r'"\ss \ct\~^ t\^h t\li\sh ma\-5', "été äß ɔ\u0303 tʰ t\u0361ʃ ma˥"),
        (r"r\ a\qq \bssh 5\%  ok\ ", "r\\ a\\qq \\sh 5% ok\\"),
        (r"%%la \sh% ##mot# \s{petit} a\^^b\^^ 5% #1", "la ʃ mot petit a\u0302b\u0302 5% #1"),
    ],
)
def test_praats_markup_is_decoded(read, label, text):
    assert read(grid((r"tx@Zo\e'", [(0, 1, label)]))) == [(0, 1, text, "Zoé")]


@pytest.mark.parametrize("mark", ["%ignore%", " %JUNK%\n"])
def test_a_segment_that_is_marked_to_be_ignored_is_no_segment(read, mark):
    said = tier("Transcription", [("a1", 0, 1000, "a"), ("a2", 1000, 2000, mark)])
    text = eaf(said, tier("ft", [("a3", "a1", "", "b")], "one", "Transcription"))
    assert read(text) == [(0, 1, "a", "")]
    assert read(text, "ft") == [(0, 1, "b", "")]
    assert read(grid(("text", [(0, 1, "a"), (1, 2, mark)]))) == [(0, 1, "a", "")]


@given(st.sampled_from(WHOLE), st.data())
def test_damage_raises_nothing_but_a_file_error(read, text, data):
    at, length = data.draw(st.integers(1, len(text))), data.draw(st.integers(0, 40))
    try:
        found = read(text[:at] + data.draw(st.text('"-9e<\n', max_size=2)) + text[at + length :])
    except FileError:
        return
    assert found == sorted(found)
    assert all(0 <= segment.start < segment.end for segment in found)


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (WHOLE[0], {"encoding": "latin-1"}, "save the file as UTF-8"),
        (WHOLE[0].replace("size = 2", "size = 3"), {}, "declares 3 tiers and holds 2"),
        (WHOLE[0], {"suffix": ".eaf"}, "not XML"),
        (WHOLE[0], {"suffix": ".srt"}, "give a .TextGrid or .eaf"),
        (TOOLBOX, {"suffix": ".TextGrid"}, "not a TextGrid"),
        ("ooBinaryFile\x08TextGrid", {}, "binary form"),
        ("<html/>", {}, "not ELAN's"),
        (TOOLBOX.replace('"a2"', '"a1"'), {}, "'a1' is used twice"),
        (TOOLBOX.replace('VALUE="1000"', 'VALUE="soon"'), {}, "soon"),
        (TOOLBOX.replace('PARENT_REF="ref@A"', 'PARENT_REF="mb@A"'), {}, "missing or wrong"),
        (eaf(TX), {}, "ref@A"),
    ],
    ids=range(11),
)
def test_a_wrong_file_is_named_with_its_cause(read, text, options, message):
    with pytest.raises(FileError, match=f"my talk.*{message}"):
        read(text, **options)


def test_an_absent_or_huge_file_is_refused(tmp_path, monkeypatch):
    with pytest.raises(FileError, match="check the path"):
        read_annotations(tmp_path / "a.eaf", ())
    (tmp_path / "a.eaf").write_text(TOOLBOX)
    monkeypatch.setattr("tbsr.corpus.annotations.segments.TEXT_BYTES", 100)
    with pytest.raises(FileError, match="over the limit"):
        read_annotations(tmp_path / "a.eaf", ())


def test_importing_the_reader_loads_no_library():
    code = (
        "import sys, tbsr.corpus.annotations.segments;"
        "assert not {'numpy', 'praatio', 'pympi'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
