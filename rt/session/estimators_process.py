"""The live estimators' process."""

import gc

from ..live.fold import load_compiled_code
from ..live.follower import TOPICS, Follower
from ..stream.sockets import receive
from .children import Child


def main() -> None:
    child = Child()
    follower = Follower(child.task)
    load_compiled_code()
    gc.freeze()
    stream = child.subscribe("estimators", *TOPICS)
    while True:
        if results := follower.feed(*receive(stream)):
            child.answer(results)


if __name__ == "__main__":
    main()
