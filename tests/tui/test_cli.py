import json
import os
import re
import shutil
import sqlite3
import subprocess
import sys
import tempfile
from datetime import datetime, timedelta
from pathlib import Path

import pytest

from assistant import Assistant
from assistant.store.profile import Profile
from tests.tui.app.driver import ask
from tests.tui.student import NOW, calendar, event, stays_csv, visits
from tui.cli import SECTIONS
from tui.clock import ClockFace, ago, countdown, duration
from tui.commands.forecasts import print_forecast

AT = NOW.isoformat()


def lines_of(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


def test_with_no_terminal_it_prints_grouped_help_and_creates_nothing(cli, home):
    shown = cli().stdout
    assert all(f"\n{title}:\n" in shown for title in SECTIONS) and "Examples:" in shown
    assert re.fullmatch(r"wherenext \d\S+\n", cli("--version").stdout)
    assert cli("status").stdout == "no history\n"
    assert not home.exists()


def test_an_option_before_the_command_is_not_ignored(cli, student):
    assert "wherenext forecast --user" in cli("--user", "ben", "forecast", ok=False).stderr


def test_forecast_gives_a_line_for_each_time_with_every_field(cli, student):
    earlier = NOW - timedelta(days=1)
    first, second = lines_of(cli("forecast", "--at", AT, "--at", earlier.isoformat(), "--hours", 3, "--json"))
    assert [datetime.fromisoformat(line["at"]) for line in (first, second)] == [NOW, earlier]
    assert [slot["start"][11:] for slot in first["slots"][:2]] == ["09:15:00-04:00", "09:30:00-04:00"]
    expected = ask(student, lambda person: person.forecaster.forecast(hours=3)).slots
    for slot, truth in zip(first["slots"], expected, strict=True):
        fields = {"start", "context", "type", "building", "p", "room", "p_room", "p_new", "p_present", "alternatives"}
        assert set(slot) == fields
        assert (slot["building"], slot["p"]) == (truth.building.name, pytest.approx(truth.p, abs=1e-5))
        assert sum(each["p"] for each in (slot, *slot["alternatives"])) + slot["p_new"] == pytest.approx(1, abs=1e-3)


def test_the_drawn_forecast_merges_slots_and_leaves_no_gap(cli, student):
    spans = re.findall(r"(\d\d:\d\d)–(?:\w+ )?(\d\d:\d\d) +[░▒▓█]", cli("forecast", "--at", AT).stdout)
    assert 1 < len(spans) < 30
    assert [start for start, _ in spans] == ["09:15", *(end for _, end in spans[:-1])] and spans[-1][1] == "09:15"


def test_next_pairs_each_arrival_with_its_question(cli, student):
    lunch, gym = (NOW.replace(hour=hour, minute=15) - timedelta(days=1) for hour in (12, 17))
    words = [word for t in (lunch, gym) for word in ("--at", (t - timedelta(hours=1)).isoformat(), "--arriving", t)]
    for line, arrival in zip(lines_of(cli("next", *words, "--json")), (lunch, gym), strict=True):
        truth = ask(student, lambda p, t=arrival: p.forecaster.next_visit(t - timedelta(hours=1), arriving=t))
        assert [place["building"] for place in line["places"]] == [place.building.name for place in truth.places]
        assert {"type", "arrives"} < set(line)
    assert "one --arriving for each --at" in cli("next", *words[:-2], ok=False).stderr
    assert "Arriving around" in cli("next", "--at", AT).stdout


def test_explain_reads_its_time_on_the_day_of_the_question(cli, student):
    (line,) = lines_of(cli("explain", "15:00", "--at", AT, "--json"))
    assert line["target"] == "2026-05-12T15:00:00-04:00"
    assert "of the last 5 Tuesdays" in cli("explain", "15:00", "--at", AT).stdout


@pytest.mark.parametrize("command", ["forecast", "next"])
def test_a_question_before_the_history_prints_no_half_answer(cli, student, command):
    result = cli(command, "--at", AT, "--at", "2020-01-01", "--json", ok=False)
    assert result.stdout == "" and "history starts" in result.stderr


def test_status_is_one_short_line_that_a_status_bar_cannot_take_for_a_command(cli, student, tmp_path):
    assert re.fullmatch(r"Home · leave in \d+ min for Optics\n", cli("status", "--at", AT).stdout)
    title = "#(id) $(id) `id` %n and a good deal more"
    (tmp_path / "odd.ics").write_text(calendar(event(title, "20260512T0950", "20260512T0955", "Gym")))
    cli("calendar", "add", tmp_path / "odd.ics")
    shown = cli("status", "--at", AT).stdout
    assert "(id)" in shown and len(shown) < 60 and not set(shown) & set("#$`%")
    assert lines_of(cli("status", "--at", AT, "--json"))[0]["title"] == title


@pytest.mark.skipif(not shutil.which("bash") or os.name == "nt", reason="bash is not installed")
def test_completion_in_bash(cli, student):
    script = cli("completion", "bash").stdout
    folder = Path(sys.executable).parent
    for typed, word, expected in (("forec", 1, "forecast"), ("next --user a", 3, "ana")):
        use = f'COMP_WORDS=(wherenext {typed}); COMP_CWORD={word}; _wherenext_completion wherenext; echo "$COMPREPLY"'
        environment = os.environ | {"PATH": f"{folder}{os.pathsep}{os.environ['PATH']}"}
        done = subprocess.run(["bash", "-c", f"{script}\n{use}"], env=environment, capture_output=True, text=True)
        assert done.stdout.strip() == expected, done.stderr


def test_a_damaged_file_is_a_message(cli, student):
    path = Assistant(student).folder.person_file("ana")
    with sqlite3.connect(path) as connection:
        (page,) = connection.execute("SELECT rootpage FROM sqlite_master WHERE name = 'stays'").fetchone()
        (size,) = connection.execute("PRAGMA page_size").fetchone()
    connection.close()
    with path.open("r+b") as file:
        file.seek((page - 1) * size)
        file.write(b"\xff" * size)
    assert "damaged" in cli("forecast", ok=False).stderr


@pytest.mark.parametrize(
    ("limit", "said"), [("max_page_count = 1", "disk is full"), ("query_only = 1", "cannot be written|readonly")]
)
def test_a_store_that_cannot_be_written_is_a_message(cli, student, tmp_path, monkeypatch, limit, said):
    def limited(profile, db):
        profile._db = db
        db.execute(f"PRAGMA {limit}")

    monkeypatch.setattr(Profile, "__init__", limited)
    (tmp_path / "more.csv").write_text(stays_csv(400))
    assert re.search(said, cli("import", tmp_path / "more.csv", ok=False).stderr)
    assert len(lines_of(cli("stays", "--json"))) == len(list(visits(35))) - 35  # A night at home is one stay.


def test_the_demo_with_no_terminal_prints_a_day_and_leaves_nothing(cli, home, tmp_path, monkeypatch):
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    shown = cli("demo").stdout
    assert "generated" in shown and "Forecast from" in shown
    assert re.search(r"\d +leave +Leave ", shown) and " clash " in shown
    assert not home.exists() and not list(scratch.iterdir())


def test_times_read_as_people_say_them():
    minutes = (0, 59, 60, 125, 700, 2879, 2880, 800 * 1440)
    said = ["0 min", "59 min", "1 h", "2 h 05 min", "11 h", "47 h", "2 days", "2 years"]
    assert [duration(timedelta(minutes=each)) for each in minutes] == said
    assert ago(timedelta(seconds=59)) == "just now"
    assert [countdown(NOW + timedelta(seconds=s), NOW) for s in (-5, 0, 1, 61)] == [
        "now",
        "now",
        "in 1 min",
        "in 2 min",
    ]
    face = ClockFace(twelve_hours=True)
    assert face.moment(NOW.replace(hour=0) + timedelta(days=1), NOW) == "tomorrow 12:20 am"
    assert face.span(NOW, NOW + timedelta(days=1)) == "9:20 am–Wed 9:20 am"


HEAVY = {"numpy", "onnxruntime", "rich", "textual", "pydantic", "polars", "icalendar", "httpx", "filelock", "torch"}


def loaded_by(*words):
    script = "import sys, tui.cli; tui.cli.main(standalone_mode=False); print(*sys.modules); import numpy"
    done = subprocess.run([sys.executable, "-c", script, *words], capture_output=True, text=True, check=True)
    *said, modules = done.stdout.splitlines()
    return "\n".join(said), set(modules.split())


@pytest.mark.parametrize(
    ("words", "says", "needs"),
    [
        (["--help"], "A site", set()),
        (["status", "--at", AT], "leave in", set()),
        (["agenda", "--from", AT], "Optics", {"rich"}),
    ],
)
def test_a_short_command_loads_nothing_heavy(student, words, says, needs):
    with Assistant(student) as assistant, assistant.person() as person:
        person.calendars.refresh()  # by the real clock, its series are due to be worked out further ahead
    said, loaded = loaded_by(*words)
    assert says in said and HEAVY & loaded == needs


def test_status_shows_a_meeting_without_a_network_or_another_command(cli, student, tmp_path):
    (tmp_path / "call.ics").write_text(calendar(event("Call", "20260511T2030", "20260511T2100", "https://zoom.us/j/1")))
    cli("calendar", "add", tmp_path / "call.ics")
    said, loaded = loaded_by("status", "--at", "2026-05-11 20:00")
    assert said.endswith("Call in 30 min") and not HEAVY & loaded
    assert {name for name in loaded if name.startswith("tui.commands.")} == {"tui.commands.app", "tui.commands.options"}
    assert lines_of(cli("status", "--at", "2026-05-11 20:00", "--json"))[0]["next"]


def test_a_span_that_ends_at_midnight_ends_its_own_day():
    midnight = NOW.replace(hour=0, minute=0) + timedelta(days=1)
    assert ClockFace().span(NOW, midnight) == "09:20–24:00"
    assert ClockFace(twelve_hours=True).span(NOW, midnight) == "9:20 am–midnight"


def test_a_long_name_does_not_fold_the_forecasts_strip(student, capsys, monkeypatch):
    ask(student, lambda person: person.places.rename(person.places.find("Home"), "A very long name " * 4))
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    monkeypatch.setenv("COLUMNS", "80")
    print_forecast(ask(student, lambda person: person.forecaster.forecast(NOW.replace(hour=19))), ClockFace())
    assert all("–" in row for row in capsys.readouterr().out.splitlines()[:-2] if "█" in row)
