import csv
import os

import pytest

from assistant import AssistantError
from tests.assistant.history.town import GYM, load, stay, working_day

FORMULAS = ["=1+1", "+SUM(A1)", "-2", "@cmd", "'=quoted", 'a;=1+1,"b"', "None", "NA", "'N/A"]


def everything(person):
    return [
        (str(s.start), str(s.end), s.building.name, s.building.type, s.building.lat, s.building.lon, s.room, s.note)
        for s in person.history.stays()
    ]


@pytest.fixture
def varied(person):
    odd = [stay(text, 9 + hour, 10 + hour, 7, room=text, note=text, label=text) for hour, text in enumerate(FORMULAS)]
    check_in = stay("Café ☕", 9, None, 8, label="Coffee Shop", lat=-GYM[0], lon=-GYM[1])
    load(person, [*(fix for day in range(5) for fix in working_day(day)), *odd, check_in])
    return person


@pytest.mark.parametrize("records", [False, True])
def test_an_export_reads_back_whole(assistant, varied, tmp_path, records):
    if not records:
        varied.places.set_type(varied.places.rename(varied.places.find("Work"), "Lab"), "education")
    varied.history.export(tmp_path / "out.csv", records=records)
    report = assistant.importer.import_files([tmp_path / "out.csv"], user="copy")
    with assistant.person("copy") as copy:
        assert everything(copy) == everything(varied)
    assert report.skipped == 0
    before = everything(varied)
    assistant.importer.import_files([tmp_path / "out.csv"], user="ana")
    assert everything(varied) == before


def test_no_text_cell_is_a_formula_and_the_file_is_private(varied, tmp_path):
    varied.history.export(tmp_path / "out.csv")
    with (tmp_path / "out.csv").open(encoding="utf-8-sig", newline="") as file:
        cells = [row[column] for row in csv.DictReader(file) for column in ("building", "room", "type", "note")]
    assert "'=1+1" in cells
    assert not any(cell.startswith(tuple("=+-@")) for cell in cells)
    assert os.name == "nt" or (tmp_path / "out.csv").stat().st_mode & 0o077 == 0


def test_namesakes_go_out_under_names_that_no_other_place_has(assistant, person, tmp_path):
    names = ["Cafe", "Cafe", "Cafe (2)"]
    load(person, [stay(name, 9 + n, 10 + n, 7, lat=40 + n, lon=9, place_key=str(n)) for n, name in enumerate(names)])
    person.history.export(tmp_path / "out.csv")
    assistant.importer.import_files([tmp_path / "out.csv"], user="copy")
    with assistant.person("copy") as copy:
        assert [each.building.name for each in copy.history.stays()] == ["Cafe", "Cafe (3)", "Cafe (2)"]


def test_a_note_of_several_lines_is_not_taken_for_an_unclosed_quotation(assistant, person, tmp_path):
    load(person, [stay("Shop", 9, 10, 7, note="List\neggs, milk, tea, rice, oil, salt, figs, jam by 10:30\n- soap")])
    person.history.export(tmp_path / "out.csv")
    assistant.importer.import_files([tmp_path / "out.csv"], user="copy")
    with assistant.person("copy") as copy:
        assert everything(copy) == everything(person)


def test_a_failed_export_leaves_no_file(person, tmp_path):
    (tmp_path / "out").mkdir()
    with pytest.raises(AssistantError, match="nothing to export"):
        person.history.export(tmp_path / "out" / "stays.csv")
    assert list((tmp_path / "out").iterdir()) == []
