import shlex

import click

from benchmarks.speed import commands
from tui.cli import main


def test_every_command_is_timed_or_has_a_reason(monkeypatch):
    assert commands.unaccounted() == set()
    monkeypatch.setitem(main.commands["places"].commands, "paint", click.Command("paint"))
    assert commands.unaccounted() == {"places paint"}


def test_every_row_uses_options_that_exist_and_needs_only_earlier_rows():
    for index, row in enumerate(commands.ROWS):
        command = main
        for name in commands.command_in(row.words).split():
            command = command.commands[name]
        known = {option for parameter in command.params for option in parameter.opts} | {"--help"}
        assert {word for word in shlex.split(row.words) if word.startswith("--")} <= known, row.words
        assert row.everyone or "--user" in known, row.words
        assert set(row.before) <= {earlier.words for earlier in commands.ROWS[:index]}
