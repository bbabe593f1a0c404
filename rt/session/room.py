"""Whether the disk can take a session, before anybody has spent their one chance on it."""

import shutil
import tempfile

from ...config.duration import duration_s
from ...config.errors import InputError
from ...config.files import writing_in
from .plan import Plan

BYTES_A_TICK = 160  # twice what a session takes, for pauses, repeats and slow participants
LEAST_BYTES = 1_000_000


def require_room(plan: Plan) -> None:
    with writing_in(plan.out, "--out"):
        tempfile.TemporaryFile(dir=plan.out).close()
        free = shutil.disk_usage(plan.out).free
    ticks = plan.rig.rate_hz * sum(map(duration_s, plan.trials_to_come))
    if free < (needed := LEAST_BYTES + BYTES_A_TICK * ticks):
        raise InputError(
            f"--out {plan.out}: has {free / 1e6:.0f} MB of free space, and this session may need "
            f"{needed / 1e6:.0f} MB. Make room, or choose another folder."
        )
