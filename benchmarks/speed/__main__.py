"""`python -m benchmarks.speed --only targets [--cpu]`"""

import argparse
import sys
import time

from benchmarks.speed import targets

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--only")
parser.add_argument("--cpu", action="store_true")
sys.exit(not targets.run(time.process_time if parser.parse_args().cpu else time.perf_counter))
