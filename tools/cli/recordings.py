"""`export` and `replay --verify`."""

import json
import sys
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from ...rt.recording.parts import open_parts
from ...rt.recording.reader import Recording
from .status import Status


def export_recording(file: Path, form: str, out: Path | None, as_json: bool) -> None:
    parts = open_parts(file)
    from ..export.folder import export

    paths = [str(path) for path in export(parts, form, out or file.with_suffix(""))]
    report = {"files": paths, "source": parts[-1].session["source"]} | _states(parts)
    print(json.dumps(report) if as_json else "\n".join(paths))


def verify_recording(file: Path, as_json: bool) -> Status:
    """A file that a crash cut short passes if all that it holds is right."""
    parts = open_parts(file)
    from ...rt.replay.verify import verify

    verdict = verify(parts)
    states = _states(parts)
    verified = not verdict.difference and all(part.state != "damaged" for part in parts)
    if as_json:
        print(json.dumps({"recording": str(file), "verified": verified} | asdict(verdict) | states))
    elif not verdict.difference:
        how = f"to within {verdict.tolerance:g}" if verdict.tolerance else "bit for bit"
        print(f"{verdict.ticks} ticks and {verdict.trials} trials are as recorded, {how}.")
    if verdict.tolerance:
        session = parts[-1].session
        print(
            f"It was made by another version or platform (reachloop {session['software']} on "
            f"{session['platform']}), so values may differ by {verdict.tolerance:g} of their unit.",
            file=sys.stderr,
        )
    if verdict.difference:
        print(f"{file}: {verdict.difference}.", file=sys.stderr)
    return Status.OK if verified else Status.NOT_VERIFIED


def _states(parts: Sequence[Recording]) -> dict[str, object]:
    shortfalls = [part.shortfall for part in parts if part.shortfall]
    for shortfall in shortfalls:
        print(shortfall, file=sys.stderr)
    return {"whole": not shortfalls, "shortfalls": shortfalls}
