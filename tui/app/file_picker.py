"""Picking a file or folder: type a path, drop one on the terminal, or walk the list."""

import os
import shlex
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import ClassVar

from textual import on, work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.widgets import Button, Input
from textual.worker import get_current_worker

from tui.app.dialogs import Dialog, Wording
from tui.app.text import MUTED, line
from tui.app.widgets.rows import Rows

SIGN_IN = "\0"  # the answer of someone who has a server instead; no path can be this


class FilePicker(Dialog[str]):
    """Enter takes what is typed, unless the person has moved into the list. Tab takes the list's entry."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up", "step(-1)", show=False),
        Binding("down", "step(1)", show=False),
        Binding("tab", "complete", show=False),
        Binding("ctrl+s", "sign_in", show=False),
    ]

    def __init__(self, wording: Wording, value: str, endings: Sequence[str], *, or_sign_in: bool = False) -> None:
        """Files with `endings` are listed first, in that order."""
        super().__init__(wording)
        self._endings, self._or_sign_in = endings, or_sign_in
        # Selected, so that a path or a URL that is typed or dropped replaces it.
        self._offered = _likely_folder(endings)
        self._input = Input(value or self._offered, "Type a path, or pick from this folder", compact=True)
        self._input.select_on_focus = not value
        self.rows: Rows[str] = Rows(lambda name, _: line((name, "bold" if name.endswith(os.sep) else "")), id="files")
        self.rows.can_focus = False
        self._in_list = False

    def compose_body(self) -> ComposeResult:
        yield from (self._input, self.rows)

    def compose_buttons(self) -> ComposeResult:
        if self._or_sign_in:
            yield Button(line("Sign in (ctrl+s)"), id="sign-in", compact=True)

    @on(Button.Pressed, "#sign-in")
    def action_sign_in(self) -> None:
        if self._or_sign_in:
            super().close(SIGN_IN)

    def on_mount(self) -> None:
        self._list(self._input.value)

    def on_input_changed(self, event: Input.Changed) -> None:
        self._in_list = False
        self._list(event.value)

    @work(thread=True, exclusive=True)
    def _list(self, typed: str) -> None:
        names = entries_for(typed, self._endings)
        if not get_current_worker().is_cancelled:
            self.app.call_from_thread(self._show, typed, names)

    def _show(self, typed: str, names: list[str]) -> None:
        if typed == self._input.value:
            self.rows.empty = line(("" if "://" in typed else "No file starts with that.", MUTED))
            self.rows.show(names, cursor=0)

    def on_click(self) -> None:
        self._in_list |= self.rows.is_mouse_over

    def action_step(self, by: int) -> None:
        self._in_list = True
        self.rows.action_step(by)

    def action_complete(self) -> str | None:
        name = self.rows.current
        folder = os.path.split(self._input.value)[0]
        path = None if name is None else os.path.join(folder, name)  # noqa: PTH118 - Path drops a final separator
        if path is None or path == self._input.value:
            self.focus_next()
        else:
            self._input.value, self._input.cursor_position = path, len(path)
        return path

    @on(Rows.Chosen)
    def _take_entry(self) -> None:
        if (path := self.action_complete()) and not path.endswith(os.sep):
            self.close(path)

    @on(Input.Submitted)
    def _submit(self) -> None:
        typed = as_typed(self._input.value)
        if self.rows.items and (self._in_list or not os.path.lexists(typed)):
            self._take_entry()
        else:
            self.accept()

    def accept(self) -> None:
        if self._input.value == self._offered and not self._in_list:  # not the whole folder
            self._take_entry()
            return
        if self._in_list and self.rows.current:
            self.action_complete()
        if typed := as_typed(self._input.value):
            self.close(typed)

    def close(self, answer: str | None) -> None:
        super().close(answer and as_typed(answer))


def as_typed(text: str) -> str:
    """The path that was meant. A terminal quotes or escapes a file that is dropped on it."""
    text = text.strip()
    with suppress(ValueError):
        if not os.path.lexists(text) and len(words := shlex.split(text, posix=os.name != "nt")) == 1:
            text = words[0].strip('"')
    return os.path.expanduser(text)  # noqa: PTH111 - Path would mangle a URL


def _likely_folder(endings: Sequence[str]) -> str:
    """This one, unless only the downloads hold such a file."""
    folders = ("", f"~{os.sep}Downloads{os.sep}")
    return next(
        (each for each in folders if any(name.lower().endswith(tuple(endings)) for name in entries_for(each))), ""
    )


def entries_for(typed: str, endings: Sequence[str] = ()) -> list[str]:
    """What is in the typed folder and starts with the typed name. Hidden ones are there only when asked for."""
    folder, start = os.path.split(typed)
    try:
        with os.scandir(Path(folder).expanduser()) as found:
            names = [
                entry.name + os.sep * entry.is_dir()
                for entry in found
                if entry.name.casefold().startswith(start.casefold()) and (start or not entry.name.startswith("."))
            ]
    except (OSError, ValueError, RuntimeError):
        return []
    order = (*endings, os.sep, "")
    names.sort(key=lambda name: (next(n for n, end in enumerate(order) if name.lower().endswith(end)), name.casefold()))
    return names if start else [*names, f"..{os.sep}"]
