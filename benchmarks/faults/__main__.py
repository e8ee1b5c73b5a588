"""Exits with 1 if a promise was broken."""

import sys
from argparse import ArgumentParser

from benchmarks.faults.trial import run_trial

if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--faults", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    outcome = run_trial(arguments.faults, arguments.seed, lambda name: print(name, flush=True))
    print(outcome.done, *outcome.violations or ["Every promise held."], sep="\n")
    sys.exit(bool(outcome.violations))
