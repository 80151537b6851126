import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from narrative.runtime.destinations import OutputFile, OutputFolder, check_not_input
from narrative.runtime.errors import InputError
from narrative.runtime.outputs import resumable, whole_file


def names(folder):
    return sorted(entry.name for entry in folder.iterdir())


def whole_folder(out, kind="report", private=False):
    return OutputFolder(out, kind, private).draft()


def write_file(out, text, kind="predictions", **options):
    with OutputFile(out, kind, **options).draft() as draft:
        draft.write_text(text)


def write_folder(out, text, **options):
    with whole_folder(out, **options) as draft:
        (draft / "page").write_text(text)


def die_during(code, out):
    """Run code in a process that ends at `die()` without any cleaning up."""
    start = (
        "import os, sys; from pathlib import Path; from narrative.runtime.destinations import *\n"
        "from narrative.runtime.outputs import *\n"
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
        "with OutputFolder(out, 'report').draft(): pass"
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


def test_a_file_replaces_only_its_own_kind_unedited(tmp_path):
    out = tmp_path / "causes.csv"
    out.write_text("mine")
    with pytest.raises(InputError, match="nothing shows"):
        write_file(out, "new")
    out.write_text("")  # as `mktemp` leaves it
    for text in ("first", "second"):
        write_file(out, text)
    with pytest.raises(InputError, match="holds predictions, not word vectors"):
        write_file(out, "new", "word vectors")
    assert out.read_text() == "second"
    out.write_text("edited")
    with pytest.raises(InputError, match="was edited"):
        write_file(out, "new", recognise=lambda _: True)
    assert out.read_text() == "edited"


def test_an_edit_during_the_work_is_kept(tmp_path):
    out = tmp_path / "causes.csv"
    write_file(out, "first")
    with (
        pytest.raises(InputError, match="was edited"),
        OutputFile(out, "predictions").draft() as new,
    ):
        new.write_text("second")
        out.write_text("edited")
    assert out.read_text() == "edited"


def test_a_kill_between_the_receipt_and_the_file_blocks_nothing(tmp_path):
    out = tmp_path / "causes.csv"
    write_file(out, "first")
    code = (
        "replace = Path.replace; Path.replace = lambda *paths: die(replace(*paths))\n"
        "with OutputFile(out, 'predictions').draft() as draft: draft.write_text('second')"
    )
    die_during(code, out)
    assert out.read_text() == "first"
    write_file(out, "third")
    assert out.read_text() == "third"


def test_a_recognised_file_without_a_receipt_is_kept_aside(tmp_path):
    out = tmp_path / "causes.csv"
    out.write_text("old")
    for text in ("first", "second"):
        write_file(out, text, recognise=lambda _: True)
    found = {file.name: file.read_text() for file in tmp_path.glob("*.csv")}
    assert found == {"causes.csv": "second", "causes-earlier-1.csv": "old"}


def test_a_folder_replaces_only_its_own_kind_unedited(tmp_path):
    out = tmp_path / "out"
    write_folder(out, "old")
    with pytest.raises(InputError, match=r"another command's output \(report\)"):
        write_folder(out, "new", kind="model")
    (out / "page").write_text("odd")
    with pytest.raises(InputError, match=r"was edited .*\(page\)"):
        write_folder(out, "new")
    assert (out / "page").read_text() == "odd"


def test_a_folder_of_version_0_1_is_judged_by_its_names_and_times(tmp_path):
    out = tmp_path / "out"
    out.mkdir()
    (out / "csmf.csv").write_text("old")
    (out / ".narrative-files").write_text("csmf.csv\nreport.html")
    written = (out / "csmf.csv").stat().st_mtime
    with pytest.raises(InputError, match="another command"):
        write_folder(out, "new", kind="model")
    os.utime(out / "csmf.csv", (written, written + 60))
    with pytest.raises(InputError, match="was edited"):
        write_folder(out, "new", kind="cause fractions")
    os.utime(out / "csmf.csv", (written, written))
    write_folder(out, "new", kind="cause fractions")
    assert (out / "page").read_text() == "new"


def test_narratives_are_readable_by_their_owner_alone(tmp_path):
    folder, file = tmp_path / "pages", tmp_path / "export.csv"
    for private in (False, True):
        write_folder(folder, "text", private=private)
        write_file(file, "text", private=private)
    modes = [path.stat().st_mode & 0o777 for path in (folder, folder / "page", file)]
    assert modes == [0o700, 0o600, 0o600]


def test_an_output_that_excel_holds_is_found_before_the_work(tmp_path, monkeypatch):
    write_folder(tmp_path / "out", "old")
    write_file(tmp_path / "page", "old")
    really_open = Path.open

    def as_on_windows(path, mode="r", *more, **options):
        if path.name == "page" and "+" in mode:
            raise PermissionError(13, "Permission denied")
        return really_open(path, mode, *more, **options)

    monkeypatch.setattr(Path, "open", as_on_windows)
    with pytest.raises(InputError, match="such as Excel"):
        OutputFolder(tmp_path / "out", "report")
    with pytest.raises(InputError, match="such as Excel"):
        OutputFile(tmp_path / "page", "predictions")


def test_no_command_replaces_a_model_or_a_user_s_table(cli, model, tmp_path):
    folder, data, mine = tmp_path / "model", tmp_path / "deaths.csv", tmp_path / "mine.csv"
    model.save(folder)
    for file in (data, mine):
        file.write_text("id,age,narrative,cause\n1,50,cough and fever,Pneumonia\n")
    before = {file: file.read_bytes() for file in tmp_path.rglob("*") if file.is_file()}
    for command in (
        ["csmf", data, "--model", folder, "--out", folder],
        ["explain", data, "--model", folder, "--out", folder],
        ["validate", data, "--out", folder],
        ["demo", "--out", folder],
        ["train", data, "--from", folder, "--out", folder],
        ["predict", data, "--model", folder, "--out", mine],
        ["vectors", "--model", folder, "--out", folder / "model.json"],
    ):
        code, said = cli(*command)
        assert (code, "--out" in said) == (2, True), said
    assert {file: file.read_bytes() for file in tmp_path.rglob("*") if file.is_file()} == before


@pytest.mark.slow
def test_sigterm_during_a_network_s_fit_is_a_failure():
    script = (
        "import os, signal, torch\n"
        "from narrative import train\n"
        "from tests.synthetic import TINY, make_deaths\n"
        "from torch.optim.optimizer import register_optimizer_step_post_hook as after_step\n"
        "after_step(lambda *_: os.kill(os.getpid(), signal.SIGTERM))\n"
        "train(make_deaths(60), method='cnn', config=TINY)"
    )
    ended = subprocess.run([sys.executable, "-c", script], cwd=Path(__file__).parents[2])
    assert ended.returncode == -signal.SIGTERM
