"""How long `personalize` takes to reach its first step of training, beside importing torch, peft and GPT-2 alone."""

import argparse
import os
import subprocess
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from benchmarks.speed.program import add_beside, checkouts, compile_bytecode, python, wherenext
from benchmarks.speed.stores import Size, write_stays
from benchmarks.speed.timing import cpu_clock, duration, print_table

ROUNDS = 5
LIBRARIES = "import gc; gc.disable(); import os, torch, peft; from transformers import GPT2Model; os._exit(0)"
# Training runs in a child process. Python imports this in each, and the first step of an optimiser then ends it.
SITECUSTOMIZE = """
import os, sys

class Watch:
    def find_spec(name, *_):
        if name == "peft":
            from torch.optim.optimizer import register_optimizer_step_pre_hook
            register_optimizer_step_pre_hook(lambda *_: os._exit(42))

sys.meta_path.insert(0, Watch)
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_beside(parser)
    versions = checkouts(parser.parse_args())
    compile_bytecode()
    with TemporaryDirectory(prefix="wherenext-speed-") as name:
        folder = Path(name)
        (folder / "sitecustomize.py").write_text(SITECUSTOMIZE)
        write_stays(folder, Size("", weeks=8, people=2))

        def timed(command: list[str], checkout: Path, ends_with: str = "") -> float:
            home = folder / f"home-{versions.index(checkout)}"
            settings = {"WHERENEXT_HOME": str(home), "PYTHONPATH": f"{checkout}{os.pathsep}{folder}"}
            began = cpu_clock()
            ended = subprocess.run(command, cwd=checkout, env=os.environ | settings, capture_output=True, text=True)
            if ends_with not in ended.stderr:
                raise SystemExit(f"It took no step of training:\n{ended.stdout}{ended.stderr}")
            return cpu_clock() - began

        for checkout in versions:
            timed(wherenext("import", folder / "stays.csv"), checkout)
        rounds = [
            [
                *(timed(wherenext("personalize", "--user", "p0001"), each, "status 42") for each in versions),
                timed(python(LIBRARIES), versions[0]),
            ]
            for _ in range(ROUNDS)
        ]
    times = [duration(median(column)) for column in zip(*rounds, strict=True)]
    print_table("CPU time before the first step", [*map(str, versions), "the libraries alone"], [times])
