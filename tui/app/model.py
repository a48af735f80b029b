"""The Model tab: how well the forecast does on this person's own days, and their adapter."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import datetime
from functools import partial
from itertools import zip_longest
from typing import TYPE_CHECKING, ClassVar

from textual import work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalGroup, VerticalScroll
from textual.content import Content
from textual.widgets import Static

from assistant import AssistantError, Person
from tui.app.pane import NO_HISTORY, Pane
from tui.app.scores import BreakdownBars, Scorecard, Scores, measure
from tui.app.setup import with_progress
from tui.app.store import Cancelled
from tui.app.text import GOOD, MUTED, WARNING, advice, line, lines, paragraph
from tui.clock import ClockFace, day_name
from tui.output import NETWORKS
from tui.runs import bar

if TYPE_CHECKING:
    from assistant import AdapterStatus, Outcome


@dataclass(frozen=True)
class ModelView:
    has_history: bool
    adapters: list[AdapterStatus]
    now: datetime
    face: ClockFace


class Model(Pane[ModelView]):
    ABOUT = (
        "A back-test on your latest days, beside rules of thumb that the model should beat: counting (your usual "
        "place at that time), last week, and staying put. "
        "An adapter is a small set of weights fitted to you alone. It is kept only if it beats the model in use on "
        "days that it did not learn from."
    )
    EMPTY = f"With some history, this shows how well the forecast does on your own days.\n\n{NO_HISTORY}"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("p", "personalise", "Personalise", tooltip="Fit an adapter to your history now"),
        Binding("b", "backtest", "Back-test", tooltip="Measure accuracy again"),
        Binding(
            "f", "backtest(True)", "Fair test", tooltip="Compare with a trial adapter that has not seen those days"
        ),
    ]

    def __init__(self, id: str) -> None:
        super().__init__(id=id)
        self.scores = Scores()
        self._breakdowns = [BreakdownBars() for _ in range(3)]
        self._view: ModelView | None = None
        self._outcome = Content()
        self._run = 0  # of the back-test; an earlier one stops when it sees that it is not the latest

    def compose_body(self) -> ComposeResult:
        adapter = Static(id="adapter", classes="box")
        adapter.border_title = "Your adapter"
        by_day, *others = self._breakdowns
        columns = VerticalGroup(VerticalGroup(adapter, *others), VerticalGroup(by_day), id="breakdowns")
        yield VerticalScroll(self.scores, columns, classes="main")

    def on_unmount(self) -> None:
        self._run += 1

    def read(self, person: Person) -> ModelView:
        now = person.now()
        known = person.history.position(now) is not None
        return ModelView(known, person.adapters.status(), now, ClockFace.of(person))

    def show(self, view: ModelView) -> None:
        before, self._view = self._view, view
        self.set_notice(None if view.has_history else advice(self.EMPTY))
        self.query_one("#adapter", Static).update(Content("\n\n").join(filter(None, [_adapters(view), self._outcome])))
        if view.has_history and not (before and before.has_history and before.adapters == view.adapters):
            self.action_backtest()

    @work
    async def action_backtest(self, fit_adapter: bool = False) -> None:
        if not (self._view and self._view.has_history):
            return
        self._run += 1
        run, user = self._run, self.shell.store.user
        doing, fraction = "Back-testing", 0.0

        def watch(task: str, done: float, total: float | None) -> None:
            nonlocal doing, fraction
            if run != self._run:
                raise Cancelled
            doing, fraction = task, done / total if total else 0.0

        def draw() -> None:
            if run == self._run:
                self._show_scores(line(f"{doing} ", (bar(fraction, 20), "$primary"), f" {fraction:.0%}"))

        draw()
        timer = self.set_interval(0.25, draw)
        try:
            self._show_scores(await self.shell.store.work(partial(measure, user=user, fit_adapter=fit_adapter), watch))
        except AssistantError as error:
            self._show_scores(advice(str(error)))
        except Cancelled:
            pass
        finally:
            timer.stop()

    def _show_scores(self, shown: Scorecard | Content) -> None:
        self.scores.show(shown)
        for bars, breakdown in zip_longest(self._breakdowns, () if isinstance(shown, Content) else shown.breakdowns):
            bars.show(breakdown)

    @work
    async def action_personalise(self) -> None:
        user = self.shell.store.user
        if user is None:
            return
        until = self.shell.store.clock() if self.shell.launch.looking_back else None
        try:
            outcomes = await with_progress(
                self.shell,
                "Personalising",
                lambda assistant, progress: assistant.models.personalize([user], until=until, progress=progress),
            )
        except AssistantError as error:
            self._outcome = paragraph(str(error), WARNING)
        else:
            said = [_verdict(each) for each in sorted(outcomes or (), key=lambda each: each.model != "transformer")]
            self._outcome = lines([("Just now", "bold"), *(said or ["Cancelled."])])
        self.reload()
        await self.loaded()
        self.call_after_refresh(self.query_one("#adapter").scroll_visible, animate=False)


def _verdict(outcome: Outcome) -> str:
    return f"{NETWORKS[outcome.model]}: {'kept' if outcome.kept else 'nothing kept'}; {outcome.reason}."


def _adapters(view: ModelView) -> Content:
    if not view.adapters:
        return advice("None, so the global model answers. `p` fits one, and keeps it only if it does better.")
    rows = []
    for adapter in view.adapters:
        state = (
            ("✓ in use", GOOD) if adapter.current else ("! skipped: the model has changed since (p refits)", WARNING)
        )
        fitted = view.face.moment(adapter.fitted.astimezone(view.now.tzinfo), view.now)
        until = day_name(adapter.trained_until.astimezone(view.now.tzinfo))
        rows += [
            line((f"{NETWORKS[adapter.model]:14}", "bold"), state),
            line(f"  Fitted {fitted}, on history up to {until}."),
            line((f"  Loss on days it had not seen: {adapter.loss_before:.3f} → {adapter.loss_after:.3f}", MUTED)),
        ]
    return lines(rows)
