"""What `fit` and `report` print."""

import json
import sys
from collections.abc import Sequence
from pathlib import Path

from ...config.errors import InputError
from ...config.protocol import Analysis
from ..analysis import tables
from ..analysis.fits import Results, fit
from ..analysis.method import Method
from ..analysis.reading import Dialect
from ..analysis.workers import Workers
from ..words import SOURCES
from .printing import print_tables
from .status import Status

MAX_IN_FULL = 12  # fits whose parameters are printed with their intervals


def fit_files(
    files: Sequence[Path],
    models: Sequence[str],
    method: Method,
    dialect: Dialect,
    workers: Workers,
    out: Path | None,
    as_json: bool,
) -> Status:
    if out and (out.suffix.lower() != ".csv" or out.exists() or not out.parent.is_dir()):
        raise InputError(f"--out {out}: must be a new .csv file, in a folder that exists.")
    results = fit(files, models, method, dialect, workers)
    failures = [
        f"{each.label}: {each.model} {tables.FAILED}: {each.failure}."
        for each in results.fits
        if not each.converged
    ]
    _tell([*results.notes, *failures])
    if out:
        from ..export.csv_format import as_text

        as_text(results.table()).to_csv(out, index=False, mode="x")
    if as_json:
        print(json.dumps(results.as_dict()))
    else:
        print(SOURCES.get(results.source, results.source))
        print_tables(_tables(results))
    return Status.NOT_CONVERGED if failures else Status.OK


def report_files(
    files: Sequence[Path],
    out: Path,
    models: Sequence[str],
    asked: Analysis,
    dialect: Dialect,
    workers: Workers,
    as_json: bool,
) -> None:
    from ..report.report import report

    summary = report(files, out, models, asked, dialect, workers)
    _tell(summary["notes"])
    print(json.dumps(summary) if as_json else "\n".join([*summary["findings"], f"Wrote {out}"]))


def _tables(results: Results) -> list[tables.Table]:
    fits = [each for each in results.fits if each.model != "psychometric"]
    curves = [each for each in results.fits if each.model == "psychometric"]
    shown = [*map(tables.parameter_table, curves)] if len(curves) == 1 else []
    if curves:
        shown.append(tables.curve_table(curves))
    if len(fits) <= MAX_IN_FULL:
        shown += map(tables.parameter_table, fits)
    else:
        shown += [
            tables.estimate_table(model, fits) for model in dict.fromkeys(f.model for f in fits)
        ]
    tested = [each for each in fits if "p" in each.details.get("optimality", ())]
    if tested:
        shown.append(tables.optimality_table(tested))
    if len(fits) > 1:
        shown.append(tables.score_table(fits, results.comparisons))
    return shown + [tables.standing_table(c) for c in results.comparisons if len(c.standings) > 1]


def _tell(notes: Sequence[str]) -> None:
    for note in notes:
        print(note, file=sys.stderr)
