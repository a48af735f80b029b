from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from assistant.records import Fix, ReportedStay
from assistant.sources.own_csv import COLUMNS, row_of
from assistant.sources.spreadsheet import spreadsheet
from tests.sources.reading import Read

texts = st.text("=+-@'\",;| aé\t\n5", min_size=1, max_size=6).map(str.rstrip).filter(bool) | st.just("N/A")
shared_fields = {
    "offset": st.sampled_from([None, 0, 19800, -14400]),
    "lat": st.floats(1, 90),
    "lon": st.floats(-180, 180),
    **dict.fromkeys(["building", "room", "access_point", "network", "user"], st.none() | texts),
    "device": st.just("") | texts,
}
starts = st.integers(10**9, 2 * 10**9)
fixes = st.builds(Fix, time=starts, accuracy_m=st.none() | st.floats(0.5, 10**5), **shared_fields)
stays = st.builds(
    ReportedStay,
    start=starts,
    end=st.sampled_from([None, 2 * 10**9 + 1]),
    **dict.fromkeys(["label", "place_key", "note"], st.none() | texts),
    **shared_fields,
)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(fixes | stays, max_size=5))
def test_an_export_reads_back_whole(tmp_path, records):
    with spreadsheet(tmp_path / "records.csv", COLUMNS) as write:
        for record in records:
            write(row_of(record))
    assert Read(tmp_path / "records.csv").records == records


def test_an_export_that_a_spreadsheet_has_saved_again_keeps_its_accuracy(saved):
    text = "record;start;end;place_key;lat;lon;accuracy\nfix;2025-03-14T09:00:00Z;;;50,7;6,03;1.200,5"
    assert [fix[2:5] for fix in Read(saved(text)).records] == [(50.7, 6.03, 1200.5)]


def test_a_name_past_the_limit_skips_its_record(saved):
    read = Read(saved(f"record,start,end,place_key\nstay,1741939200,1741939900,{'k' * 501}\n"))
    assert read.reasons == ["a name longer than 500 characters"]
