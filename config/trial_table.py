"""A spreadsheet with a row for each trial, turned into blocks of a protocol."""

import itertools
import math
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from .blocks import Share
from .errors import InputError
from .fields import FIELD_KEYS, FIELD_KINDS
from .protocol import MAX_TRIALS
from .table import Table, read_whole_table

TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx")
MAX_BYTES = 20_000_000
WORDS, FLAGS = ("field", "feedback"), ("practice", "on_return")
IGNORED = ("note", "notes", "comment", "comments", "remark", "remarks")
TEXTS = ("block", "instructions", *IGNORED)
COLUMNS = (
    *("trial", "block", "field", *FIELD_KEYS, "feedback", "cursor_shift_m", "rotation_deg"),
    *("clamp_deg", "target_x_m", "target_y_m", "direction_deg", "distance_m", "start_x_m"),
    *("start_y_m", "practice", "break_s", "instructions", *IGNORED),
)
ONLY_AT_FIRST = {"instructions": "", "break_s": 0}
YES, NO = ("1", "true", "yes", "y", "x"), ("0", "false", "no", "n")
KEYS_OF = {kind: set(field.model_fields) for kind, field in FIELD_KINDS.items()}

Document = dict[str, Any]
Validate = Callable[[Document, str], Share]


def table_protocol(path: Path) -> Document:
    """A table run by itself: plain reaches, 15 cm straight ahead unless it says otherwise."""
    reach = {"kind": "reach", "directions_deg": [90]}
    return {"name": path.stem, "steps": [reach], "blocks": [{"table": path.name}]}


def with_tables(protocol: Document, folder: Path, validate: Validate) -> Document:
    """The rows go into the protocol, so that a recording holds them too."""
    if not isinstance(protocol.get("blocks"), list):
        return protocol
    blocks: list[Any] = []
    rows = 0
    for block in protocol["blocks"]:
        if isinstance(block, dict) and isinstance(block.get("table"), str):
            path = folder / block["table"]
            if "conditions" in block:
                raise InputError(f"{path}: its block has `conditions` too. Remove one of them.")
            table = read_whole_table(path, COLUMNS, MAX_BYTES, MAX_TRIALS)
            if (rows := rows + len(table.lines)) > MAX_TRIALS:
                raise InputError(
                    f"{path}: takes the protocol past its limit of {MAX_TRIALS} trials."
                )
            blocks += _blocks(table, {"name": path.stem, "shuffle": False} | block, validate)
        else:
            blocks.append(block)
    return protocol | {"blocks": blocks}


def _blocks(table: Table, given: Document, validate: Validate) -> list[Document]:
    """A block begins where the name or practice changes, and at a break or at instructions."""
    blocks: list[Document] = []
    known: dict[tuple[Any, ...], Share] = {}
    name = given["name"]
    practice = given.get("practice", False)
    for number, row in enumerate(_rows(table)):
        if row.get("block", name) != name:
            practice = given.get("practice", False)
        name, practice = row.pop("block", name), row.pop("practice", practice)
        pause = {key: value for key in ("break_s", "instructions") if (value := row.pop(key, None))}
        if not blocks or pause or (name, practice) != (blocks[-1]["name"], blocks[-1]["practice"]):
            own = {"name": name, "practice": practice, "conditions": []} | pause
            blocks.append(given | (ONLY_AT_FIRST if blocks else {}) | own)
        if (key := tuple(row.items())) not in known:
            place = f"{table.path}: line {table.lines[number]}"
            known[key] = validate(_condition(row, given, place), place)
        blocks[-1]["conditions"].append(known[key])
    if len(blocks) > 1 and (
        whole := [k for k in ("trials", "repeats", "ramp", "until", "break_every") if k in given]
    ):
        raise InputError(
            f"{table.path}: has several blocks, so `{whole[0]}` in the protocol is ambiguous. "
            "Remove it, or give each block a table of its own."
        )
    return blocks


def _rows(table: Table) -> Iterator[Document]:
    """Each with only its filled cells."""
    columns = {column: _column(table, column) for column in table.cells}
    numbers = [(row, n) for row, n in enumerate(columns.pop("trial", ())) if n is not None]
    names = columns.get("block")
    for (_, earlier), (row, later) in itertools.pairwise(numbers):
        if later != earlier + 1 and not (later == 1 and names):
            raise table.error(
                row,
                f"trial {later:g} follows trial {earlier:g}. Each row is one trial, run in the "
                "order of the file: sort or renumber the rows, or remove the column.",
            )
    for ignored in IGNORED:
        columns.pop(ignored, None)
    for row in range(len(table.lines)):
        yield {column: cells[row] for column, cells in columns.items() if cells[row] is not None}


def _column(table: Table, column: str) -> list[Any]:
    cells = [cell.strip() for cell in table.cells[column]]
    if column in TEXTS or column in WORDS:
        return [(cell.lower() if column in WORDS else cell) or None for cell in cells]
    if column in FLAGS:
        for row, cell in enumerate(cells):
            if cell.lower() not in ("", *YES, *NO):
                raise table.error(row, f"'{column}' is {cell!r}. Write yes or no.")
        return [cell.lower() in YES if cell else None for cell in cells]
    values = table.numbers(column, missing=True).tolist()
    return [None if math.isnan(value) else value for value in values]


def _condition(row: Document, block: Document, place: str) -> Document:
    for point in ("start", "target"):
        x_m, y_m = row.pop(f"{point}_x_m", None), row.pop(f"{point}_y_m", None)
        if (x_m is None) != (y_m is None):
            raise InputError(f"{place}: needs both {point}_x_m and {point}_y_m, or neither.")
        row[f"{point}_m"] = None if x_m is None else (x_m, y_m)
    if "direction_deg" in row:
        row["directions_deg"] = [row.pop("direction_deg")]
    field = {key: row.pop(key) for key in FIELD_KEYS if key in row}
    if field or "field" in row:
        row["field"] = _field(row.get("field"), field, block.get("field"), place)
    return row


def _field(kind: str | None, cells: Document, blocks_own: Any, place: str) -> Document:
    """A row changes the block's field, or names another. A gain alone means the outward field."""
    base: Document = blocks_own if isinstance(blocks_own, dict) else {"kind": blocks_own}
    kind = kind or base.get("kind") or ("outward" if cells.get("gain_n_s_m") else "none")
    keys = KEYS_OF.get(str(kind), set(cells))
    if foreign := [key for key, value in cells.items() if value and key not in keys]:
        raise InputError(
            f"{place}: the field '{kind}' has no {foreign[0]}. Empty that cell, or name another "
            "kind in a column 'field'."
        )
    own = {key: value for key, value in cells.items() if key in keys}
    return (base if base.get("kind") == kind else {}) | own | {"kind": kind}
