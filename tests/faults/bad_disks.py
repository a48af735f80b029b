"""Commands on a disk that really is full or read-only. A test runs this in a process with mounts of its own."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from click.testing import CliRunner

from assistant import Assistant
from assistant.store.integrity import damaged_files
from assistant.times import instant
from tests.assistant.history.town import diary, moment, working_day
from tests.assistant.service.surroundings import write_calendar
from tui.cli import main

DISK, OUTSIDE = (Path(sys.argv[2], name) for name in ("disk", "outside"))
HOME = DISK / "home"
WRITES = [
    ["import", OUTSIDE / "later.csv"],
    ["calendar", "add", OUTSIDE / "work.ics"],
    ["forget", "--from", "2026-03-02T11:00", "--to", "2026-03-02T14:00", "--yes"],
    ["settings", "set", "clock", "12h"],
    ["restore", OUTSIDE / "backup.zip", "--replace"],
    ["backup", DISK / "backup.zip", "--force"],
]


def run(*words):
    return CliRunner().invoke(main, [str(word) for word in words], catch_exceptions=False)


def mount(*options):
    subprocess.run(["mount", *options, DISK], check=True)


def contents():
    with Assistant(HOME) as assistant, assistant.person() as person:
        assert list(damaged_files(assistant.folder.store_files())) == []
        return diary(person), len(person.calendars.all()), assistant.settings.clock


def prepare():
    os.environ["WHERENEXT_HOME"] = str(HOME)
    OUTSIDE.mkdir()
    write_calendar(OUTSIDE / "work.ics", ("Review", moment(14)))
    for name, days in (("first.csv", [0]), ("later.csv", range(1, 6))):
        rows = [f"{instant(fix.time, 3600)},{fix.lat},{fix.lon}" for day in days for fix in working_day(day)]
        (OUTSIDE / name).write_text("\n".join(["time,lat,lon", *rows]))
    for words in (
        ["import", OUTSIDE / "first.csv"],
        ["settings", "set", "clock", "24h"],
        ["backup", OUTSIDE / "backup.zip"],
        ["here", "Lab", "--at", "2026-04-01T10:00"],
    ):
        assert run(*words).exit_code == 0


def full():
    """Each command meets the end of the disk at several points of its work."""
    mount("-t", "tmpfs", "-o", "size=4m", "tmpfs")
    prepare()
    shutil.copytree(HOME, OUTSIDE / "prepared")
    before = contents()

    def afresh():
        shutil.rmtree(HOME)
        shutil.copytree(OUTSIDE / "prepared", HOME)

    for words in WRITES:
        afresh()
        assert run(*words).exit_code == 0
        after, refusals = contents(), 0
        for free_kb in (0, 40, 80, 160, 320, 480):
            afresh()
            (DISK / "ballast").write_bytes(bytes(shutil.disk_usage(DISK).free - 1024 * free_kb))
            result = run(*words)
            (DISK / "ballast").unlink()
            assert contents() in (before, after), (words, free_kb)
            if result.exit_code:
                refusals += 1
                assert " full" in result.stderr or "No space left" in result.stderr, (words, result.stderr)
                assert run(*words).exit_code == 0
            assert contents() == after, (words, free_kb)
        assert refusals, words


def refused_while(locked, unlocked):
    before = contents()
    locked()
    files = {path: path.read_bytes() for path in DISK.rglob("*") if path.is_file()}
    for words in (*WRITES, ["forecast"], ["run", "--once"], ["doctor"]):
        result = run(*words)
        said = any(cause in result.output for cause in ("cannot be written", "Read-only", "Permission denied"))
        assert result.exit_code == 1 and said and "Errno" not in result.output, (words, result.output)
    assert {path: path.read_bytes() for path in DISK.rglob("*") if path.is_file()} == files
    unlocked()
    assert contents() == before


def read_only():
    mount("-t", "tmpfs", "tmpfs")
    prepare()
    refused_while(lambda: mount("-o", "remount,ro"), lambda: mount("-o", "remount,rw"))


def not_permitted():
    def set_modes(folders, files):
        for path in (DISK, *DISK.rglob("*")):
            path.chmod(folders if path.is_dir() else files)

    prepare()
    refused_while(lambda: set_modes(0o500, 0o400), lambda: set_modes(0o700, 0o600))


if __name__ == "__main__":
    DISK.mkdir()
    {"full": full, "read-only": read_only, "not permitted": not_permitted}[sys.argv[1]]()
