"""`./dev bench [NAME ...]`: the benchmarks and the long statistical checks, as Markdown.

Run nothing else meanwhile. The exit status is 1 if a target is missed.
"""

import argparse
import inspect
import os
import platform
import re
import signal
import sys
import tempfile
import textwrap
import traceback
from pathlib import Path

import accuracy
import commands
import dashboard
import display
import examples
import fitting
import inference
import perception
import psutil
import real_time
import recordings
import safety
import soak
import work
from rows import Row

PAGE = Path(__file__).parents[2] / "docs" / "performance.md"
NOTABLE_STEAL = 0.005
INTRODUCTION = """# Performance

`./dev bench` prints this page, in about 90 minutes, and `./dev bench NAME` one part of it. With
`--write` it also replaces those parts here. It needs real-time privileges, the
[outside data](architecture.md#working-on-it), and Debian's `rt-tests`, `xvfb` and `chromium`.

The machine: {machine}.

**The robot is the emulator throughout, and the people are simulated unless a row says otherwise.**
A real rig adds its USB and CAN time; `reachloop doctor` measures that.
"""
# Each function's docstring is its method.
BENCHMARKS = {
    "timing": ("Timing", real_time.timing),
    "rates": ("Higher rates", real_time.rates),
    "tick": ("Work per tick", work.per_tick),
    "soak": ("Soak", soak.soak),
    "safety": ("Under stress", safety.under_stress),
    "force": ("Force", accuracy.force_error),
    "replay": ("Force on human reaches", accuracy.real_reaches),
    "display": ("Display", display.cursor_age),
    "dashboard": ("Dashboard", dashboard.watched),
    "long": ("Long recordings", recordings.long_sessions),
    "crash": ("Crashes", recordings.crashes),
    "start": ("Start-up", commands.start_up),
    "commands": ("Every command", commands.every_command),
    "examples": ("The manual's examples", examples.every_example),
    "kalman": ("The tracker", fitting.beside_peers),
    "fit": ("Fitting", fitting.fits_and_power),
    "learning": ("Learning", accuracy.learning),
    "bands": ("Live bands", inference.live_bands),
    "finding": ("The finding", inference.the_finding),
    "recovery": ("Recovery", inference.recovered),
    "drift": ("Drift", inference.drift),
    "ruttle": ("Real adaptation", inference.real_people),
    "perception": ("Perception fits", perception.beside_peers),
    "acerbi": ("Real judgements", perception.real_people),
    "observers": ("Recovery of observers", perception.recovered),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=f"of {', '.join(BENCHMARKS)}; by default all")
    parser.add_argument("--write", action="store_true", help=f"also to {PAGE.name}")
    parser.add_argument("--seconds", type=int, default=60, help="of each real-time run")
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    if unknown := set(options.names) - set(BENCHMARKS):
        parser.error(f"no such benchmark: {', '.join(unknown)}")
    # A shell's background job ignores this, as would every program that we stop with it.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    print(introduction := INTRODUCTION.format(machine=_machine()), end="")
    missed = False
    for name in options.names or BENCHMARKS:
        lines = []
        for line in _section(name, options):
            print(line, flush=True)
            lines.append(line)
        missed |= any("MISSED" in line for line in lines)
        if options.write:
            _replace(name, "\n".join(lines) + "\n", introduction)
    sys.exit(int(missed))


def _section(name, options):
    title, benchmark = BENCHMARKS[name]
    yield f"\n## {title}\n"
    method = f"`./dev bench {name}`. {inspect.getdoc(benchmark).format_map(vars(options))}"
    for paragraph in method.split("\n\n"):
        yield textwrap.fill(paragraph, 100, break_long_words=False, break_on_hyphens=False) + "\n"
    yield "| what | measured | target |\n|---|---|---|"
    before = psutil.cpu_times()
    for what, measured, target, met in _rows(benchmark, options):
        yield f"| {what} | {measured} | {target}{'' if met else ' **MISSED**'} |"
    after = psutil.cpu_times()
    if (stolen := (after.steal - before.steal) / (sum(after) - sum(before))) >= NOTABLE_STEAL:
        yield f"\nMeanwhile the machine's host withheld {stolen:.1%} of the processors' time."


def _rows(benchmark, options):
    """One that fails does not cost the others."""
    with tempfile.TemporaryDirectory() as folder:
        options.out = Path(folder)
        try:
            yield from (Row(*row) for row in benchmark(options))
        except Exception as error:
            traceback.print_exc()
            yield Row("the benchmark itself", type(error).__name__, "runs to its end", met=False)


def _replace(name, section, introduction):
    _, *old = re.split(r"(?=\n## )", PAGE.read_text())
    sections = {text.splitlines()[1].removeprefix("## "): text for text in old}
    sections[BENCHMARKS[name][0]] = section
    in_order = (sections.get(title, "") for title, _ in BENCHMARKS.values())
    PAGE.write_text(introduction + "".join(in_order))


def _machine():
    cpu = Path("/proc/cpuinfo").read_text()
    kind = "virtual" if "hypervisor" in cpu else "physical"
    model = "".join(re.findall(r"model name\s*: (.*)", cpu)[:1]) or platform.machine()
    kernel = ".".join(platform.release().split(".")[:2])
    preempts = "with" if "PREEMPT_RT" in platform.version() else "without"
    return (
        f"{kind}, with {os.cpu_count()} cores ({model}), Linux {kernel} {preempts} PREEMPT_RT, "
        f"and Python {platform.python_version()}"
    )


if __name__ == "__main__":
    main()
