"""Starting `wherenext` as it is when installed, on a generated store, with its clock at that store's present."""

import argparse
import compileall
import os
import sys
from datetime import datetime
from pathlib import Path

from benchmarks.speed.stores import NOW, ROOT, Store

PRELUDE = f"""
import tui
from datetime import datetime
from assistant import Assistant
Assistant.__init__.__defaults__ = (None, lambda: datetime.fromisoformat({NOW.isoformat()!r}))
"""
START = "from tui.cli import main; main()"


def compile_bytecode() -> None:
    for package in ("assistant", "global_model", "personalize", "tui"):
        compileall.compile_dir(ROOT / package, quiet=1)


def add_beside(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--beside", type=Path, metavar="CHECKOUT", help="measure this other version too")


def checkouts(options: argparse.Namespace) -> list[Path]:
    """A `python -c` that is started in one of them runs its code."""
    return [ROOT, options.beside.resolve()] if options.beside else [ROOT]


def python(script: str, *arguments: object) -> list[str]:
    return [sys.executable, "-c", script, *map(str, arguments)]


def wherenext(*words: object, now: datetime = NOW) -> list[str]:
    return python(PRELUDE.replace(NOW.isoformat(), now.isoformat()) + START, *words)


def environment(store: Store, home: Path | None = None) -> dict[str, str]:
    """Nothing of the user's own is read or written."""
    return os.environ | {
        "WHERENEXT_HOME": str(home or store.home),
        "WHERENEXT_KEY_FILE": str(store.beside / "site.key"),
        "XDG_CONFIG_HOME": str(store.beside / "config"),
        "TERM": "xterm-256color",
        "COLORTERM": "truecolor",
    }
