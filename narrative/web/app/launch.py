"""Open the app: take its folder, serve it on loopback, and show it in the browser."""

import html
import logging
import os
import sys
import threading
import webbrowser
from pathlib import Path

from filelock import FileLock, Timeout

from narrative.explain.verdicts import check_explainable
from narrative.model.loading import EXPERT, WHO, load
from narrative.runtime.errors import InputError, option
from narrative.runtime.outputs import OWNER_ONLY_FOLDER, whole_file
from narrative.web import server
from narrative.web.app.site import create_app, entrance
from narrative.web.security import new_token

log = logging.getLogger(__name__)

_LOCK, _LINK, _OPENER = ".narrative-app.lock", ".link", "open.html"
_MARK = ".narrative-app"  # shows that the folder is ours


def default_folder() -> Path:
    """In plain sight: it is not synced as Documents often is, and confined browsers can read it."""
    return Path.home() / "narrative-app"


def serve_app(
    folder: Path | None = None, port: int = 0, model: str = WHO, browser: bool = True
) -> None:
    """Serve until interrupted. If the folder's app is already open, only show that one.

    Args:
        folder: Where the runs are kept.
        port: 0 takes any free one.
        model: A model folder, or the name of a built-in trained model.
        browser: Whether to open the page, besides logging its link.
    """
    _check_model(model)
    folder = _own_folder(folder or default_folder())

    def show(link: str) -> None:
        log.info("Runs are kept in %s. Keep this window open while you use the app.", folder)
        _write_link(folder, link)
        if browser:
            threading.Thread(target=_open_browser, args=(folder, link), daemon=True).start()

    lock = FileLock(folder / _LOCK)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        _show_running(folder, browser)
        return
    try:
        _forget_link(folder)
        token = new_token()
        app, address = create_app(folder, token, model), server.Address(port=port)
        server.run(app, address, authenticated=True, ready=show, path=entrance(token))
    finally:
        _forget_link(folder)
        lock.release()


def _check_model(model: str) -> None:
    if model in EXPERT:
        raise InputError(
            f"The app explains deaths, which {model} cannot. Leave out {option('model')}, or use "
            "`narrative report`."
        )
    if model != WHO:
        check_explainable(load(model))


def _own_folder(folder: Path) -> Path:
    """Make the folder, for its owner alone. One that holds other things is not taken over."""
    folder = folder.expanduser().resolve()
    if not (folder / _MARK).exists():
        if folder.exists() and any(folder.iterdir()):
            raise InputError(
                f"{folder} holds other files, and the app needs a folder of its own. Name a new "
                f"one with {option('folder')}."
            )
        folder.mkdir(OWNER_ONLY_FOLDER, parents=True, exist_ok=True)
        (folder / _MARK).touch()
    if os.name == "posix":
        folder.chmod(OWNER_ONLY_FOLDER)
    return folder


def _write_link(folder: Path, link: str) -> None:
    target = html.escape(link)
    opener = (
        f'<!doctype html><meta charset="utf-8"><meta http-equiv="refresh" content="0;url={target}">'
        f'<title>narrative</title><a href="{target}">Open narrative</a>'
    )
    for name, text in ((_OPENER, opener), (_LINK, link)):
        with whole_file(folder / name, private=True) as draft:
            draft.write_text(text, "utf-8")


def _forget_link(folder: Path) -> None:
    for name in (_OPENER, _LINK):
        (folder / name).unlink(missing_ok=True)


def _open_browser(folder: Path, link: str) -> None:
    """Outside Windows every user can read a program's arguments, so the link goes in a file."""
    webbrowser.open(link if sys.platform == "win32" else (folder / _OPENER).as_uri())


def _show_running(folder: Path, browser: bool) -> None:
    try:
        link = (folder / _LINK).read_text("utf-8")
    except FileNotFoundError:
        raise InputError("The app is already starting in another window. Use that one.") from None
    log.info("The app is already open in another window, at %s", link)
    if browser:
        _open_browser(folder, link)
