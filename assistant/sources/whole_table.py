"""A list that is taken whole or not at all: one that is wrong in a line is mended, not half used."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from assistant.errors import AssistantError
from assistant.sources.files import Files, InputFile
from assistant.sources.table import Header, Table
from assistant.sources.values import Unusable


@contextmanager
def only_file(path: Path, content: str) -> Iterator[InputFile]:
    with closing(Files()) as finder:
        files = list(finder.under(Path(path)))
        if len(files) != 1:
            raise AssistantError(f"{path} holds {len(files)} files. Give one CSV of {content}.")
        yield files[0]


def take_rows(file: InputFile, header: Header, take: Callable[[dict[str, str]], None]) -> None:
    """`take` gets each row's cells by role, and raises Unusable for one that is wrong."""
    for line, row in Table(file, header).rows():
        try:
            header.check_width(row)
            take(header.cells(row))
        except Unusable as problem:
            problem.value = header.separator.join(row) if problem.value is None else problem.value
            where = problem.skipped(f"line {line}").where
            raise AssistantError(f"{file.name} has {problem.reason} in {where}. None of it was used.") from None
