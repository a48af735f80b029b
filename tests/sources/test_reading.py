"""Folders, archives, progress and limits."""

import bz2
import gzip
import io
import json
import lzma
import math
import tracemalloc
import zipfile
from contextlib import closing
from functools import partial
from types import SimpleNamespace

import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st

from assistant.errors import AssistantError
from assistant.sources import files, json_stream, limits
from assistant.sources.reading import ReadOptions, read_history
from tests.sources.reading import FIXTURES, Read, at, fixture_text, refusal

RECORDS = fixture_text("records.json").encode()


def zipped(members, method=zipfile.ZIP_DEFLATED):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", method) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return packed.getvalue()


def with_password(packed):
    flags = packed.index(b"PK\x01\x02") + 8
    return packed[:flags] + b"\x01" + packed[flags + 1 :]


def many_records(count):
    items = (
        {"latitudeE7": 5 * 10**8 + n, "longitudeE7": 10**8, "timestampMs": 10**12 + n * 1000} for n in range(count)
    )
    return json.dumps({"locations": [item | {"source": "WIFI " * 200} for item in items]})


@pytest.mark.parametrize(
    "content",
    [
        gzip.compress(RECORDS),
        bz2.compress(RECORDS),
        lzma.compress(RECORDS),
        zipped({"a/b": RECORDS}),
        zipped({"../../a": zipped({"b": gzip.compress(RECORDS)}), "__MACOSX/._a": RECORDS}),
    ],
    ids=["gz", "bz2", "xz", "zip", "nested"],
)
def test_archives_are_told_by_content(saved, content):
    assert Read(saved(content)).records == Read(FIXTURES / "records.json").records


def test_a_takeout_is_searched_and_the_rest_is_named(saved):
    photo = {"photoTakenTime": {"timestamp": "1741939200"}, "geoData": {"latitude": 50.7, "longitude": 6.0}}
    members = {
        "Takeout/Standortverlauf/Aufzeichnungen.json": RECORDS,
        "Takeout/Standortverlauf/2025/MÄRZ.json": fixture_text("semantic.json"),
        "Takeout/Standortverlauf/Settings.json": '{"deviceSettings": []}',
        "Takeout/Fotos/1.jpg": b"\xff\xd8" + bytes(300),
        "Takeout/Fotos/1.jpg.json": json.dumps(photo, indent=2),
    }
    read = Read(saved(zipped(members)))
    assert read.formats == ["Google Takeout (Semantic History)", "Google Takeout (Records)"]
    assert "left out: 1.jpg, 1.jpg.json, Settings.json." in read.notes


def test_a_zip_a_day_does_not_use_up_file_handles(saved, tmp_path):
    for day in range(40):
        saved(zipped({"log": RECORDS}), f"logs/{day}.zip")
    for source in read_history([tmp_path / "logs"]):
        assert len(list(source.records)) == 3
    sources = read_history([tmp_path / "logs"])
    next(sources)
    assert 0 < sum(file.path.endswith(".zip") for file in psutil.Process().open_files()) < 10


def test_every_path_is_checked_before_anything_is_read(tmp_path):
    with pytest.raises(AssistantError, match="does not exist"):
        next(read_history([FIXTURES / "stays.csv", tmp_path / "absent"]))


def test_a_large_file_streams_in_flat_memory_with_progress(saved):
    path, told = saved(many_records(8000)), []
    Read(FIXTURES / "records.json")  # so that importing modules is not measured
    tracemalloc.start()
    try:
        sources = read_history([path], ReadOptions(), lambda task, done, total: told.append((done, total)))
        count = sum(1 for source in sources for _ in source.records)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    size = path.stat().st_size
    assert (count, told[-1]) == (8000, (size, size))
    assert len(set(told)) > 10
    assert told == sorted(told)
    assert peak < size / 3


def test_a_large_zip_inside_a_zip_is_left_packed(saved, monkeypatch):
    monkeypatch.setattr("assistant.sources.limits.INNER_ZIP_BYTES", 100)
    assert "Unpack the outer one" in refusal(saved(zipped({"inner": zipped({"a": RECORDS})})))


def test_progress_can_cancel(saved):
    def cancel(task, done, total):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        [list(source.records) for source in read_history([saved(RECORDS)], ReadOptions(), cancel)]


def test_since_keeps_a_stay_that_was_still_going_on():
    read = Read(FIXTURES / "stays.csv", since=at("2025-03-14T15:00"))
    assert [stay.building for stay in read.records] == ["Library, East", "Home"]
    assert "--since" in read.notes


def test_an_archive_may_not_expand_without_bound(saved):
    content = b"time,lat,lon\n" + b"\n" * 8 * limits.MEGABYTE
    for packed in (gzip.compress(content), zipped({"a": content}), zipped({"a": gzip.compress(content)})):
        assert "more than 250 times" in refusal(saved(packed))


@pytest.mark.parametrize("compress", [gzip.compress, bz2.compress, partial(lzma.compress, preset=0)])
def test_what_expands_too_far_is_refused_before_any_of_it_is_parsed(saved, compress):
    source = next(sources := read_history([saved(compress(b"time,lat,lon\n" + b"1\n" * 2 * limits.MEGABYTE))]))
    with closing(sources), pytest.raises(AssistantError, match="more than 250 times"):
        next(source.records)


def test_a_file_within_the_limit_may_have_a_stretch_that_is_past_it(saved):
    content = many_records(3000).encode().replace(b"WIFI ", b"").replace(b"}, ", b"}," + b" " * 3 * limits.MEGABYTE, 1)
    assert len(Read(saved(gzip.compress(content))).records) == 3000


@pytest.mark.parametrize(
    "content", ['{"timelineObjects": [[' + "{}," * 400_000, "<gpx " + 'a="" ' * 400_000], ids=["JSON", "XML"]
)
def test_a_record_of_too_many_values_is_refused(saved, monkeypatch, content):
    monkeypatch.setattr(limits, "ITEM_VALUES", 100_000)
    assert "more than the limit of 100,000 values" in refusal(saved(content))


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=8,
)


@given(st.lists(JSON, max_size=5), JSON, st.integers(1, 40), st.sampled_from([None, 2]))
def test_json_items_are_the_same_wherever_the_text_is_cut(items, other, size, indent):
    text = json.dumps({"before": other, "a": {"b": items}, "after": [other]}, indent=indent) * 2

    def read(text):
        pieces = (text[at : at + size] for at in range(0, len(text), size))
        return list(json_stream.items(SimpleNamespace(name="file", pieces=lambda: pieces), "a.b.item"))

    assert read(text) == items * 2
    with pytest.raises(AssistantError, match="cut short"):
        read(text[: -min(size, 9)])


ALIKE = st.recursive(
    st.builds(dict, k=JSON | st.sampled_from([', {"k"', math.inf, 2**70, "\ud800"])),
    lambda inner: st.builds(dict, k=st.lists(inner, max_size=3), other=inner),
    max_leaves=4,
)


@given(st.lists(ALIKE | JSON, max_size=12), st.lists(ALIKE, max_size=2), st.integers(1, 2000))
def test_json_items_that_are_parsed_together_are_the_same_as_singly(items, others, size):
    text = json.dumps({"a": items, "b": others})
    file = SimpleNamespace(name="file", pieces=lambda: (text[at : at + size] for at in range(0, len(text), size)))
    assert repr(list(json_stream.items(file, "a.item"))) == repr(items)


def test_a_number_that_is_not_one_costs_only_its_own_value(saved):
    [fix] = Read(saved('[{"time": 1741939200, "lat": 50.7, "lon": 6.0, "accuracy": NaN}]')).records
    assert (fix.lat, fix.accuracy_m) == (50.7, None)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (zipped({"a": zipped({"b": zipped({"c": zipped({"d": RECORDS})})})}), "too many archives"),
        (zipped({"a": RECORDS}, zipfile.ZIP_BZIP2), "deflate"),
        (with_password(zipped({"a": RECORDS})), "has a password"),
        (zipped({"a": RECORDS}, zipfile.ZIP_STORED).replace(b"locations", b"Locations"), "damaged or cut short"),
        (zipped({"a": RECORDS})[:-40], "damaged or cut short"),
        (gzip.compress(RECORDS)[:-40], "damaged or cut short"),
        (zipped({"[Content_Types].xml": "<Types/>"}), ".xlsx or CSV"),
        (zipped({"xl/workbook.xml": "<a"}), "damaged workbook"),
        (zipped({"xl/workbook.xml": " " * 2 * limits.MEGABYTE}), "limit for a workbook"),
        pytest.param(
            zipped({"xl/workbook.xml": "", "xl/worksheets/a.xml": "<row>" + "<c/>" * 2**21}, zipfile.ZIP_STORED),
            "limit for a workbook",
            id="a row of two million cells",
        ),
        (gzip.compress(bytes(257) + b"ustar"), "tar archive"),
        (bz2.compress(RECORDS)[:20] + bytes(400), "damaged or cut short"),
        (lzma.compress(RECORDS)[:40] + bytes(400), "damaged or cut short"),
        (b"\x28\xb5\x2f\xfd" + bytes(40), "zstd"),
        (zipped({}), "holds no files"),
        ("BEGIN:VCALENDAR\n", "calendar add"),
        ('[{"time": 1741939200, "lat": 50.7, "lon": 6.0,}]', "not valid JSON"),
        (RECORDS.replace(b"locations", b'\x81": 1, "locations'), "not UTF-8"),
        (b"```json\n" + RECORDS, "text before its JSON"),
        ("time,lat,lon\n" + "1" * (limits.LINE_CHARACTERS + 1), "line longer than the limit"),
        ("time,lat,lon\n" + '"a\n",' * limits.MEGABYTE, "row is longer than the limit"),
        ('{"timelineObjects": ' + "[" * 100_000, "nests deeper"),
        ('{"timelineObjects": ["' + "a" * 2 * limits.MEGABYTE, "record larger"),
        ('{"timelineObjects": [], ' + '"k": {' * 100, "nests deeper"),
        ("<gpx>" + "<a>" * 100, "nests deeper"),
        ("<gpx><desc>" + "a" * 2 * limits.MEGABYTE, "record larger"),
        ('<!DOCTYPE gpx [<!ENTITY a "b">]><gpx></gpx>', "entities"),
        ("<gpx><trk>", "cut short"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 30 else "",
)
def test_refusals_name_their_cause(saved, monkeypatch, content, cause):
    monkeypatch.setattr(limits, "ITEM_BYTES", limits.MEGABYTE)
    assert cause in refusal(saved(content))


@pytest.mark.parametrize("chunk", [3, 4, 7])
def test_brackets_inside_text_are_not_nesting(saved, monkeypatch, chunk):
    monkeypatch.setattr(files, "_CHUNK_BYTES", chunk)
    name = '\\"[' * 70 + "\\"
    visit = {"placeVisit": {"location": {"name": name}, "duration": {"startTimestampMs": 10**12}}}
    assert [stay.building for stay in Read(saved(json.dumps({"timelineObjects": [visit] * 2}))).records] == [name] * 2
