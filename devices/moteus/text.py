"""The fdcanusb's lines of text: `can send ID DATA` out, and `OK`, `ERR …` or `rcv ID DATA` back."""

from typing import Annotated

import numpy as np

from ...config.jit import jit
from ...config.struct import Bytes, Struct

MAX_LINE = 192
MAX_FRAME = 64
NEWLINE, RETURN, SPACE = b"\n\r "
HEX_DIGITS = np.frombuffer(b"0123456789ABCDEF", np.uint8)
NOT_HEX = 16
HEX_VALUES = np.full(256, NOT_HEX, np.uint8)
HEX_VALUES[HEX_DIGITS] = HEX_VALUES[list(b"0123456789abcdef")] = range(16)


def ascii_bytes(text: str) -> Bytes:
    return np.frombuffer(text.encode(), np.uint8)


class Line(Struct):
    text: Annotated[Bytes, (np.uint8, MAX_LINE)]
    length: int  # past MAX_LINE, the text is not kept and the line matches nothing


class Frame(Struct):
    can_id: int
    payload: Annotated[Bytes, (np.uint8, MAX_FRAME)]
    length: int


@jit
def ends_line(line: Line, byte: int) -> bool:
    """Add a byte, and say whether it ended a line. The caller then sets the length back to 0."""
    if byte == NEWLINE or byte == RETURN:  # noqa: SIM109 (`in` a tuple is slower when compiled)
        return line.length > 0
    if line.length < MAX_LINE:
        line.text[line.length] = byte
    line.length += 1
    return False


@jit
def starts_with(line: Line, prefix: Bytes) -> bool:
    if not len(prefix) <= line.length <= MAX_LINE:
        return False
    for i in range(len(prefix)):  # noqa: SIM110 (Numba has no generator expressions)
        if line.text[i] != prefix[i]:
            return False
    return True


@jit
def parse_frame(line: Line, prefix: Bytes, frame: Frame) -> bool:
    """Read `prefix ID DATA`, in hex, ignoring any flags after it."""
    if not starts_with(line, prefix):
        return False
    id_end = _end_of_hex(line, len(prefix))
    data_end = _end_of_hex(line, id_end + 1)
    digits = data_end - id_end - 1
    if not (0 < id_end - len(prefix) <= 8 and 0 < digits <= 2 * MAX_FRAME and digits % 2 == 0):
        return False
    if line.text[id_end] != SPACE or (data_end < line.length and line.text[data_end] != SPACE):
        return False
    frame.can_id = _hex_number(line, len(prefix), id_end)
    frame.length = digits // 2
    for i in range(frame.length):
        first = id_end + 1 + 2 * i
        frame.payload[i] = _hex_number(line, first, first + 2)
    return True


@jit
def put_hex(text: Bytes, at: int, byte: int) -> None:
    text[at] = HEX_DIGITS[byte >> 4 & 15]
    text[at + 1] = HEX_DIGITS[byte & 15]


@jit
def _end_of_hex(line: Line, at: int) -> int:
    while at < line.length and HEX_VALUES[line.text[at]] != NOT_HEX:
        at += 1
    return at


@jit
def _hex_number(line: Line, first: int, end: int) -> int:
    number = 0
    for at in range(first, end):
        number = 16 * number + int(np.int64(HEX_VALUES[line.text[at]]))
    return number
