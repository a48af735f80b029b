"""A back-test as bars: the model beside the rules of thumb."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from typing import TYPE_CHECKING

from textual.content import Content
from textual.widget import Widget

from assistant import Assistant
from assistant.progress import Progress
from tui.app.text import MUTED, advice, fit, line, lines
from tui.clock import day_name
from tui.runs import bar

if TYPE_CHECKING:
    from assistant import Backtest

MOST_ROWS = 21
OURS = ("personalised", "global")
NAME_CELLS, MEANING_CELLS, FIGURE_CELLS, LONGEST_BAR = 15, 32, 10, 50


@dataclass(frozen=True)
class Breakdown:
    title: str
    headings: tuple[str, str]  # the model's column, and the one that it is set against
    shares: dict[str, tuple[float, float]]


@dataclass(frozen=True)
class Scorecard:
    verdict: str
    period: str
    headings: tuple[str, ...]
    shares: dict[str, list[float]]  # by method, one for each heading
    meanings: dict[str, str]
    notes: list[str]
    breakdowns: tuple[Breakdown, ...] = ()


def measure(assistant: Assistant, progress: Progress, user: str | None, fit_adapter: bool) -> Scorecard:
    """Seconds of work, for a thread of its own."""
    from assistant import backtest
    from tui.scorecard import METHODS, QUESTIONS, VERDICTS

    with assistant.person(user) as person:
        result = backtest(person, fit=fit_adapter, progress=progress)
    questions, days = result.questions, result.days()
    return Scorecard(
        VERDICTS[result.verdict().standing],
        f"{day_name(days[0], year=False)} to {day_name(days[-1])}",
        tuple(QUESTIONS[each] for each in questions),
        {
            method: [figures.mean(method, each, "building") or 0.0 for each in questions]
            for method, figures in result.contenders(*questions).items()
        },
        METHODS,
        [note.replace("`wherenext evaluate --fit`", "`f`") for note in result.notes],
        _breakdowns(result),
    )


def _breakdowns(result: Backtest) -> tuple[Breakdown, ...]:
    """Of the main question: by day, by type of place, and by how sure the model was."""
    from assistant import CONFIDENCES
    from tui.scorecard import QUESTIONS

    main, (method, figures), rule = result.questions[0], result.model, result.verdict().rivals[0]

    def against_the_rule(topic: str, case: str) -> tuple[float, float]:
        return figures.mean(method, topic, case) or 0.0, result.figures.mean(rule, topic, case) or 0.0

    by_date, by_type = f"{main}_by_date", f"{main}_by_place_type"
    days = sorted(figures.sums(method, by_date))[-MOST_ROWS:]
    types = sorted(figures.sums(method, by_type), key=lambda kind: -figures.count(method, by_type, kind))[:MOST_ROWS]
    right, said = f"{main}_right", f"{main}_said"
    return (
        Breakdown(
            f"{QUESTIONS[main]}, day by day",
            (method, rule),
            {day_name(date.fromisoformat(day), year=False): against_the_rule(by_date, day) for day in days},
        ),
        Breakdown(
            "By the type of place you were at",
            (method, rule),
            {kind: against_the_rule(by_type, kind) for kind in types},
        ),
        Breakdown(
            "By how sure it was",
            ("it was right", "it said"),
            {
                case: (figures.mean(method, right, case) or 0.0, figures.mean(method, said, case) or 0.0)
                for case in CONFIDENCES
                if figures.count(method, said, case)
            },
        ),
    )


class Scores(Widget):
    def __init__(self) -> None:
        super().__init__(classes="box")
        self.shown: Scorecard | Content = Content()
        self.border_title = "Accuracy"

    def show(self, shown: Scorecard | Content) -> None:
        """A scorecard, or the words that stand in for one."""
        self.shown = shown
        self.border_title = "Accuracy" if isinstance(shown, Content) else f"Accuracy on your own days: {shown.period}"
        self.refresh(layout=True)

    def get_content_height(self, container: object, viewport: object, width: int) -> int:
        return self._draw(width).get_height({}, width)

    def render(self) -> Content:
        return self._draw(self.size.width)

    def _draw(self, width: int) -> Content:
        card = self.shown
        if isinstance(card, Content):
            return card
        left = NAME_CELLS + MEANING_CELLS * (width >= 110)
        best = [max(column) for column in zip(*card.shares.values(), strict=True)]
        rows = [line(" " * left, *_headings(card.headings, width - left))]
        for method, shares in card.shares.items():
            ours = method in OURS
            name = line((method.ljust(NAME_CELLS), "bold" * ours), (card.meanings[method] * (left > NAME_CELLS), MUTED))
            cells = _bar_cells(width - left, len(shares))
            bars = (_share(share, cells, ours, best=share == top) for share, top in zip(shares, best, strict=True))
            rows.append(line(fit(name, left), *bars))
        key = ("How often the building was right, from earlier records only. ★ is best.", MUTED)
        return lines([(card.verdict, "bold"), "", *rows, "", key, *map(advice, card.notes)])


class BreakdownBars(Widget):
    """Out of sight until it has one."""

    def __init__(self) -> None:
        super().__init__(classes="box")
        self.show(None)

    def show(self, shown: Breakdown | None) -> None:
        self._shown, self.display = shown, bool(shown and shown.shares)
        self.border_title = shown.title if shown else None
        self.styles.min_height = len(shown.shares) + 3 if shown else 0
        self.refresh(layout=True)

    def get_content_height(self, container: object, viewport: object, width: int) -> int:
        return len(self._shown.shares) + 1 if self._shown else 0

    def render(self) -> Content:
        if self._shown is None:
            return Content()
        width = self.size.width - NAME_CELLS
        cells = _bar_cells(width, 2)
        rows = (
            line(fit(case, NAME_CELLS), _share(ours, cells, True), _share(other, cells, False))
            for case, (ours, other) in self._shown.shares.items()
        )
        apart = Content("\n" * min(max(self.size.height // len(self._shown.shares), 1), 2))
        return lines([line(" " * NAME_CELLS, *_headings(self._shown.headings, width)), apart.join(rows)])


def _bar_cells(width: int, columns: int) -> int:
    return max(0, min(width // columns - FIGURE_CELLS, LONGEST_BAR))


def _headings(headings: Sequence[str], width: int) -> Iterator[Content]:
    return (fit((heading, MUTED), _bar_cells(width, len(headings)) + FIGURE_CELLS) for heading in headings)


def _share(share: float, cells: int, ours: bool, *, best: bool = False) -> Content:
    return line(f"{share:6.1%}{'★' if best else ' '} ", (bar(share, cells), "$primary" if ours else MUTED), "  ")
