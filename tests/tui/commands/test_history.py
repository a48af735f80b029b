import json

import pytest

STAYS = """start,end,building,room,type
2026-03-02T09:00+01:00,2026-03-02T10:30+01:00,Sudikoff [/lab],115,Lecture Hall
2026-03-02T12:00+01:00,2026-03-02T13:00+01:00,Mensa,,
2026-03-03T12:00+01:00,2026-03-03T11:00+01:00,Mensa,,
"""


def lines(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


@pytest.fixture
def imported(cli, tmp_path):
    (tmp_path / "stays.csv").write_text(STAYS)
    (report,) = lines(cli("import", tmp_path / "stays.csv", "--json"))
    return report


def test_import_reports_and_stays_come_back_as_written(cli, imported):
    assert (imported["added"], imported["duplicates"], imported["skipped"]) == (2, 0, 1)
    assert lines(cli("people", "--json")) == [{"user": "me"}]
    (first,) = lines(cli("stays", "--to", "2026-03-02T11:00", "--json"))
    assert (first["start"], first["end"]) == ("2026-03-02T09:00:00+01:00", "2026-03-02T10:30:00+01:00")
    assert (first["building"], first["room"], first["type"]) == ("Sudikoff [/lab]", "115", "education")
    assert "Sudikoff [/lab]" in cli("stays").stdout


def test_an_import_is_listed_and_undone(cli, imported):
    assert [entry["import"] for entry in lines(cli("imports", "--json"))] == [imported["import"]]
    assert "stays.csv" in cli("imports", "list").stdout
    assert "Removed 2 records" in cli("imports", "undo", imported["import"]).stdout
    assert lines(cli("stays", "--json")) == []


@pytest.mark.usefixtures("imported")
def test_places_are_corrected(cli):
    cli("places", "rename", "sudikoff [/lab]", "Lab")
    cli("places", "alias", "lab", "CS")
    cli("places", "type", "cs", "office")
    cli("places", "rename", "Lab", "Office", "--room", "115")
    cli("places", "--user", "me", "merge", "Mensa", "Lab")
    (place,) = lines(cli("places", "--json"))
    assert (place["building"], place["type"], place["rooms"], place["visits"]) == ("Lab", "office", ["Office"], 2)
    assert "Mensa" in place["aliases"] and "Mensa" in cli("places", "list").stdout


@pytest.mark.usefixtures("imported")
def test_forget_names_its_range_as_other_commands_write_times(cli):
    cli("settings", "set", "clock", "12h")
    said = cli("forget", "--from", "2026-03-02T11:00", "--to", "2026-03-02T14:30", "--yes").stdout
    assert "from Mon 2 Mar 2026 11:00 am to Mon 2 Mar 2026 2:30 pm" in said


@pytest.mark.usefixtures("imported")
def test_forget_asks_first(cli):
    cli("forget", "Mensa", input="n\n", ok=False)
    cli("forget", ok=False)
    assert len(lines(cli("stays", "--json"))) == 2
    cli("forget", "Mensa", input="y\n")
    assert len(lines(cli("stays", "--json"))) == 1
    cli("forget", "--everything", "--yes")
    assert lines(cli("places", "--json")) == []


def test_here_pause_and_zone_work_in_an_empty_store(cli):
    cli("zone", "asia/tokyo")
    assert "new place" in cli("here", "Library", "--room", "2").stdout
    (position,) = lines(cli("here", "--json"))
    assert (position["building"], position["room"], position["seen"][-6:]) == ("Library", "2", "+09:00")
    cli("pause")
    assert "paused" in cli("here", "Gym", ok=False).stderr
    cli("resume")
    assert "Gym" in cli("here", "Gym").stdout


@pytest.mark.usefixtures("imported")
def test_export_does_not_replace_a_file_unasked(cli, tmp_path):
    assert "--force" in cli("export", tmp_path / "stays.csv", ok=False).stderr
    assert (tmp_path / "stays.csv").read_text() == STAYS
    assert "2 stays" in cli("export", tmp_path / "stays.csv", "--force").stdout


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["import", "missing.csv"], "missing.csv"),
        (["import", "x", "--tz", "Mars"], "not a time zone"),
        (["stays", "--user", "bo"], "nobody called"),
        (["stays", "--from", "2026-03-03", "--to", "2026-03-02"], "must be after"),
        (["imports", "undo", "zzz"], "no import"),
        (["zone", "Mars"], "not a time zone"),
    ],
)
@pytest.mark.usefixtures("imported")
def test_bad_input_gets_a_message(cli, words, message):
    assert message in cli(*words, ok=False).stderr


BRANCHES = """start,end,building,lat,lon
2026-03-02T00:30+01:00,2026-03-02T10:00+01:00,Bean,52.5,13.4
2026-03-02T15:00+01:00,2026-03-02T16:00+01:00,Bean,52.45,13.3
2026-03-03T09:00+01:00,2026-03-03T10:00+01:00,bean,52.5002,13.3999
2026-03-03T15:00+01:00,2026-03-04T16:00+01:00,Bean,52.4499,13.3001
"""


@pytest.fixture
def branches(cli, tmp_path):
    (tmp_path / "branches.csv").write_text(BRANCHES)
    cli("import", tmp_path / "branches.csv")
    return tmp_path / "branches.csv"


def visits_by_latitude(cli):
    return {place["lat"]: place["visits"] for place in lines(cli("places", "--json"))}


def test_places_of_one_name_that_are_far_apart_stay_apart(cli, branches):
    assert visits_by_latitude(cli) == {52.5: 2, 52.45: 2}


@pytest.mark.parametrize(("gone", "left"), [("#1", 52.45), ("#2", 52.5)])
def test_forgetting_a_branch_keeps_the_other_and_outlasts_any_copy(cli, branches, tmp_path, gone, left):
    header, *rows = BRANCHES.splitlines()
    (tmp_path / "newest first.csv").write_text("\n".join([header, *reversed(rows)]))
    cli("export", tmp_path / "export.csv")
    cli("forget", gone, "--yes")
    for copy in (branches, tmp_path / "newest first.csv", tmp_path / "export.csv"):
        cli("import", copy)
    assert {stay["lat"] for stay in lines(cli("stays", "--json"))} == {left}
    cli("here", "Bean")


def test_an_import_says_what_is_left_to_name_and_stays_has_no_empty_column(cli, tmp_path):
    (tmp_path / "spots.csv").write_text("start,end,lat,lon\n2026-03-02T09:00+01:00,2026-03-02T10:00+01:00,52.5,13.4\n")
    said = cli("import", tmp_path / "spots.csv").stdout
    assert "Added 1 record;" in said and "To name 1 place" in said
    assert cli("stays").stdout.splitlines()[0].split() == ["Day", "Time", "For", "Building"]


def test_stays_shows_the_latest_fifty(cli, tmp_path):
    rows = [f"2026-03-02T09:{minute:02}+01:00,Spot {minute}" for minute in range(52)]
    (tmp_path / "many.csv").write_text("\n".join(["time,place", *rows]))
    cli("import", tmp_path / "many.csv")
    _, *shown, note = cli("stays").stdout.splitlines()
    assert len(shown) == 50 and "Spot 2 " in f"{shown[0]} " and "Spot 51" in shown[-1] and "latest 50" in note


def test_imports_gives_the_days_that_import_gave(cli, branches):
    assert "Mon 2 Mar 2026 to Wed 4 Mar 2026" in cli("imports").stdout


@pytest.mark.parametrize("first", [("here", "Library"), ("import", "diary.csv")])
def test_local_times_with_no_coordinates_keep_daylight_saving(cli, tmp_path, monkeypatch, first):
    monkeypatch.setenv("TZ", "Europe/Berlin")
    monkeypatch.chdir(tmp_path)
    (tmp_path / "diary.csv").write_text("start,end,building\n2026-01-05 09:00,2026-01-05 17:00,Office\n")
    cli(*first)
    assert lines(cli("zone", "--json")) == [{"zone": "Europe/Berlin", "fixed": False}]


def test_bytes_that_are_not_text_get_a_message(cli, imported):
    assert "not valid UTF-8" in cli("remind", "caf\udce9", "--place", "Mensa", ok=False).stderr
