"""Long runs of plain fixes, packed a thousand to a row, which is many times quicker to write and to read.

A track shares its time with no other track or fix. Whatever would overlap one unpacks it into rows first, so
duplicates are only ever looked for among rows, or between whole tracks.
"""

from __future__ import annotations

import struct
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from itertools import repeat
from typing import TYPE_CHECKING, Any

from assistant.records import FixColumns

if TYPE_CHECKING:
    from numpy import ndarray

TRACK_FIXES = 1024
NO_OFFSET = 1 << 20
_FIELDS = {"time": "q", "offset": "i", "lat": "d", "lon": "d", "accuracy_m": "d"}
_PACKED, _CODES = [(name, f"<{code}") for name, code in _FIELDS.items()], "".join(_FIELDS.values())


def pack(columns: FixColumns, order: ndarray) -> Iterator[ndarray]:
    """The fixes at `order`, in pieces that never part two fixes of one second."""
    import numpy as np

    table = np.empty(len(order), _PACKED)
    for name in ("time", "lat", "lon", "accuracy_m"):
        table[name] = getattr(columns, name)[order]
    table["offset"] = NO_OFFSET if columns.offset is None else columns.offset[order]
    cuts = np.searchsorted(table["time"], table["time"][TRACK_FIXES::TRACK_FIXES])
    return (piece for piece in np.split(table, cuts) if len(piece))


def unpack(data: bytes, device: str) -> FixColumns:
    import numpy as np

    table = np.frombuffer(data, _PACKED)
    offsets = None if table["offset"][0] == NO_OFFSET else table["offset"]
    return FixColumns(table["time"], offsets, table["lat"], table["lon"], table["accuracy_m"], device)


def sightings(data: bytes, device: str, since: int, until: int) -> Iterator[Any]:
    """Plain tuples in the order of `Sighting`. It needs no NumPy, which would be most of a short command's time."""
    numbers, step = struct.unpack("<" + _CODES * (len(data) // struct.calcsize(f"<{_CODES}")), data), len(_FIELDS)
    times, nothing = numbers[::step], repeat(None)
    first, last = step * bisect_left(times, since), step * bisect_right(times, until)
    time, offset, lat, lon, accuracy = (numbers[first + field : last : step] for field in range(step))
    offsets = nothing if numbers[1] == NO_OFFSET else offset
    return zip(time, offsets, lat, lon, accuracy, *[nothing] * 4, repeat(device), nothing, nothing)
