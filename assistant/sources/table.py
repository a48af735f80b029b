"""Delimited text as people save it: any common separator, a title above the header, other names for the columns."""

import csv
import io
import re
import unicodedata
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass
from itertools import islice

from assistant.errors import AssistantError
from assistant.sources import limits
from assistant.sources.files import InputFile
from assistant.sources.values import Unusable

_SEPARATORS = ",;\t|"
_TITLE_LINES = 50
_LONGEST_HEADING = 200
_DECORATION = " \t\n\x1a\u00a0-=:`"  # a row of only these is empty, or a rule
_TIME = re.compile(r"\d:\d\d|\d{10}")

Vocabulary = Mapping[str, str]  # for each role that a column can have, its names, the likeliest first
Row = tuple[int, list[str]]  # a line number and the cells


@dataclass(frozen=True)
class Header:
    line: int
    separator: str
    names: list[str]
    columns: dict[str, int]  # by role

    def cells(self, row: list[str]) -> dict[str, str]:
        cells, width = {}, len(row)
        for role, index in self.columns.items():
            cells[role] = row[index].strip() if index < width else ""
        return cells

    def check_width(self, row: list[str]) -> None:
        if len(row) > len(self.names) and any(cell.strip() for cell in row[len(self.names) :]):
            raise Unusable("more cells than the header has", self.separator.join(row))

    def heading(self, role: str) -> str:
        return plain(self.names[self.columns[role]]) if role in self.columns else ""

    def unused(self) -> list[str]:
        return [name for index, name in enumerate(self.names) if name and index not in self.columns.values()]


def plain(name: str) -> str:
    """A column's name without case, accents, punctuation or a unit in brackets."""
    letters = unicodedata.normalize("NFKD", re.sub(r"[(\[][^(\[]*[)\]]", "", name)[:_LONGEST_HEADING].casefold())
    return re.sub(r"[^a-z0-9]", "", letters)


def find_header(head: str, vocabulary: Vocabulary, enough: Callable[[Collection[str]], bool]) -> Header | None:
    """Of the first lines that name enough columns, the one that names the most."""
    if head.lstrip().startswith(("{", "<")):
        return None  # JSON or XML, of which a Takeout has thousands
    best = None
    for number, line in enumerate(islice(io.StringIO(head, newline=None), _TITLE_LINES), 1):
        for separator in [mark for mark in _SEPARATORS if mark in line] or _SEPARATORS[0]:
            names = [name.strip() for name in next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])]
            columns = _roles(names, vocabulary)
            if enough(columns) and (best is None or len(columns) > len(best.columns)):
                best = Header(number, separator, names, columns)
    return best


def _roles(names: list[str], vocabulary: Vocabulary) -> dict[str, int]:
    free = {plain(name): index for index, name in reversed(list(enumerate(names))) if name}
    columns = {}
    for role, known in vocabulary.items():
        if found := next((name for name in known.split() if name in free), None):
            columns[role] = free.pop(found)
    return columns


class Table:
    """The rows under a header."""

    def __init__(self, file: InputFile, header: Header) -> None:
        self.file, self.header = file, header
        for index in header.columns.values():
            if header.names.count(name := header.names[index]) > 1:
                raise AssistantError(f"{file.name} has two columns called {name!r}. Rename or remove one.")

    def rows(self) -> Iterator[Row]:
        """Leaves out empty rows, and the header where joined files repeat it."""
        above, names = self.header.line, self.header.names
        line = above + 1  # where the row that is being read begins

        def lines() -> Iterator[str]:
            for block in self.file.blocks():
                lines_before = above + reader.line_num
                yield from io.StringIO(block)
                if line <= lines_before and len(block) >= limits.LINE_CHARACTERS:
                    raise csv.Error(f"a row is longer than the limit of {limits.LINE_CHARACTERS:,} characters")

        reader = csv.reader(islice(lines(), above, None), delimiter=self.header.separator, skipinitialspace=True)
        try:
            for row in reader:
                last_line = above + reader.line_num
                if last_line > line and self._swallowed_rows(row):
                    raise csv.Error("a quotation mark is never closed")
                is_empty = not "".join(row).strip(_DECORATION)
                if not (is_empty or (row[0].strip("\ufeff ") == names[0] and [*map(str.strip, row[1:])] == names[1:])):
                    yield line, row
                line = last_line + 1
        except csv.Error as error:
            raise AssistantError(f"{self.file.name}, line {line}: {error}. Check the quotation marks there.") from None

    def _swallowed_rows(self, row: list[str]) -> bool:
        """Whether a cell holds a line that is itself like a row. A note of several lines does not."""
        dated = next((index for index, cell in enumerate(row) if "\n" not in cell and _TIME.search(cell)), None)
        later_lines = (line.split(self.header.separator) for cell in row for line in cell.split("\n")[1:])
        return any(
            len(cells) >= len(self.header.names) and (dated is None or any(map(_TIME.search, cells[dated : dated + 1])))
            for cells in later_lines
        )


def take_rows(file: InputFile, header: Header, take: Callable[[dict[str, str]], None]) -> None:
    """For a list that is taken whole or not at all. `take` gets each row's cells, and may raise Unusable."""
    for line, row in Table(file, header).rows():
        try:
            header.check_width(row)
            take(header.cells(row))
        except Unusable as problem:
            problem.value = header.separator.join(row) if problem.value is None else problem.value
            where = problem.skipped(f"line {line}").where
            raise AssistantError(f"{file.name} has {problem.reason} in {where}. None of it was used.") from None
