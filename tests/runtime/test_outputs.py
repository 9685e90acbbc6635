"""The rule that tbsr replaces or removes only what it wrote and nobody has changed."""

import pytest

from tbsr.errors import FileError
from tbsr.runtime import outputs
from tbsr.runtime.files import content_digest
from tbsr.runtime.outputs import Ledger, check_output, replace, save_output


def make(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return folder


def files(folder):
    found = (path for path in folder.rglob("*") if path.is_file() and "made-by" not in path.name)
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in found}


def write(folder, contents, command="prepare"):
    Ledger(folder, command).write_all(contents)


def test_stale_files_go_unless_the_user_added_or_changed_them(tmp_path):
    write(tmp_path, {"train/text": b"1", "dev/text": b"2", "test/text": b"3", "old": b"5"})
    make(tmp_path, {"test/feats.scp": b"mine", "old": b"6"})
    write(tmp_path, {"train/text": b"4"})
    assert files(tmp_path) == {"train/text": b"4", "test/feats.scp": b"mine", "old": b"6"}
    assert not (tmp_path / "dev").exists()


def test_one_command_leaves_anothers_files_alone(tmp_path):
    write(tmp_path, {"train/text": b"1"})
    write(tmp_path, {"curves.csv": b"2"}, "a study")
    assert files(tmp_path) == {"train/text": b"1", "curves.csv": b"2"}


def test_a_users_file_in_the_way_stops_everything(tmp_path):
    write(tmp_path, {"old": b"1"})
    before = files(make(tmp_path, {"train/text": b"mine"}))
    with pytest.raises(FileError, match="text: tbsr did not write this"):
        write(tmp_path, {"new": b"2", "train/text": b"3"})
    assert files(tmp_path) == before


def test_an_edit_stays_in_force_until_there_is_something_new_and_then_is_named(tmp_path):
    write(tmp_path, {"text": b"teh", "wav.scp": b"1"})
    make(tmp_path, {"text": b"the"})
    for _ in range(2):
        write(tmp_path, {"text": b"teh", "wav.scp": b"2"})
    with pytest.raises(FileError, match="text: this has been changed"):
        write(tmp_path, {"text": b"teh end", "wav.scp": b"3"})
    assert files(tmp_path) == {"text": b"the", "wav.scp": b"2"}


def test_writing_the_same_again_touches_nothing(tmp_path):
    write(tmp_path, {"train/text": b"1", "a": b"2"})
    before = {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*")}
    write(tmp_path, {"train/text": b"1", "a": b"2"})
    assert {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*")} == before


def test_a_ledger_that_was_cut_short_loses_only_its_last_entry(tmp_path):
    write(tmp_path, {"a": b"1", "b": b"2"})
    (ledger,) = tmp_path.glob(".*")
    ledger.write_bytes(ledger.read_bytes()[:-9])
    Ledger(tmp_path, "prepare").write("c", b"3")
    assert [*map(Ledger(tmp_path, "prepare").is_free, "abc")] == [True, False, True]


def test_a_page_is_replaced_only_while_it_is_as_written(tmp_path):
    save_output(page := tmp_path / "new/page.html", b"first")
    save_output(page, b"second")
    page.write_bytes(b"second, with my notes")
    with pytest.raises(FileError, match="has been changed"):
        save_output(page, b"third")
    assert files(tmp_path) == {"new/page.html": b"second, with my notes"}


@pytest.mark.parametrize("name", ["mine", "link", ".", "mine/page"])
def test_nothing_of_the_users_can_be_named_as_an_output(tmp_path, name):
    (make(tmp_path, {"mine": b"1"}) / "link").symlink_to("nowhere")
    with pytest.raises(FileError):
        check_output(tmp_path / name)


@pytest.fixture(params=["in one step", "in two"])
def renew(request, tmp_path, monkeypatch):
    """Replace the folder `model`, in which tbsr wrote a and sub/b."""
    if request.param == "in two":
        monkeypatch.setattr(outputs, "swap", lambda new, target: False)
    old = {"a": b"1", "sub/b": b"2"}
    make(tmp_path / "exp/model", old)
    written = {name: [content_digest(content)] for name, content in old.items()}

    def run(new, known=written):
        replace(tmp_path / "exp/model", make(tmp_path / "new", new), known, tmp_path / "scratch")
        return files(tmp_path / "exp")

    return run


def test_what_the_user_added_to_a_folder_stays_there(renew, tmp_path):
    model = make(tmp_path / "exp/model", {"LICENCE": b"x", "sub/.hidden/draft": b"y"})
    (model / "empty").mkdir()
    (model / "link").symlink_to("nowhere")
    theirs = {"model/LICENCE": b"x", "model/sub/.hidden/draft": b"y"}
    assert renew({"a": b"3"}) == theirs | {"model/a": b"3"}
    assert (model / "empty").is_dir() and (model / "link").is_symlink()


def test_a_folder_that_is_withdrawn_keeps_only_the_users_files(renew, tmp_path):
    make(tmp_path / "exp/model", {"drafts/x": b"y"})
    assert renew({}) == {"model/drafts/x": b"y"}


def test_an_untouched_folder_goes_without_a_trace(renew, tmp_path):
    assert renew({}) == {}
    assert not [*(tmp_path / "exp").iterdir()]


@pytest.mark.parametrize("theirs", [{"a": b"9"}, {"c": b"9"}, {"c/d": b"9"}])
def test_a_folder_with_a_change_or_an_obstacle_is_kept_whole(renew, tmp_path, theirs, caplog):
    before = files(make(tmp_path / "exp/model", theirs))
    kept = {f"model.kept/{name}": content for name, content in before.items()}
    assert renew({"a": b"3", "c": b"4"}) == kept | {"model/a": b"3", "model/c": b"4"}
    assert "model.kept" in caplog.text


def test_a_folder_of_which_nothing_is_known_is_kept_and_not_mixed_in(renew):
    kept = {"model.kept/a": b"1", "model.kept/sub/b": b"2"}
    assert renew({"c": b"3"}, known=None) == kept | {"model/c": b"3"}
