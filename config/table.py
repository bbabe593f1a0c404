"""The one reader of delimited tables, as people and spreadsheets save them."""

import csv
import io
import itertools
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from .errors import InputError
from .files import read_text
from .struct import Floats

MAX_BYTES = 200_000_000
MAX_LINES_ABOVE_HEADER = 100
SEPARATORS = (",", ";", "\t", "|", " ")
THOUSANDS_OR_DECIMAL = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")


@dataclass(frozen=True)
class Table:
    path: Path
    lines: list[int]  # each row's line in the file
    cells: dict[str, list[str]]  # by column

    def error(self, row: int, problem: str) -> InputError:
        return InputError(f"{self.path}: line {self.lines[row]}: {problem}")

    def text(self, column: str) -> list[str]:
        cells = [cell.strip() for cell in self.cells[column]]
        if "" in cells:
            raise self.error(cells.index(""), f"'{column}' is empty. Fill it in or remove the row.")
        return cells

    def numbers(self, column: str) -> Floats:
        """A column of finite numbers, with decimal points or with decimal commas throughout."""
        cells = self.text(column)
        joined = "".join(cells)
        plain = cells
        if "," in joined or "−" in joined:
            self._require_decimal_commas(column, cells)
            plain = [cell.replace(",", ".").replace("−", "-") for cell in cells]
        values = np.fromiter(map(_number, plain), np.float64, len(plain))
        for row in np.flatnonzero(~np.isfinite(values))[:1]:
            raise self.error(row, f"'{column}' is {cells[row]!r}, which is not a plain number.")
        return values

    def _require_decimal_commas(self, column: str, cells: list[str]) -> None:
        rows = [row for row, cell in enumerate(cells) if "," in cell]
        could_be_thousands = all(THOUSANDS_OR_DECIMAL.fullmatch(cells[row]) for row in rows)
        if rows and (could_be_thousands or any("." in cell for cell in cells)):
            raise self.error(
                rows[0],
                f"'{column}' is {cells[rows[0]]!r}, and its comma may mark decimals or thousands. "
                "Save the column with decimal points and no thousands separators.",
            )


def read_table(path: Path, columns: Sequence[str], theirs: Mapping[str, str] = {}) -> Table:
    """Read these columns. `theirs` gives the file's own name for any that it calls otherwise."""
    text = read_text(path, MAX_BYTES)
    wanted = [_name(theirs.get(column, column)) for column in columns]
    try:
        header_line, separator, header = _find_header(path, text, wanted)
        places = [header.index(name) for name in wanted]
        lines: list[int] = []
        cells: list[list[str]] = [[] for _ in columns]
        for line, row in _rows(text, separator, header_line):
            if len(row) < len(header) or any(map(str.strip, row[len(header) :])):
                row = _fit_to_header(path, line, row, header, max(places))
            if _name(row[places[0]]) != wanted[0]:  # joined files repeat their header
                lines.append(line)
                for column, place in zip(cells, places, strict=True):
                    column.append(row[place])
    except csv.Error as error:
        raise InputError(f"{path}: is not a well-formed table: {error}.") from error
    if not lines:
        raise InputError(f"{path}: has a header on line {header_line}, but no rows below it.")
    return Table(path, lines, dict(zip(columns, cells, strict=True)))


def _find_header(path: Path, text: str, wanted: list[str]) -> tuple[int, str, list[str]]:
    top = itertools.islice(io.StringIO(text), MAX_LINES_ABOVE_HEADER + 1)
    candidates = [
        (number, separator, [_name(cell) for cell in row])
        for number, line in enumerate(top, 1)
        for separator in SEPARATORS
        for _, row in _rows(line, separator, 0)
    ]
    if not candidates:
        raise InputError(f"{path}: is empty. It needs the columns {', '.join(wanted)}.")
    line, separator, header = max(candidates, key=lambda found: len({*wanted} & {*found[-1]}))
    if missing := [name for name in wanted if name not in header]:
        raise InputError(
            f"{path}: has no column {', '.join(missing)}; line {line} reads "
            f"{separator.join(header)[:200]!r}. Rename them, or use --column OURS=THEIRS."
        )
    if twice := [name for name in wanted if header.count(name) > 1]:
        raise InputError(f"{path}: line {line}: two columns are named '{twice[0]}'. Rename one.")
    while not header[-1]:
        header.pop()
    return line, separator, header


def _rows(text: str, separator: str, skip: int) -> Iterator[tuple[int, list[str]]]:
    """The rows after the first `skip` lines, less the blank ones and the comments."""
    lines = itertools.islice(io.StringIO(text), skip, None)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    for row in reader:
        if "".join(row).strip() and not row[0].startswith("#"):
            yield reader.line_num + skip, row


def _fit_to_header(
    path: Path, line: int, row: list[str], header: list[str], last_wanted: int
) -> list[str]:
    """Some programs leave out a row's last cells when they are empty. Any other misfit is wrong."""
    if last_wanted < len(row) < len(header):
        return row
    raise InputError(
        f"{path}: line {line}: has {len(row)} cells, but the header names {len(header)} columns. "
        "Correct or remove the row."
    )


def _name(cell: str) -> str:
    """'X (m)', 'x m' and 'x_m' are the same column."""
    return "_".join(re.findall(r"[^\W_]+", cell.casefold()))


def _number(cell: str) -> float:
    try:
        return float(cell)
    except ValueError:
        return np.nan
