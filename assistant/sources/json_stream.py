"""The items of a JSON document of any size, one at a time, in bounded memory."""

import json
import re
from collections.abc import Iterator
from typing import Any

from assistant.errors import AssistantError
from assistant.sources import limits
from assistant.sources.files import InputFile

_NOT_STRUCTURE = bytes(set(range(256)) - set(b'[]{}"'))
_AFTER_KEY = re.compile(rb"\s*(:|\Z)")


def has_key(head: str, *keys: str) -> bool:
    """Whether a file starts like JSON, and soon uses one of these keys."""
    return head.lstrip().startswith(("{", "[")) and bool(re.search(rf'"({"|".join(keys)})"\s*:', head))


def is_array(head: str) -> bool:
    return head.lstrip().startswith("[")


def items(file: InputFile, *paths: str) -> Iterator[Any]:
    """The values at ijson paths such as `locations.item`. Several documents may follow each other."""
    import ijson

    found = ijson.sendable_list()
    parsers = [ijson.items_coro(found, path, use_float=True, multiple_values=True) for path in paths]
    shape, item = _Shape(file.name), limits.OpenItem(file.name)
    try:
        for chunk in map(str.encode, file.pieces()):
            shape.check(chunk)
            for parser in parsers:
                parser.send(chunk)
            item.add(chunk, finished=bool(found))
            yield from found
            found.clear()
        for parser in parsers:
            parser.close()
    except (ijson.JSONError, UnicodeDecodeError) as error:  # the second: an escape for half a character
        cause = str(error).removeprefix("b'").replace("\\n", "\n").split("\n")[0].rstrip(". ")
        if "invalid char" in cause and re.search("NaN|Infinity", str(error)):
            raise AssistantError(f"{file.name} has NaN or Infinity, which JSON does not allow. Write null.") from None
        raise AssistantError(f"{file.name} is not valid JSON, or is cut short ({cause}). Export it again.") from None
    yield from found


def objects(file: InputFile, *wrappers: str) -> Iterator[Any]:
    """The objects of a bare array, of an array under one of the wrapping keys, or of a file with one on each line."""
    if is_array(file.head):
        return items(file, "item")
    for key in wrappers:
        if re.search(rf'"{key}"\s*:\s*\[', file.head):
            return items(file, f"{key}.item")
    first_line = file.head.strip().partition("\n")[0]
    return line_objects(file) if isinstance(object_in(first_line), dict) else items(file, "")


def line_objects(file: InputFile) -> Iterator[Any]:
    """A log loses only the lines that are broken: these come as their text."""
    return (object_in(line) for line in file.lines(errors="replace") if line.strip())


def object_in(line: str) -> Any:
    try:
        return json.loads(line[max(line.find("{"), 0) :].rstrip(", \n"))
    except (ValueError, RecursionError):
        return line.strip()


class _Shape:
    """Goes ahead of the parser, which spells out the path of every value: deep nesting or long keys would stall it."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._depth, self._in_string, self._escape, self._since_quote = 0, 0, b"", 0
        self._after_long_text = False

    def check(self, chunk: bytes) -> None:
        chunk = self._escape + chunk
        if b"\\" in chunk:
            chunk = chunk.replace(b"\\\\", b"__").replace(b'\\"', b"__")
        self._escape = b"\\" if chunk.endswith(b"\\") else b""
        self._check_keys(chunk)
        self._check_depth(chunk)

    def _check_keys(self, chunk: bytes) -> None:
        import numpy as np

        quotes = np.append(-1 - self._since_quote, np.flatnonzero(np.frombuffer(chunk, np.uint8) == ord('"')))
        self._since_quote = len(chunk) - 1 - int(quotes[-1])
        ends = [0] * self._after_long_text + (quotes[1:][np.diff(quotes) > limits.NAME_CHARACTERS + 1] + 1).tolist()
        followers = {after[1] for end in ends if (after := _AFTER_KEY.match(chunk, end))}
        self._after_long_text = b"" in followers  # the next chunk will tell
        if b":" in followers:
            raise AssistantError(
                f"{self._name} has a key longer than the limit of {limits.NAME_CHARACTERS} characters."
            )

    def _check_depth(self, chunk: bytes) -> None:
        import numpy as np

        marks = np.frombuffer(chunk.translate(None, _NOT_STRUCTURE), np.uint8)
        at = np.flatnonzero(marks != ord('"'))
        quotes_before = at - np.arange(len(at)) + self._in_string
        brackets = marks[at[quotes_before % 2 == 0]]
        steps = np.where((brackets == ord("[")) | (brackets == ord("{")), 1, -1)
        limits.check_nesting(self._name, self._depth + int(steps.cumsum().max(initial=0)))
        self._depth += int(steps.sum())
        self._in_string = (self._in_string + len(marks) - len(at)) % 2
