import os
import re
from datetime import date

import psutil

from assistant import DAY, Assistant
from assistant.evaluation.backtest import backtest
from assistant.records import ReportedStay
from assistant.times import seconds
from tests.tui.app.driver import SMALL, ask, running
from tests.tui.student import NOW, add_student, visits
from tui.clock import day_name


async def open_model(screen):
    await screen.see("Happened")
    await screen.press("5")


async def test_the_bars_are_those_of_the_back_test(quiet_home):
    add_student(quiet_home, days=4)
    rows = ask(quiet_home, backtest).rows
    async with running(quiet_home, size=SMALL) as screen:
        await open_model(screen)
        await screen.see("stay put", "None, so the global model answers")
        assert len(rows) == 4
        for row in rows:
            assert f"{row.day:.1%}" in screen.row_with(f"│ {row.method}  ")
            assert f"{row.next_3h:.1%}" in screen.row_with(f"│ {row.method}  ")


async def test_each_day_is_set_against_the_best_rule(quiet_home):
    add_student(quiet_home, days=4)
    result = ask(quiet_home, backtest)
    async with running(quiet_home) as screen:
        await open_model(screen)
        await screen.see("day by day", "By the type of place", "By how sure it was")
        for day in map(date.fromisoformat, result.figures.sums("global", f"{DAY}_by_date")):
            methods = ("global", result.verdict().rivals[0])
            shares = [f"{result.figures.mean(method, f'{DAY}_by_date', str(day)):.1%}" for method in methods]
            assert re.findall(r"[\d.]+%", screen.row_with(f"│ {day_name(day, year=False)}  "))[-2:] == shares


async def test_check_ins_are_judged_on_the_next_visit(quiet_home):
    check_ins = [ReportedStay(seconds(start), None, -14400, name) for start, _, name, _ in visits(6)]
    with Assistant(quiet_home, lambda: NOW) as assistant:
        assistant.importer.import_records(check_ins, source="test", user="ana")
    async with running(quiet_home) as screen:
        await open_model(screen)
        await screen.see("Next visit", "most frequent")


async def test_personalising_can_be_cancelled_and_leaves_nothing_behind(student):
    def training():
        children = (child for child in psutil.process_iter(["ppid", "cmdline"]) if child.info["ppid"] == os.getpid())
        return [child for child in children if "Training" in (child.info["cmdline"] or ())]

    async with running(student) as screen:
        await open_model(screen)
        await screen.see("Your adapter")
        await screen.press("p")
        await screen.see("Personalising")
        await screen.until(training)
        await screen.press("escape")
        await screen.see("Cancelled.")
        assert not training()
    assert ask(student, lambda person: person.adapters.status()) == []


async def test_personalising_says_why_it_kept_nothing(quiet_home):
    add_student(quiet_home, days=1)
    async with running(quiet_home) as screen:
        await open_model(screen)
        await screen.see("Your adapter")
        await screen.press("p")
        await screen.see("Just now", "nothing kept; ")
