"""The work that `benchmarks.checks crashes` kills. Each job runs in a copy of the data folder that it prepared."""

import json
import shlex
import socket
from collections.abc import Callable
from datetime import UTC, date, datetime
from pathlib import Path
from zoneinfo import ZoneInfo

import httpx

from assistant import Assistant
from assistant.demo.generate import generate_person
from assistant.history import ledger, timeline
from assistant.person import import_run
from assistant.progress import no_progress
from assistant.service.live.consent import allow_phone, phone_url
from assistant.service.service import Service
from assistant.sources.reading import ReadOptions
from assistant.store.settings_file import change_settings
from assistant.times import instant, seconds
from benchmarks.data.campus_logs import write_campus
from benchmarks.speed.stays import write_fixes

TODAY, ZONE = date(2026, 10, 6), ZoneInfo("Europe/Berlin")
NOW = datetime(2026, 10, 6, 12, 55, tzinfo=UTC)

Acknowledge = Callable[[object], None]


class Job:
    """`outside` is a folder for files that are not in the data folder. All trials of a job share it."""

    needs_torch = False
    people = ("ana",)

    def __init__(self, outside: Path) -> None:
        self.outside = outside

    def prepare(self, assistant: Assistant) -> None:
        for seed, name in enumerate(self.people):
            stays = generate_person(TODAY, ZONE, weeks=3, seed=seed).stays
            assistant.importer.import_records(stays, source="earlier", user=name)

    def work(self, assistant: Assistant, acknowledged: list, acknowledge: Acknowledge) -> None:
        """`acknowledged` is what earlier runs told their user was done."""
        raise NotImplementedError

    def lost(self, assistant: Assistant, acknowledged: list) -> list:
        """What the user was told is stored, and is not."""
        earlier = [entry for entry in assistant.importer.imports() if entry.source == "earlier"]
        wanted = sum(len(generate_person(TODAY, ZONE, weeks=3, seed=seed).stays) for seed in range(len(self.people)))
        return [] if sum(entry.records for entry in earlier) == wanted else ["the earlier import"]

    def result(self, assistant: Assistant) -> object:
        found = {}
        for name in assistant.people():
            with assistant.person(name) as person:
                found[name] = {
                    "stays": [(s.start, s.end, s.building.name, s.room) for s in person.history.stays()],
                    "imports": [(i.source, i.finished, i.records) for i in assistant.importer.imports(name)],
                    "adapters": person.db.execute("SELECT model, base, digest FROM adapters ORDER BY 1").fetchall(),
                    "alerts": [(item.alert.id, item.alert.at) for item in person.alerts.inbox()],
                    "calendars": sorted((status.name, status.events) for status in person.calendars.all()),
                }
        return found


class ImportFixes(Job):
    """A CSV of two people, one of them new, in batches small enough that there are many, and with a draft."""

    def prepare(self, assistant):
        super().prepare(assistant)
        write_fixes(self.outside / "fixes.csv", 12_000)
        header, *rows = (self.outside / "fixes.csv").read_text().splitlines()
        rows = [name + row.removeprefix("me") for row in rows for name in ("ana", "ben")]
        (self.outside / "fixes.csv").write_text("\n".join([header, *rows, ""]))

    def work(self, assistant, acknowledged, acknowledge):
        import_run.BATCH, timeline.LONG_PASS, ledger.STEP = 2000, 2000, 5000
        assistant.importer.import_files([self.outside / "fixes.csv"])


class ImportLogs(Job):
    def prepare(self, assistant):
        super().prepare(assistant)
        campus = write_campus(self.outside / "campus", people=15, days=4)
        assistant.importer.import_places(campus.places)
        (self.outside / "campus.json").write_text(json.dumps([list(map(str, campus.logs)), campus.zone, campus.year]))

    def work(self, assistant, acknowledged, acknowledge):
        logs, zone, year = json.loads((self.outside / "campus.json").read_text())
        assistant.importer.import_files(logs, options=ReadOptions(zone=ZoneInfo(zone), year=year))


class Personalise(Job):
    """What the command's child process runs, which is where all its writing is."""

    needs_torch = True
    people = ("ana", "ben")

    def work(self, assistant, acknowledged, acknowledge):
        from assistant.training.personalizing import personalize_people

        for outcome in personalize_people(assistant, no_progress, None, seconds(NOW), gently=True):
            assert not outcome.failed, outcome.reason
            acknowledge([outcome.user, outcome.model, outcome.kept])

    def lost(self, assistant, acknowledged):
        missing = super().lost(assistant, acknowledged)
        for user, model, kept in acknowledged:
            with assistant.person(user) as person:
                table = "adapters" if kept else "adapter_attempts"
                if not person.db.execute(f"SELECT 1 FROM {table} WHERE model = ?", [model]).fetchone():
                    missing.append((user, model))
        return missing


class Train(Job):
    needs_torch = True
    people = ("ana", "ben")

    def work(self, assistant, acknowledged, acknowledge):
        from assistant.training.site_training import train_site

        small = {"layers": "1", "slot_minutes": "60"}
        for _ in train_site(assistant, no_progress, "transformer", "paper", seconds(NOW), small, True, 30, None, 0):
            acknowledge(assistant.global_models.serving_id("transformer"))

    def lost(self, assistant, acknowledged):
        serving = assistant.global_models.serving("transformer").id
        return super().lost(assistant, acknowledged) + [id for id in acknowledged if id != serving]

    def result(self, assistant):
        return super().result(assistant), assistant.global_models.serving("transformer").id


class Serve(Job):
    """An afternoon on a clock that is stepped by hand. A phone posts over HTTP, and alerts go to a command."""

    STEPS = 36

    def prepare(self, assistant):
        super().prepare(assistant)
        (self.outside / "own.ics").write_bytes(generate_person(TODAY, ZONE, weeks=3).calendar)
        with assistant.person() as person:
            person.calendars.add(self.outside / "own.ics")

    def work(self, assistant, acknowledged, acknowledge):
        fixes = generate_person(TODAY, ZONE, weeks=3).live[::4][: self.STEPS]
        done = sum(kind == "step" for kind, _ in acknowledged)
        now = [max((instant(time) for kind, time in acknowledged if kind == "clock"), default=NOW)]  # never back
        assistant.clock = lambda: now[0]
        sent = shlex.quote(str(assistant.folder.path / "sent"))
        command = ["/bin/sh", "-c", f'echo "$WHERENEXT_ID" >> {sent}']
        change_settings(assistant.folder.settings_file, {"delivery.desktop": False, "delivery.command": command})
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        with assistant.person() as person:
            live = allow_phone(assistant, person.name, port=port)

        def heard(alerts):
            for alert in alerts:
                acknowledge(["alert", alert.id])

        service = Service(assistant, "ana", heard, tick_s=3600, personalise=False)
        service.start()
        service.run_once()
        # Plain HTTP on loopback, so no certificates need loading.
        with httpx.Client(base_url=phone_url(live), auth=("", live.secret), trust_env=False, verify=False) as phone:
            for fix in fixes[done:]:
                message = {"_type": "location", "tst": fix.time, "lat": fix.lat, "lon": fix.lon, "acc": 15}
                acknowledge(["clock", fix.time + 1])
                now[0] = instant(fix.time + 1)
                phone.post("/owntracks", json=message).raise_for_status()
                acknowledge(["fix", fix.time])
                service.run_once()
                acknowledge(["step", fix.time])
        service.stop()

    def lost(self, assistant, acknowledged):
        with assistant.person() as person:
            stored = [["fix", time] for (time,) in person.db.execute("SELECT id >> 30 FROM fixes")]
            stored += [["alert", item.alert.id] for item in person.alerts.inbox()]
        missing = [each for each in acknowledged if each[0] in ("fix", "alert") and each not in stored]
        return super().lost(assistant, acknowledged) + missing

    def result(self, assistant):
        delivered = sorted(set((assistant.folder.path / "sent").read_text().split()))
        assert len(delivered) > 1, "the afternoon should have alerts in it"
        return super().result(assistant), delivered


class Forget(Job):
    def prepare(self, assistant):
        super().prepare(assistant)
        write_fixes(self.outside / "fixes.csv", 30_000)
        assistant.importer.import_files([self.outside / "fixes.csv"], user="ana")
        with assistant.person() as person:
            person.places.rename(next(p.building for p in person.places.all() if not p.building.named), "Clinic")

    def work(self, assistant, acknowledged, acknowledge):
        timeline.LONG_PASS, ledger.STEP = 2000, 5000
        with assistant.person() as person:
            for building in person.places.called("Clinic"):
                person.places.forget(building)

    def result(self, assistant):
        return super().result(assistant), b"Clinic" in assistant.folder.person_file("ana").read_bytes()


class BackUpAndRestore(Job):
    """A new backup takes the place of an old one, and then a third is restored over the folder."""

    people = ("ana", "ben", "cy")

    def prepare(self, assistant):
        super().prepare(assistant)
        for name in ("good.zip", "latest.zip"):
            assistant.backups.write(self.outside / name)
        with assistant.person("ana") as person:
            person.history.here("Somewhere later")

    def work(self, assistant, acknowledged, acknowledge):
        assistant.backups.write(self.outside / "latest.zip", replace=True)
        assistant.backups.restore(self.outside / "good.zip", replace=True)

    def lost(self, assistant, acknowledged):
        whole = assistant.backups.check(self.outside / "latest.zip").people == self.people
        return super().lost(assistant, acknowledged) + ([] if whole else ["the old backup"])

    def result(self, assistant):
        copies = [*assistant.folder.path.glob(".wherenext-*/files"), *self.outside.glob(".wherenext-*/*/*")]
        return super().result(assistant), copies
