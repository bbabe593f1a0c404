import threading

import numpy as np
import pytest
from reachloop.devices.ring import Counter, Ring, waiting


def test_every_row_crosses_between_threads_once_and_in_order():
    ring, sent = Ring.new(Counter, 70), np.arange(3000).view(Counter.dtype)

    def produce():
        for rows in np.split(sent, 100):
            while waiting(ring.cursors) > 40:
                pass
            ring.extend(rows)

    producer, received = threading.Thread(target=produce), b""
    producer.start()
    while len(received) < sent.nbytes:
        received += ring.drain()
    producer.join()
    assert received == sent.tobytes()


def test_a_full_ring_overwrites_nothing():
    with pytest.raises(OverflowError):
        Ring.new(Counter, 2).extend(np.zeros(3, Counter.dtype))
