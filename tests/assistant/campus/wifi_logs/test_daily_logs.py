import json
import tracemalloc

import pytest

from assistant import Assistant
from assistant.campus.wifi_logs import reading, spool
from benchmarks.data.aruba_lines import Faults
from benchmarks.data.campus_logs import write_campus
from tests.assistant.campus.wifi_logs.site import GYM, HALL, LIB, OTHER, Site, comes, goes, signs_in, visit

MONDAY = [*visit("09:00", "10:00", LIB), signs_in("20:00", HALL), *visit("23:00", "23:59", GYM, "sam", OTHER)]
TUESDAY = [*visit("Mar  4 00:01", "Mar  4 01:00", LIB, "sam", OTHER), goes("Mar  4 11:00", HALL)]
TUESDAY += [comes("Mar  4 11:10", GYM), goes("Mar  4 12:00", GYM)]
BOTH = ["09:00-10:00 Library", "20:00-11:00 Hall", "11:10-12:00 Gym"]


@pytest.fixture(scope="module")
def campus(tmp_path_factory):
    return write_campus(tmp_path_factory.mktemp("campus"), 8, 4, faults=Faults(flap_every_s=3600))


@pytest.fixture
def whole(campus, tmp_path):
    """Everyone's stays, had the logs been imported at once."""
    with Assistant(tmp_path / "whole") as assistant:
        assistant.importer.import_places(campus.places)
        site = Site(assistant, tmp_path)
        assert len(site.load(*campus.logs).people) == 8
        return site.everyone()


@pytest.mark.parametrize("order", [(MONDAY, TUESDAY), ([*TUESDAY, signs_in("Mar  4 11:10", GYM)], MONDAY)])
def test_a_session_carries_over_whichever_log_comes_first(site, order):
    for lines in order:
        site.read(lines)
    assert site.day() == BOTH
    assert [site.read(lines).added for lines in (*order, MONDAY + TUESDAY)] == [0, 0, 0]


def test_a_log_that_has_grown_adds_only_what_is_new(site):
    site.read(MONDAY)
    assert site.day() == ["09:00-10:00 Library", "20:00-21:00 Hall"]
    report = site.read(MONDAY + TUESDAY)
    assert (report.added, report.duplicates) == (3, 2)
    assert site.day() == BOTH


def test_no_session_is_taken_across_a_day_whose_log_is_missing(site):
    site.read(MONDAY)
    site.read([*visit("Mar  5 00:01", "Mar  5 01:00", LIB, "sam", OTHER), goes("Mar  5 08:00", HALL)])
    assert site.day() == ["09:00-10:00 Library", "20:00-21:00 Hall"]


def test_day_by_day_gives_the_same_stays_and_a_repeat_adds_nothing(site, campus, whole):
    site.assistant.importer.import_places(campus.places)
    for log in campus.logs:
        site.load(log)
    assert site.everyone() == whole
    assert [site.load(log).added for log in campus.logs] == [0] * 4
    assert site.everyone() == whole
    assert len(site.assistant.importer.imports()) == 4


@pytest.mark.parametrize("stop_at", [("Reading", 1), ("Finding", 0), ("Finding", 5)])
def test_an_interrupted_import_finishes_when_run_again(site, campus, whole, stop_at):
    def interrupt(task, done, total):
        if task.startswith(stop_at[0]) and done >= stop_at[1]:
            raise KeyboardInterrupt

    site.assistant.importer.import_places(campus.places)
    site.load(*campus.logs[:2])
    with pytest.raises(KeyboardInterrupt):
        site.load(*campus.logs[2:], progress=interrupt)
    site.load(*campus.logs[2:])
    assert site.everyone() == whole


def test_an_import_can_be_undone_and_done_again(site):
    site.read(MONDAY)
    site.assistant.importer.undo(site.read(TUESDAY).key)
    assert site.day() == ["09:00-10:00 Library", "20:00-21:00 Hall"]
    site.read(MONDAY + TUESDAY)
    assert site.day() == BOTH


def test_memory_does_not_grow_with_the_log(site, tmp_path, monkeypatch):
    monkeypatch.setattr(reading, "BLOCK_BYTES", 1 << 17)
    monkeypatch.setattr(spool, "HELD_EVENTS", 2000)
    logs, peaks = write_campus(tmp_path / "campus", 6, 6, faults=Faults()).logs, []
    site.assistant.importer.undo(site.load(*logs).key)  # a new person's file is made in memory, whatever the log's size
    site.load(logs[0])
    for some in (logs[:1], logs):
        joined = site.write(b"".join(log.read_bytes() for log in some))
        tracemalloc.start()
        site.load(joined)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.15 * peaks[0]


def test_a_devices_edges_are_stored_as_every_version_has_stored_them(site):
    site.read(visit("09:00", "10:00", LIB))
    [(edges,)] = site.assistant.site_db.execute("SELECT edges FROM devices")
    assert json.loads(edges) == [[False, 1741010400, 2, LIB, -1], [True, 1741014000, 0, LIB, -1]]
