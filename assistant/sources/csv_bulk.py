"""Reads the plain rows of a large CSV of fixes by whole columns. Any row that needs thought goes to the row reader."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta, tzinfo

import polars as pl

from assistant.records import FixColumns
from assistant.sources import limits
from assistant.sources.columns import text_in
from assistant.sources.csv_rows import RowReader
from assistant.sources.local_time import ZONE_DIGITS
from assistant.sources.timestamps import EARLIEST, LATEST, parse
from assistant.sources.values import Unusable, number
from assistant.times import DAY_S

_SHORTEST_FIX = len("1700000000,1.5,1.5")
_ISO = r"^\d{4}-\d\d-\d\d[T ]\d\d:\d\d:[0-5]\d(\.\d{1,9})?(Z|[+-](0\d|1[0-4]):?[0-5]\d)?$"
_CLOCK = r"(?:[01]?\d|2[0-3]):\d\d(?::\d\d)?(?: [AP]M)?"
# A row that fills any other role's column is more than a plain fix.
_PLAIN_ROLES = {"time", "local_time", "start", "date", "lat", "lon", "accuracy", "device", "user", "label", "note"}


def plain_fixes(first_line: int, block: str, rows: RowReader) -> tuple[list[FixColumns], list[tuple[int, str]]]:
    """The fixes of a block, and what is left of it as (line number, text)."""
    frame = _cells(block, rows)
    if frame is None:
        return [], [(first_line, block)]
    frame = _with_times(_with_values(frame, rows), rows)
    frame = frame.with_columns(plain=pl.col("plain").fill_null(False))
    odd = frame["plain"].not_().arg_true()
    if len(odd) > frame.height // 2:
        return [], [(first_line, block)]
    lines = block.split("\n") if len(odd) else []
    groups = frame.filter("plain").with_columns(utc=pl.col("offset").is_null()).partition_by("user", "device", "utc")
    return [_columns(group) for group in groups], [(first_line + index, lines[index]) for index in odd]


def _cells(block: str, rows: RowReader) -> pl.DataFrame | None:
    """A row for each line and a column for each role, or None if the lines are not simply rows."""
    header = rows.header
    names = [str(index) for index in range(len(header.names))]
    lines = block.count("\n") + (not block.endswith("\n"))
    if lines * max(len(names), _SHORTEST_FIX) > 2 * len(block):
        return None  # mostly short lines, which Polars would pad to the header's width
    try:
        frame = pl.read_csv(
            f"{header.separator.join(names)}\n{block}".encode(), separator=header.separator, infer_schema=False
        )
    except pl.exceptions.PolarsError:
        return None
    if frame.height != lines:
        return None
    absent = {role: pl.lit(None, pl.String) for role in ("accuracy", "device", "user")}
    return frame.select(**absent | {role: pl.col(str(index)) for role, index in header.columns.items()})


def _with_values(frame: pl.DataFrame, rows: RowReader) -> pl.DataFrame:
    commas = "," in str(frame["lat"].drop_nulls().first())

    def numbers(role: str) -> pl.Expr:
        cell = pl.col(role)
        if commas:
            cell = pl.when(~cell.str.contains(".", literal=True)).then(cell.str.replace(",", ".", literal=True))
        return cell.cast(pl.Float64, strict=False)

    def empty(role: str) -> pl.Expr:
        return pl.col(role).fill_null("") == ""

    frame = frame.with_columns(north=numbers("lat"), east=numbers("lon"), metres=numbers("accuracy"))
    if rows.coordinates.e7:
        # Polars would multiply by the reciprocal, which rounds differently.
        frame = frame.with_columns(pl.Series(name, frame[name].to_numpy() / 1e7) for name in ("north", "east"))
    north, east, metres = pl.col("north"), pl.col("east"), pl.col("metres")
    checks = [north.abs() <= 90, east.abs() <= 180, (north != 0) | (east != 0), empty("accuracy") | metres.is_finite()]
    checks += [empty(role) for role in rows.header.columns if role not in _PLAIN_ROLES]
    for role in {"user", "device"} & set(rows.header.columns):
        names = [name for name in frame[role].drop_nulls().unique() if _is_plain_name(role, name)]
        checks.append(pl.col(role).is_in(names) | (empty(role) & (role == "device")))
    return frame.with_columns(plain=pl.all_horizontal(checks), metres=pl.when(metres > 0).then(metres))


def _is_plain_name(role: str, name: str) -> bool:
    return len(name) <= limits.NAME_CHARACTERS and text_in({role: name}, role) == name


def _with_times(frame: pl.DataFrame, rows: RowReader) -> pl.DataFrame:
    role = next((role for role in ("start", "local_time", "time", "date") if role in frame.columns), None)
    cell = pl.col(role) if role else pl.lit(None, pl.String)
    if role != "date" and "date" in frame.columns:
        cell = pl.when(cell.str.contains(f"^{_CLOCK}$")).then(pl.col("date") + " " + cell).otherwise(cell)
    frame = frame.with_columns(text=cell)
    text = pl.col("text")
    first = str(frame["text"].drop_nulls().first())
    if number(first) is not None:
        count = text.cast(pl.Float64, strict=False).floor().cast(pl.Int64, strict=False)
        unix = pl.when(count < LATEST).then(count).when(count >= 10**12).then(count // 1000)
        frame = frame.with_columns(unix=unix, offset=pl.lit(None, pl.Int64))
    else:
        frame = frame if re.match(_ISO, first) else _respelled(frame, rows)
        frame = _with_iso_times(frame, rows, role in rows.utc_roles or "date" in rows.utc_roles)
    return frame.with_columns(plain=pl.col("plain") & pl.col("unix").is_between(EARLIEST + DAY_S, LATEST - DAY_S))


def _respelled(frame: pl.DataFrame, rows: RowReader) -> pl.DataFrame:
    """Times such as `14/03/2025 9:05 PM` as ISO. Few days and times of day are distinct, and each is read once."""
    halves = frame["text"].str.extract_groups(rf"^(?P<day>[\d./-]{{8,10}}) (?P<clock>{_CLOCK})$").struct.unnest()
    minutes = halves["clock"].str.replace(r"(:\d\d):\d\d", "${1}")
    seconds = halves["clock"].str.extract(r":\d\d(:\d\d)").fill_null(":00")

    def spelled(cells: pl.Series, template: str, layout: str) -> pl.Series:
        known = {}
        for cell in cells.drop_nulls().unique():
            with suppress(Unusable):
                known[cell] = parse(template.format(cell), rows.date_order.is_day_first).strftime(layout)
        return cells.replace_strict(known, default=None, return_dtype=pl.String)

    days, clocks = spelled(halves["day"], "{} 00:00", "%Y-%m-%d"), spelled(minutes, "2000-01-01 {}", "T%H:%M")
    return frame.with_columns(text=days + clocks + seconds)


def _with_iso_times(frame: pl.DataFrame, rows: RowReader, utc: bool) -> pl.DataFrame:
    text, suffix, wall = pl.col("text"), pl.col("suffix"), pl.col("wall")
    local = text.str.head(19).str.replace(" ", "T", literal=True)
    frame = frame.with_columns(
        plain=pl.col("plain") & text.str.contains(_ISO),
        wall=local.str.to_datetime("%Y-%m-%dT%H:%M:%S", strict=False, cache=False).dt.epoch("s"),
        suffix=text.str.slice(19).str.strip_chars_start(".0123456789"),
    )
    hours, minutes = (part.cast(pl.Int64, strict=False) for part in (suffix.str.slice(1, 2), suffix.str.tail(2)))
    stated = (hours * 3600 + minutes * 60) * pl.when(suffix.str.starts_with("-")).then(-1).otherwise(1)
    # With coordinates at hand, +00:00 is taken for UTC alone, as Z is.
    frame = frame.with_columns(offset=pl.when(stated != 0).then(stated))
    naive = pl.col("plain") & (suffix == "") & wall.is_between(EARLIEST, LATEST) & (not utc)
    if frame.select(naive.any()).item():
        frame = _with_local_offsets(frame, naive, rows)
    return frame.with_columns(unix=wall - pl.col("offset").fill_null(0))


def _with_local_offsets(frame: pl.DataFrame, naive: pl.Expr, rows: RowReader) -> pl.DataFrame:
    """Asks for the zone once for each area, and for its offset once for each day."""
    area = ["area_north", "area_east"]
    frame = frame.with_columns(
        naive=naive,
        day=pl.col("wall") // DAY_S,
        area_north=pl.col("north").round(ZONE_DIGITS),
        area_east=pl.col("east").round(ZONE_DIGITS),
    )
    cases = frame.filter("naive").select("day", *area).unique()
    offsets = [_steady_offset(day, rows.reading.times.zone_for((lat, lon))) for day, lat, lon in cases.iter_rows()]
    cases = cases.with_columns(local=pl.Series(offsets, dtype=pl.Int64))
    frame = frame.join(cases, on=["day", *area], how="left", maintain_order="left")
    return frame.with_columns(
        offset=pl.when("naive").then("local").otherwise("offset"),
        plain=pl.col("plain") & (~pl.col("naive") | pl.col("local").is_not_null()),
    )


def _steady_offset(day: int, zone: tzinfo) -> int | None:
    """None on a day when the clocks change."""
    midnight = datetime.fromtimestamp(day * DAY_S, UTC).replace(tzinfo=zone)
    before, after = (midnight - timedelta(hours=2)).utcoffset(), (midnight + timedelta(hours=26)).utcoffset()
    return int(before.total_seconds()) if before is not None and before == after else None


def _columns(group: pl.DataFrame) -> FixColumns:
    offset = None if group["utc"][0] else group["offset"].to_numpy()
    lat, lon, metres = (group[name].to_numpy() for name in ("north", "east", "metres"))
    return FixColumns(group["unix"].to_numpy(), offset, lat, lon, metres, group["device"][0] or "", group["user"][0])
