"""An fdcanusb, with the plant's two drives on its bus."""

from typing import Annotated, NamedTuple

import numpy as np

from ...config.faults import Kind
from ...config.jit import entry, jit, methods
from ...config.struct import Bytes, Rows, Struct
from ..interfaces import Clock
from ..moteus import registers as reg
from ..moteus.text import MAX_LINE, SPACE, Frame, Line, ascii_bytes, ends_line, parse_frame, put_hex
from ..system import NS_PER_S, FileLink, WallClock, wait_readable
from .drive import Drive, handle
from .mishap import happening
from .plant import Plant, advance

SEND, OK, ERROR = (
    ascii_bytes("can send "),
    ascii_bytes("OK\r\n"),
    ascii_bytes("ERR invalid data\r\n"),
)
RECEIVED, FLAGS = ascii_bytes("rcv "), ascii_bytes(" e B F r x-1\r\n")
FRAME_LENGTHS = (*range(9), 12, 16, 20, 24, 32, 48, 64)
BUFFER_BYTES = 4096
IDLE_MS = 2


class Adapter(Struct):
    arrived: Annotated[Bytes, (np.uint8, BUFFER_BYTES)]
    line: Line
    request: Frame
    reply: Frame
    output: Annotated[Bytes, (np.uint8, BUFFER_BYTES)]
    output_length: int


@methods
class EmulatedLink(NamedTuple):
    """The adapter in the servo's own thread: the same bytes, with no operating system between."""

    adapter: Adapter
    plant: Plant
    clock: Clock

    def send(self, data: Bytes) -> int:
        advance(self.plant, self.clock.now_ns() / NS_PER_S)
        accept(self.adapter, self.plant, data)
        return len(data)

    def receive(self, buffer: Bytes) -> int:
        count = min(self.adapter.output_length, len(buffer))
        self.adapter.output_length = 0
        for i in range(count):
            buffer[i] = self.adapter.output[i]
        return count


@entry
def serve(
    adapter: Adapter, plant: Plant, link: FileLink, clock: WallClock, poll: Rows, until_ns: int
) -> None:
    """Answer the host on a terminal. This returns just after a reply, when there is most time."""
    now_ns = 0
    while now_ns < until_ns:
        wait_readable(link, poll, IDLE_MS)
        count = link.receive(adapter.arrived)
        now_ns = clock.now_ns()
        advance(plant, now_ns / NS_PER_S)
        accept(adapter, plant, adapter.arrived[:count])
        if adapter.output_length:
            link.send(adapter.output[: adapter.output_length])
            adapter.output_length = 0


@jit
def accept(adapter: Adapter, plant: Plant, data: Bytes) -> None:
    fault = happening(plant.mishap, plant.progress.t_s)
    printed = adapter.output_length
    if fault == Kind.SILENCE or fault == Kind.UNPLUG:
        return
    for byte in data:
        if ends_line(adapter.line, byte):
            if adapter.output_length > BUFFER_BYTES - 2 * MAX_LINE:
                adapter.output_length = 0  # nobody is reading
            _run_line(adapter, plant)
            adapter.line.length = 0
    if fault == Kind.GARBAGE:
        for at in range(printed, adapter.output_length):
            adapter.output[at] = (37 * at + 11) % 256
    if plant.shoulder.state[reg.MODE] == reg.MODE_POSITION:
        plant.mishap.first_tick_s = min(plant.mishap.first_tick_s, plant.progress.t_s)


@jit
def _run_line(adapter: Adapter, plant: Plant) -> None:
    if not parse_frame(adapter.line, SEND, adapter.request):
        _print(adapter, ERROR)
        return
    _print(adapter, OK)  # which only means "queued": an absent motor then stays silent
    _offer(adapter, plant.shoulder, plant.progress.t_s)
    _offer(adapter, plant.elbow, plant.progress.t_s)


@jit
def _offer(adapter: Adapter, drive: Drive, t_s: float) -> None:
    if adapter.request.can_id & 0xFF == drive.can_id:
        handle(drive, adapter.request, adapter.reply, t_s)
        if adapter.request.can_id & reg.WANTS_REPLY and adapter.reply.length:
            _print_reply(adapter, adapter.reply)


@jit
def _print_reply(adapter: Adapter, reply: Frame) -> None:
    _print(adapter, RECEIVED)
    _print_hex(adapter, reply.can_id >> 8)
    _print_hex(adapter, reply.can_id)
    adapter.output[adapter.output_length] = SPACE
    adapter.output_length += 1
    padded = reply.length
    while padded not in FRAME_LENGTHS:
        padded += 1
    for i in range(padded):
        _print_hex(adapter, reply.payload[i] if i < reply.length else reg.PADDING)
    _print(adapter, FLAGS)


@jit
def _print(adapter: Adapter, text: Bytes) -> None:
    for i in range(len(text)):
        adapter.output[adapter.output_length + i] = text[i]
    adapter.output_length += len(text)


@jit
def _print_hex(adapter: Adapter, byte: int) -> None:
    put_hex(adapter.output, adapter.output_length, byte)
    adapter.output_length += 2
