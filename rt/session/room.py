"""Whether the disk can take a session, before anybody has spent their one chance on it."""

import shutil
import tempfile

from ...config.duration import duration_s
from ...config.errors import InputError
from .plan import Plan

BYTES_A_TICK = 160  # twice what a session takes, for pauses, repeats and slow participants
LEAST_BYTES = 1_000_000


def require_room(plan: Plan) -> None:
    try:
        plan.out.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=plan.out).close()
        free = shutil.disk_usage(plan.out).free
    except OSError as error:
        cause = "It is a file" if isinstance(error, FileExistsError) else error.strerror
        raise InputError(
            f"--out {plan.out}: cannot write there. {cause}. Choose another folder."
        ) from error
    ticks = plan.rig.rate_hz * sum(map(duration_s, plan.trials_to_come))
    if free < (needed := LEAST_BYTES + BYTES_A_TICK * ticks):
        raise InputError(
            f"--out {plan.out}: has {free / 1e6:.0f} MB of free space, and this session may need "
            f"{needed / 1e6:.0f} MB. Make room, or choose another folder."
        )
