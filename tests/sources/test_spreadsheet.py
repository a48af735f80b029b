import csv
import io
import re

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from assistant import AssistantError
from assistant.sources.spreadsheet import guarded, spreadsheet, unguarded
from tests.sources.reading import Read

texts = st.lists(st.sampled_from([*"=+-@＝'\",;| a\t\r\n", "NA", "None"]), max_size=8).map("".join)


@settings(max_examples=500)
@given(texts)
def test_the_guard_loses_nothing(text):
    assert unguarded(guarded(text)) == text


@pytest.mark.parametrize("separator", ",;\t")
@settings(max_examples=100, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(texts, min_size=1, max_size=3))
def test_no_cell_is_a_formula_whichever_separator_a_spreadsheet_splits_at(tmp_path, separator, row):
    with spreadsheet(tmp_path / "out.csv", ["start"]) as write:
        write(["2025-03-14T09:00:00+01:00", *row])
    content = (tmp_path / "out.csv").read_bytes().decode()
    for cells in csv.reader(io.StringIO(content, newline=""), delimiter=separator):
        assert not [cell for cell in cells if re.match(" *[=+@＝-]", cell)]


def test_any_csv_loses_the_guard_but_keeps_an_apostrophe_that_is_part_of_a_name(saved):
    read = Read(saved("time,place\n1741939200,'=SUM(A1)\n1741939200,'t Hoekje\n"))
    assert [stay.building for stay in read.records] == ["=SUM(A1)", "'t Hoekje"]


def test_a_file_that_cannot_be_written_is_named(tmp_path):
    with (
        pytest.raises(AssistantError, match=r"Cannot write .*xx\.csv: "),
        spreadsheet(tmp_path / f"{'x' * 300}.csv", []),
    ):
        pass
