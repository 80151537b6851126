import os
import subprocess
import sys

import pytest

from narrative.runtime.errors import InputError
from narrative.runtime.outputs import check_not_input, resumable, whole_file, whole_folder


def names(folder):
    return sorted(entry.name for entry in folder.iterdir())


def write_folder(out, text):
    with whole_folder(out) as draft:
        (draft / "page").write_text(text)


def die_during(code, out):
    """Run code in a process that ends at `die()` without any cleaning up."""
    start = (
        "import os, sys; from pathlib import Path; from narrative.runtime.outputs import *\n"
        "out, die = Path(sys.argv[1]), lambda *_: os._exit(9)\n"
    )
    assert subprocess.run([sys.executable, "-c", start + code, out]).returncode == 9


def test_a_failure_keeps_the_old_file_and_leaves_no_draft(tmp_path):
    out = tmp_path / "causes.csv"
    out.write_text("old")
    with pytest.raises(KeyboardInterrupt), whole_file(out) as draft:
        draft.write_text("half")
        raise KeyboardInterrupt
    assert (out.read_text(), names(tmp_path)) == ("old", ["causes.csv"])


def test_a_killed_run_s_draft_goes_with_the_next_run(tmp_path):
    out = tmp_path / "causes.csv"
    die_during("with whole_file(out) as draft: draft.write_text('half'); die()", out)
    assert not out.exists()
    with whole_file(out) as draft:
        assert not draft.exists()
        draft.write_text("new")
    assert (out.read_text(), names(tmp_path)) == ("new", ["causes.csv"])


def test_a_private_output_stays_private(tmp_path):
    out = tmp_path / "causes.csv"
    out.touch(0o600)
    with whole_file(out) as draft:
        draft.write_text("new")
    assert out.stat().st_mode & 0o777 == 0o600


def test_a_pipe_is_not_replaced(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(InputError, match="ordinary file"), whole_file(tmp_path / "pipe"):
        pass


@pytest.mark.parametrize("output", [whole_file, whole_folder, lambda out: resumable(out, "a")])
def test_two_runs_cannot_share_an_output(output, tmp_path):
    out = tmp_path / "out"
    with output(out) as first:
        mine = first / "piece" if first.is_dir() else first
        mine.write_text("first")
        with pytest.raises(InputError, match="Another run"), output(out):
            pass
        assert mine.read_text() == "first"


def test_a_folder_is_replaced_despite_a_file_manager_s_litter(tmp_path):
    out = tmp_path / "out"
    write_folder(out, "old")
    (out / ".DS_Store").touch()
    write_folder(out, "new")
    assert ((out / "page").read_text(), names(tmp_path)) == ("new", ["out"])


def test_a_folder_with_the_user_s_files_is_kept(tmp_path):
    out = tmp_path / "out"
    write_folder(out, "old")
    (out / "notes.txt").write_text("mine")
    with pytest.raises(InputError, match=r"notes\.txt"):
        write_folder(out, "new")
    assert (out / "notes.txt").read_text() == "mine"


def test_the_current_folder_is_not_pulled_from_under_the_shell(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match="current folder"):
        write_folder(tmp_path, "new")


def test_a_folder_killed_between_its_renames_comes_back(tmp_path):
    out = tmp_path / "out"
    write_folder(out, "old")
    code = (
        "rename = Path.rename; Path.rename = lambda *paths: die(rename(*paths))\n"
        "with whole_folder(out): pass"
    )
    die_during(code, out)
    with pytest.raises(KeyboardInterrupt), whole_folder(out):
        raise KeyboardInterrupt
    assert ((out / "page").read_text(), names(tmp_path)) == ("old", ["out"])


@pytest.mark.parametrize(("fingerprint", "kept"), [("same", True), ("other", False)])
def test_pieces_go_only_to_the_same_work(fingerprint, kept, tmp_path):
    out = tmp_path / "out"
    die_during("with resumable(out, 'same') as work: (work / 'piece').touch(); die()", out)
    with resumable(out, fingerprint) as work:
        assert (work / "piece").exists() == kept
    assert names(tmp_path) == []


def test_a_failure_before_the_first_piece_leaves_nothing(tmp_path):
    with pytest.raises(InputError), resumable(tmp_path / "out", "a"):
        raise InputError("Bad input.")
    assert names(tmp_path) == []


def test_an_input_is_recognised_under_another_name(tmp_path):
    data, link = tmp_path / "deaths.csv", tmp_path / "link.csv"
    data.touch()
    link.symlink_to(data)
    check_not_input(tmp_path / "causes.csv", [data])
    for out, source in [(link, data), (tmp_path / "causes.csv", tmp_path)]:
        with pytest.raises(InputError, match="would change the input"):
            check_not_input(out, [source])
