import json
import os
import signal
import subprocess
import sys
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta

import psutil
import pytest

from assistant.records import ReportedStay
from assistant.service import health
from tests.assistant.service.surroundings import (  # noqa: F401
    configure,
    eventually,
    listener,
    person,
    population,
    programs,
    write_calendar,
)

# ruff: noqa: F811 (fixtures are imported by name)

WHERENEXT = [sys.executable, "-c", "from tui.cli import main; main()"]


@pytest.fixture
def clock():
    """Commands keep real time."""
    return lambda: datetime.now(UTC)


@pytest.fixture
def due(person, tmp_path, clock):
    person.calendars.add(write_calendar(tmp_path / "work.ics", ("Review [/b]", clock() + timedelta(minutes=9))))


def lines(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


def checks(cli, ok=True):
    return {check["part"]: check for check in lines(cli("doctor", "--json", ok=ok))}


@contextmanager
def running():
    with subprocess.Popen([*WHERENEXT, "run"], stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            yield process
        finally:
            process.kill()


def test_run_once_prints_each_alert_once(cli, due):
    [alert] = lines(cli("run", "--once", "--json"))
    assert (alert["kind"], alert["title"]) == ("reminder", "Review [/b]")
    assert {"at", "event_start", "text"} <= alert.keys()
    assert cli("run", "--once", "--json").stdout == ""


def test_run_killed_in_mid_delivery_and_restarted_stores_the_alert_once_and_delivers_it(
    population, person, due, listener
):
    configure(population, {"delivery.push": f"json://{listener.address}"})
    listener.gate.clear()
    with running():
        eventually(lambda: listener.received)
    assert person.db.table("outbox").count == 1
    listener.gate.set()
    with running() as process:
        eventually(lambda: person.db.table("outbox").count == 0)
        process.terminate()
        assert "Traceback" not in process.communicate(timeout=60)[1]
        assert process.returncode == 0 or os.name == "nt"
    [item] = person.alerts.inbox()
    assert [message["id"] for message in listener.received] == [item.alert.id] * 2


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux lets a signal be aimed at a thread's id")
def test_run_stops_when_the_signal_lands_on_another_thread(person):
    with running() as process:
        assert any("Watching" in line for line in process.stderr)
        worker = min(thread.id for thread in psutil.Process(process.pid).threads() if thread.id != process.pid)
        eventually(lambda: psutil.Process(process.pid).status() == psutil.STATUS_SLEEPING)
        os.kill(worker, signal.SIGTERM)
        assert process.wait(timeout=30) == 0


def test_run_forecasts_and_delivers_without_torch(population, person, clock, tmp_path, listener):
    now = int(clock().timestamp())
    hours = range(now - 9 * 86400, now - 86400, 6 * 3600)
    stays = [ReportedStay(start, start + 5 * 3600, 0, ("Flat", "Lab")[n % 2]) for n, start in enumerate(hours)]
    population.importer.import_records(stays, source="test", user=person.name)
    path = tmp_path / "work.ics"
    write_calendar(path, ("Review", clock() + timedelta(minutes=5)))
    path.write_text(path.read_text().replace("https://meet.example.org/abc", "Lab"))
    person.calendars.add(str(path))
    configure(population, {"delivery.push": f"json://{listener.address}"})
    code = "import sys; from tui.cli import main; main(['run', '--once'], standalone_mode=False); print(*sys.modules)"
    ran = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    modules = set(ran.stdout.splitlines()[-1].split())
    assert "onnxruntime" in modules and listener.received
    assert not modules & {"torch", "transformers", "peft"}
    assert not modules & {"apprise", "icalendar", "polars"}, "these belong in child processes, to save memory"


def test_a_failed_delivery_shows_in_run_and_in_doctor_until_it_works(population, cli, person, due, programs):
    configure(population, {"delivery.command": [programs.add("mine", "no signal", 3)]})
    assert "command: mine ended with status 3: no signal" in cli("run", "--once").stderr
    assert "no signal" in checks(cli, ok=False)["command"]["details"]
    assert "command: failed" in cli("notify", "test", ok=False).stdout
    programs.add("mine")
    assert lines(cli("notify", "test", "--json")) == [{"target": "command", "sent": True, "error": None}]
    assert "command" not in checks(cli)


def test_doctor_drops_a_problem_whose_part_is_turned_off(cli, person):
    cli("live", "phone", "on")
    health.Problems(person.db, person.clock).report("phone", "Cannot listen.")
    assert "Cannot listen" in checks(cli, ok=False)["phone"]["details"]
    cli("live", "phone", "off")
    assert checks(cli)["phone"]["state"] == "ok"


@pytest.mark.skipif(sys.platform != "linux", reason="the session bus is Linux's")
def test_with_no_desktop_session_the_default_target_fails_aloud(population, cli, person):
    configure(population, {"delivery.desktop": None})
    assert "no desktop session" in cli("notify", "test", ok=False).stdout
    assert "no desktop session" in checks(cli, ok=False)["delivery"]["details"]


@pytest.mark.skipif(sys.platform != "linux", reason="systemd is Linux's")
def test_doctor_knows_whether_the_installed_service_runs(cli, person, programs):
    programs.add("systemctl")
    assert checks(cli)["service"]["state"] == "note"
    cli("service", "install")
    assert "journalctl" in checks(cli, ok=False)["service"]["details"]
    with health.duty(person.folder, person.name, "live"):
        assert checks(cli)["service"]["state"] == "ok"
    assert "removed" in cli("service", "uninstall").stdout


def test_doctor_and_run_with_nobody_say_how_to_start(cli):
    assert "wherenext import" in checks(cli)["history"]["details"]
    assert "wherenext import" in cli("run", ok=False).stderr


def test_a_bad_settings_file_stops_run_but_not_doctor(cli, person):
    person.folder.settings_file.write_text("[live]\nport = 0\n")
    assert "live.port = 0" in cli("run", ok=False).stderr
    found = checks(cli, ok=False)
    assert found["settings"]["state"] == "failing" and "calendars" in found


def test_settings_are_set_listed_and_reset(cli):
    cli("settings", "set", "alerts.brief_at", "8:15")
    cli("settings", "set", "delivery.push", "-", input="ntfys://example.org/TOKEN\n")
    listed = cli("settings", "--json")
    assert {line["key"]: line["value"] for line in lines(listed)}["alerts.brief_at"] == "08:15:00"
    assert "TOKEN" not in listed.output + cli("settings").output
    cli("settings", "reset", "alerts.brief_at")
    assert "08:15" not in cli("settings").output
    assert "notice_minutes = -3" in cli("settings", "set", "alerts.notice_minutes", "-3", ok=False).stderr


def test_live_wifi_on_says_what_it_sees(cli, assistant, programs):
    assert "Flat" in cli("live", "wifi", "on", "--command", programs.add("mine", "0a:00:00:00:00:10 Flat")).stdout
    cli("run", "--once")
    cli("live", "wifi", "off")
    cli("run", "--once")
    assert len(programs.calls("mine")) == 2
    with assistant.person() as me:
        assert me.history.position().fresh


def test_live_phone_on_keeps_its_secret_until_asked_and_refuses_plain_http_beyond_loopback(cli):
    def secret(*words):
        return lines(cli("live", "phone", "on", "--json", *words))[0]["secret"]

    assert secret() == secret("--port", "9001") != secret("--new-secret")
    assert "unencrypted" in cli("live", "phone", "on", "--host", "192.0.2.7", ok=False).stderr


def test_help_is_a_command_too_and_tables_in_a_pipe_have_no_padding(cli):
    assert cli("help").stdout == cli("--help").stdout
    assert cli("help", "settings", "set").stdout == cli("settings", "set", "--help").stdout
    assert not [line for line in cli("settings").stdout.splitlines() if line.endswith(" ")]


@pytest.mark.skipif(sys.platform != "linux", reason="systemd is Linux's")
def test_two_calendars_and_an_install_end_on_the_next_alert(cli, person, programs, tmp_path):
    programs.add("systemctl")
    cli("settings", "set", "alerts.brief", "false")
    starts = {"Review": timedelta(hours=5), "Stand-up": timedelta(hours=1)}
    files = [write_calendar(tmp_path / f"{name}.ics", (name, datetime.now(UTC) + on)) for name, on in starts.items()]
    assert "nowhere.ics" in cli("calendar", "add", *files, "nowhere.ics", ok=False).stderr
    assert person.calendars.all() == []
    assert cli("calendar", "add", *files).stdout.count("Following") == 2
    last = cli("service", "install").stdout.splitlines()[-1]
    assert last.startswith("Your next alert, ") and "Stand-up starts" in last
