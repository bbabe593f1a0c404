"""`export` and `replay --verify`."""

import json
import sys
from dataclasses import asdict
from pathlib import Path

from ...rt.recording.parts import open_parts
from .status import Status

CUT_SHORT = "The recording is cut short or damaged; this covers all that comes before that point."


def export_recording(file: Path, out: Path | None, as_json: bool) -> None:
    from ..export.csv_tables import export_csv

    parts = open_parts(file)
    paths = [str(path) for path in export_csv(parts, out or file.with_suffix(""))]
    whole = all(part.whole for part in parts)
    print(json.dumps({"files": paths, "whole": whole}) if as_json else "\n".join(paths))
    if not whole:
        print(CUT_SHORT, file=sys.stderr)


def verify_recording(file: Path, as_json: bool) -> Status:
    *_, recording = parts = open_parts(file)
    from ...rt.replay.verify import verify

    verdict = verify(parts)
    verified = recording.whole and not verdict.difference
    if as_json:
        print(json.dumps({"recording": str(file), "verified": verified} | asdict(verdict)))
    elif not verdict.difference:
        print(f"{verdict.ticks} ticks and {verdict.trials} trials are as recorded, bit for bit.")
    if verdict.difference:
        made_by = f"reachloop {recording.session['software']} on {recording.session['platform']}"
        print(f"{file}: {verdict.difference}. It was recorded by {made_by}.", file=sys.stderr)
    elif not recording.whole:
        print(CUT_SHORT, file=sys.stderr)
    return Status.OK if verified else Status.NOT_VERIFIED
