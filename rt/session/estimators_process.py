"""The live estimators' process."""

import gc

from ..live.fold import load_compiled_code
from ..live.follower import TOPICS, Follower
from ..stream.sockets import receive
from .children import Child


def main() -> None:
    child = Child()
    recording, has_tasks = child.task
    follower = Follower(recording)
    load_compiled_code(has_tasks)
    gc.freeze()
    stream = child.subscribe("estimators", *TOPICS)
    while True:
        if results := follower.feed(*receive(stream)):
            child.answer(results)


if __name__ == "__main__":
    main()
