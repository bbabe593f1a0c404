"""Which simulated participant may do a protocol, and which does by default."""

from .adaptation import LEARNERS
from .errors import InputError
from .perception import OBSERVERS
from .protocol import Protocol


def usual_learner(protocol: Protocol) -> str:
    if not protocol.tasks:
        return "bayesian"
    tests = [task for task in protocol.tasks if task.phase == "post"]
    if any(getattr(task, "unity", False) for task in tests):
        return "common-cause-prior"
    if tests:
        return "recalibration-causal"
    kinds = {task.kind for task in protocol.tasks}
    return (
        "causal-inference" if "localise" in kinds else "oddity" if "oddity" in kinds else "fusion"
    )


def learner_for(protocol: Protocol, asked: str | None) -> str:
    known = OBSERVERS if protocol.tasks else LEARNERS
    if asked and asked.lower() not in known:
        raise InputError(
            f"--learner {asked}: cannot do '{protocol.name}'. Choose from {', '.join(known)}."
        )
    return asked.lower() if asked else usual_learner(protocol)
