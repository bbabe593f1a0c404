"""`./dev bench [NAME ...]`: the benchmarks and the long statistical checks.

Run nothing else meanwhile. Each row is printed as a line of the tables in docs/performance.md.
The exit status is 1 if a target is missed.
"""

import argparse
import os
import platform
import sys
import tempfile
from pathlib import Path

import accuracy
import commands
import dashboard
import display
import fitting
import inference
import perception
import real_time
import recordings
import safety
import speed

BENCHMARKS = {
    "tick": speed.work_per_tick,
    "start": commands.start_up,
    "commands": commands.every_command,
    "force": accuracy.force_error,
    "replay": accuracy.real_reaches,
    "learning": accuracy.learning,
    "kalman": fitting.beside_peers,
    "fit": fitting.fits_and_power,
    "finding": inference.the_finding,
    "recovery": inference.recovered,
    "drift": inference.drift,
    "bands": inference.live_bands,
    "ruttle": inference.real_people,
    "perception": perception.beside_peers,
    "acerbi": perception.real_people,
    "observers": perception.recovered,
    "safety": safety.under_stress,
    "long": recordings.long_sessions,
    "crash": recordings.crashes,
    "timing": real_time.timing,
    "display": display.cursor_age,
    "dashboard": dashboard.watched,
    "rates": real_time.rates,
    "memory": real_time.memory,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=f"of {', '.join(BENCHMARKS)}; by default all")
    parser.add_argument("--seconds", type=int, default=60, help="of each real-time run")
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    if unknown := set(options.names) - set(BENCHMARKS):
        parser.error(f"no such benchmark: {', '.join(unknown)}")
    print(f"{platform.platform()}, {os.cpu_count()} cores, Python {platform.python_version()}")
    missed = False
    for name in options.names or BENCHMARKS:
        with tempfile.TemporaryDirectory() as folder:
            options.out = Path(folder)
            for what, measured, target, met in BENCHMARKS[name](options):
                missed |= not met
                print(f"| {what} | {measured} | {target}{'' if met else ' MISSED'} |", flush=True)
    sys.exit(int(missed))


if __name__ == "__main__":
    main()
