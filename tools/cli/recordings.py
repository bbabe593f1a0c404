"""`export` and `replay --verify`."""

import json
import sys
from dataclasses import asdict
from pathlib import Path

from ...rt.recording.reader import Recording
from .status import Status

CUT_SHORT = "The recording is cut short or damaged; this covers all that comes before that point."


def export_recording(file: Path, out: Path | None, as_json: bool) -> None:
    from ..export.csv_tables import export_csv

    recording = Recording(file)
    paths = [str(path) for path in export_csv(recording, out or file.with_suffix(""))]
    print(json.dumps({"files": paths, "whole": recording.whole}) if as_json else "\n".join(paths))
    if not recording.whole:
        print(CUT_SHORT, file=sys.stderr)


def verify_recording(file: Path, as_json: bool) -> Status:
    recording = Recording(file)
    from ...rt.replay.verify import verify

    verdict = verify(recording)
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
