"""The items of a JSON document of any size, one at a time, in bounded memory."""

import json
import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from itertools import chain
from typing import Any, TypedDict

from assistant.errors import AssistantError
from assistant.sources import limits
from assistant.sources.files import InputFile

_DECODER = json.JSONDecoder()
_NOT_SPACE = re.compile(r"[^ \t\n\r]")
_FIRST_KEY = re.compile(r'\{\s*"\w+"')
_LONGEST_WORD = 16  # the text may end this far after the place at which `json` stops, in "-Infinity" or an escape


def has_key(head: str, *keys: str) -> bool:
    """Whether a file starts like JSON, and soon uses one of these keys."""
    return head.lstrip().startswith(("{", "[")) and bool(re.search(rf'"({"|".join(keys)})"\s*:', head))


def is_array(head: str) -> bool:
    return head.lstrip().startswith("[")


def items(file: InputFile, *paths: str, keys: Collection[str] = ()) -> Iterator[Any]:
    """The values at paths such as `locations.item`, where `item` is each of an array, in each document of the file.

    With `keys`, an item may come without its other keys, which is quicker.
    """
    return chain.from_iterable(_Document(file, keys).walk_all(paths))


def objects(file: InputFile, *wrappers: str, beside: Sequence[str] = ()) -> Iterator[Any]:
    """The objects of a bare array, of an array under one of the wrapping keys, or of a file with one on each line.

    `beside` names keys next to the wrapping one that hold one more.
    """
    if is_array(file.head):
        return items(file, "item")
    for key in wrappers:
        if re.search(rf'"{key}"\s*:\s*\[', file.head):
            return items(file, f"{key}.item", *beside)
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


class _Document:
    """Steps into the arrays and the objects that lead to items, and has a library parse the items whole."""

    def __init__(self, file: InputFile, keys: Collection[str]) -> None:
        from msgspec.json import Decoder

        item: Any = TypedDict("item", dict.fromkeys(keys, Any), total=False) if keys else Any  # type: ignore[operator]
        self._decode_array, self._tried = Decoder(list[item]).decode, False
        self._name, self._pieces = file.name, file.pieces()
        self._text, self._at, self._ended = "", 0, False

    def walk_all(self, wanted: Collection[str]) -> Iterator[list[Any]]:
        while self.peek():
            yield from self.walk("", wanted)

    def walk(self, path: str, wanted: Collection[str]) -> Iterator[list[Any]]:
        limits.check_nesting(self._name, path.count("."))
        inside, opening = f"{path}." if path else "", self.peek()
        if path in wanted:
            yield [self._value()]
        elif opening == "[":
            item = f"{inside}item"
            is_wanted, leads_on = item in wanted, any(other.startswith(f"{item}.") for other in wanted)
            for _ in self._members("]"):
                if leads_on:
                    yield from self.walk(item, wanted)
                elif is_wanted:
                    yield self._items()
                else:
                    self._items()
        elif opening == "{":
            for _ in self._members("}"):
                key = self._value()
                self._take(":" if isinstance(key, str) else "")
                yield from self.walk(inside + key[: limits.NAME_CHARACTERS].replace(".", " "), wanted)
        else:
            self._value()

    def peek(self) -> str:
        """The next character that is not a space, or nothing at the end."""
        while not (found := _NOT_SPACE.search(self._text, self._at)):
            self._at = len(self._text)
            if not self._read_on():
                return ""
        self._at = found.start()
        return found[0]

    def _members(self, closing: str) -> Iterator[None]:
        self._at += 1
        if self.peek() == closing:
            self._at += 1
            return
        yield
        while self._take("," + closing) == ",":
            yield

    def _take(self, expected: str) -> str:
        if not (mark := self.peek()) or mark not in expected:
            raise self._invalid(f"unexpected {mark!r}" if mark else "it ends too early")
        self._at += 1
        return mark

    def _items(self) -> list[Any]:
        """The next of an array, and with it those up to the last in the text at hand that begins with the same key.

        They parse as an array only if the cut is between two items. If not, or if they hold what only `json` takes or
        can explain, such as NaN, the rest of this text is taken an item at a time.
        """
        self.peek()
        text, start = self._text, self._at
        if not self._tried and (opening := _FIRST_KEY.match(text, start)):
            self._tried, last = True, text.rfind(opening[0], start)
            if (cut := text.rfind(",", start, last)) > 0:
                with suppress(ValueError, RecursionError):
                    found = self._decode_array(f"[{text[start:cut]}]")
                    self._text, self._at = text[cut:], 0
                    return found
        return [self._value()]

    def _value(self) -> Any:
        self.peek()
        while True:
            try:
                value, end = _DECODER.raw_decode(self._text, self._at)
                if end < len(self._text) - _LONGEST_WORD or self._ended:  # else a number may go on
                    self._at = end
                    return value
            except json.JSONDecodeError as error:
                is_cut = error.pos >= len(self._text) - _LONGEST_WORD or error.msg.startswith("Unterminated string")
                if self._ended or not is_cut:
                    raise self._invalid(f"{error.msg} near {self._text[error.pos : error.pos + 20]!r}") from None
            except ValueError:
                raise self._invalid("a number is too long") from None
            except RecursionError:
                raise AssistantError(f"{self._name} nests deeper than JSON can be read.") from None
            self._read_on()

    def _read_on(self) -> bool:
        """A large item doubles, so that it is not parsed again for each piece, but stops just past the limit."""
        parts = [rest := self._text[self._at :]]
        limits.OpenItem(self._name).add(encoded := rest.encode(), finished=False)
        size, room = 0, limits.ITEM_VALUES - limits.values_in(encoded)
        for piece in self._pieces:
            parts.append(piece)
            size += len(piece)
            if size > len(rest) or (room := room - limits.values_in(piece.encode())) < 0:
                break
        else:
            self._ended = True
        self._text, self._at, self._tried = "".join(parts), 0, False
        return bool(size)

    def _invalid(self, cause: str) -> AssistantError:
        return AssistantError(f"{self._name} is not valid JSON, or is cut short ({cause}). Export it again.")
