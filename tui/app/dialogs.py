"""Questions that take over the screen. Escape always leaves one, with None for its answer."""

from __future__ import annotations

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import ClassVar, Generic, TypeVar

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical, VerticalScroll
from textual.content import Content
from textual.screen import ModalScreen
from textual.widget import Widget
from textual.widgets import Button, Input, ProgressBar, Static

from tui.app.store import Cancelled
from tui.app.text import BAD, GOOD, MUTED, line, lines, paragraph
from tui.app.widgets.rows import Rows
from tui.output import printable

Answer = TypeVar("Answer")
FRAME_LINES = 5  # of border, padding and buttons


@dataclass(frozen=True)
class Wording:
    title: str
    prompt: Content | None = None
    accept: str | None = "OK"
    leave: str | None = "Cancel"
    problem: str = ""  # why the last answer did not work
    banner: Content | None = None  # above the dialog, in place of the screen behind it


class Dialog(ModalScreen[Answer | None]):
    AUTO_FOCUS = "Input, .reading, Button"
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "leave", "Cancel")]

    def __init__(self, wording: Wording) -> None:
        super().__init__(classes="-alone" if wording.banner else "")
        self.wording = wording

    def compose(self) -> ComposeResult:
        words = self.wording
        with Vertical(classes="dialog") as box:
            box.border_title = line(words.title)
            above = [words.banner, paragraph(f"✗ {words.problem}", BAD) if words.problem else words.prompt]
            if any(above):
                yield VerticalScroll(
                    Static(Content("\n\n").join(filter(None, above))), classes="prompt", can_focus=False
                )
            yield from self.compose_body()
            with Horizontal(classes="buttons"):
                yield from self.compose_buttons()
                if words.accept:
                    yield Button(line(words.accept), "primary", id="accept", compact=True)
                if words.leave:
                    yield Button(line(f"{words.leave} (esc)"), id="leave", compact=True)

    def compose_body(self) -> ComposeResult:
        yield from ()

    def compose_buttons(self) -> ComposeResult:
        """Those before the usual two."""
        yield from ()

    def on_resize(self) -> None:
        self.call_after_refresh(self._fit_reading)

    def _fit_reading(self) -> None:
        """A long text scrolls in the room that is left. The stylesheet alone would cut its end off."""
        above = sum(prompt.outer_size.height + 1 for prompt in self.query(".prompt"))
        for reading in self.query(".reading"):
            reading.styles.max_height = max(1, self.size.height - FRAME_LINES - above)

    @on(Button.Pressed, "#accept")
    def press_accept(self) -> None:
        self.accept()

    @on(Button.Pressed, "#leave")
    def press_leave(self) -> None:
        self.action_leave()

    def accept(self) -> None:
        self.close(None)

    def action_leave(self) -> None:
        self.close(None)

    def close(self, answer: Answer | None) -> None:
        if self.is_active:  # A second key press may arrive before the first has closed it.
            self.dismiss(answer)


class Confirm(Dialog[bool]):
    AUTO_FOCUS = "#leave"  # What needs confirming cannot be undone, so a stray Enter must not do it.

    def accept(self) -> None:
        self.close(True)


class AskText(Dialog[str]):
    def __init__(self, wording: Wording, value: str = "", placeholder: str = "") -> None:
        super().__init__(wording)
        self._input = Input(printable(value), placeholder, compact=True)

    def compose_body(self) -> ComposeResult:
        yield self._input

    @on(Input.Submitted)
    def accept(self) -> None:
        self.close(self._input.value.strip() or None)


class Choose(Dialog[Answer], Generic[Answer]):
    """One of a list, which typing narrows."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up", "step(-1)", show=False),
        Binding("down", "step(1)", show=False),
        Binding("pageup", "step(-8)", show=False),
        Binding("pagedown", "step(8)", show=False),
    ]

    def __init__(
        self,
        wording: Wording,
        choices: Sequence[Answer],
        label: Callable[[Answer], str] = str,
        *,
        or_typed: Callable[[str], Answer] | None = None,
        typed_first: bool = False,
    ) -> None:
        """With `or_typed`, what is typed is offered too: after what it matches, unless `typed_first`."""
        super().__init__(wording)
        self._choices, self._label, self._or_typed = choices, label, or_typed
        self._typed_first = typed_first
        nothing = line(("Nothing matches." * (not or_typed), MUTED))
        self.rows: Rows[Answer] = Rows(lambda item, _: line(label(item)), empty=nothing)
        self.rows.can_focus = False
        self.rows.styles.height = max(1, min(len(choices), 10))

    def compose_body(self) -> ComposeResult:
        yield Input(placeholder="Type to narrow the list" * bool(self._choices), compact=True)
        yield self.rows

    def on_mount(self) -> None:
        self.rows.show(self._choices)

    def on_input_changed(self, event: Input.Changed) -> None:
        typed = event.value.strip().casefold()
        found = [choice for choice in self._choices if typed in self._label(choice).casefold()]
        found.sort(key=lambda choice: self._label(choice).casefold() != typed)
        if self._or_typed and typed and not (found and self._label(found[0]).casefold() == typed):
            found.insert(0 if self._typed_first else len(found), self._or_typed(event.value.strip()))
        self.rows.show(found, cursor=0)

    def action_step(self, by: int) -> None:
        self.rows.action_step(by)

    @on(Input.Submitted)
    @on(Rows.Chosen)
    def accept(self) -> None:
        if self.rows.current is not None:
            self.close(self.rows.current)


class Tick(Dialog[list[Answer]], Generic[Answer]):
    """Any of a list. None is ticked at first, so that a stray Enter changes nothing."""

    AUTO_FOCUS = "Rows"
    BINDINGS: ClassVar[list[BindingType]] = [Binding("space", "tick", show=False)]

    def __init__(self, wording: Wording, choices: Sequence[Answer], draw: Callable[[Answer, int], Content]) -> None:
        super().__init__(wording)
        self._choices, self._ticked = choices, set[Answer]()
        self.rows: Rows[Answer] = Rows(
            lambda item, width: line(("[✓] ", GOOD) if item in self._ticked else "[ ] ", draw(item, width - 4))
        )
        self.rows.styles.height = min(len(choices), 8)

    def compose_body(self) -> ComposeResult:
        yield self.rows

    def on_mount(self) -> None:
        self.rows.show(self._choices)

    def action_tick(self) -> None:
        self._ticked ^= {self._choices[self.rows.cursor]}
        self.rows.refresh()

    @on(Rows.Chosen)
    def accept(self) -> None:
        self.close([choice for choice in self._choices if choice in self._ticked])


class Show(Dialog[None]):
    """Something to read."""

    def __init__(self, wording: Wording, body: Content | Widget) -> None:
        super().__init__(wording)
        self._body = Static(body) if isinstance(body, Content) else body

    BINDINGS: ClassVar[list[BindingType]] = [Binding("enter,q,question_mark", "leave", show=False)]

    def compose_body(self) -> ComposeResult:
        yield VerticalScroll(self._body, classes="reading")


class Working(Dialog[None]):
    """The progress of slow work. Leaving asks the work to stop; whoever started it closes the dialog."""

    def __init__(self, title: str) -> None:
        super().__init__(Wording(title, accept=None))
        self._cancelled = threading.Event()
        self._latest: tuple[str, float, float | None] = ("Starting", 0, None)

    def compose_body(self) -> ComposeResult:
        yield Static(lines(["Starting"]), id="task")
        yield ProgressBar(show_eta=False)

    def on_mount(self) -> None:
        self.set_interval(0.1, self._draw)

    def report(self, task: str, done: float, total: float | None) -> None:
        """Called from the work's thread, perhaps thousands of times a second."""
        if self._cancelled.is_set():
            raise Cancelled
        self._latest = (task, done, total)

    def action_leave(self) -> None:
        self._cancelled.set()

    async def finish(self) -> None:
        if self.is_active:
            await self.dismiss()

    def _draw(self) -> None:
        task, done, total = self._latest
        self.query_one("#task", Static).update(line("Stopping…" if self._cancelled.is_set() else task), layout=False)
        self.query_one(ProgressBar).update(total=total, progress=done)
