"""Text for the screen. Everything is built as `Content`, never parsed as markup, so users' text stays text."""

import re
from collections.abc import Iterable

from textual.content import Content

from assistant import Building
from tui.app.themes import PLACE_COLOURS
from tui.output import printable

MUTED = "$foreground-muted"
KEY = "bold $text-accent"
WARNING = "bold $text-warning"
GOOD = "$text-success"
BAD = "$text-error"

Part = str | tuple[str, str] | Content


def line(*parts: Part) -> Content:
    """One line from texts and (text, style) pairs, with escape codes spelt out."""
    return Content.assemble(*map(_literal, parts))


def lines(rows: Iterable[Part]) -> Content:
    return Content("\n").join(map(line, rows))


def paragraph(text: str, style: str = "") -> Content:
    """Text that keeps its line breaks."""
    return Content.styled(printable(text, lines=True), style)


def advice(text: str) -> Content:
    """Our own prose, in which `backticks` mark a key or a command."""
    pieces = printable(text, lines=True).split("`")
    return Content.assemble(*((piece, KEY) if index % 2 else piece for index, piece in enumerate(pieces)))


def fit(part: Part, width: int, *, right: bool = False) -> Content:
    """Exactly `width` cells wide."""
    content = line(part).truncate(max(width, 0), ellipsis=True)
    gap = max(width - content.cell_length, 0)
    return content.pad_left(gap) if right else content.pad_right(gap)


def short_links(text: str) -> str:
    """A Teams link takes four lines, so only its host is left."""
    return re.sub(r"(https?://[^/\s]+/)\S{40,}", r"\1…", text)


def colour(index: int) -> str:
    return f"$place-{index % PLACE_COLOURS}"


def place_colour(building: Building | None) -> str:
    """Home lies between all the other places, so none of them shares its colour."""
    if building is None:
        return MUTED
    return colour(0 if building.type == "residence" else 1 + building.id % (PLACE_COLOURS - 1))


def _literal(part: Part) -> Content | str | tuple[str, str]:
    if isinstance(part, Content):
        return part
    return printable(part) if isinstance(part, str) else (printable(part[0]), part[1])
