"""The one reader of tables, as people and spreadsheets save them."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from .delimited import Header, column_name, find_header, rows_in, width
from .errors import InputError, suggestion
from .struct import Floats

MAX_BYTES = 200_000_000
MAX_ROWS = 2_000_000  # of trials
MISSING = ("", "nan", "na", "n/a")
THOUSANDS_OR_DECIMAL = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")


@dataclass(frozen=True)
class Table:
    path: Path
    lines: list[int]  # each row's line in the file
    cells: dict[str, list[str]]  # by column
    ends_abruptly: bool  # with no line break
    is_cut: bool = False  # its last line was incomplete, and is not among the rows
    ignored: Sequence[str] = ()  # columns

    def error(self, row: int, problem: str) -> InputError:
        return InputError(f"{self.path}: line {self.lines[row]}: {problem}")

    def text(self, column: str) -> list[str]:
        cells = [cell.strip() for cell in self.cells[column]]
        if "" in cells:
            raise self.error(cells.index(""), f"'{column}' is empty. Fill it in or remove the row.")
        return cells

    def numbers(self, column: str, missing: bool = False) -> Floats:
        """Finite numbers, with decimal points or with decimal commas throughout, or else NaN."""
        cells = [*map(str.strip, self.cells[column])] if missing else self.text(column)
        joined = "".join(cells)
        plain = cells
        if "," in joined or "−" in joined:
            self._require_decimal_commas(column, cells)
            plain = [cell.replace(",", ".").replace("−", "-") for cell in cells]
        values = np.fromiter(map(_number, plain), np.float64, len(plain))
        for row in np.flatnonzero(~np.isfinite(values)).tolist():
            if not (missing and cells[row].lower() in MISSING):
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
    wanted = {column: column_name(theirs.get(column, column)) for column in columns}
    header = find_header(path, [*wanted.values()], MAX_BYTES)
    if missing := [name for name in wanted.values() if name not in header.names]:
        raise InputError(
            f"{path}: has no column {', '.join(missing)}; line {header.line} reads "
            f"{header.separator.join(header.names)[:200]!r}. Rename them, or use "
            f"--column OURS=THEIRS.{_further_causes(path, header, missing)}"
        )
    body, _, last_line = header.text.rstrip("\0").rpartition("\n")
    places = [header.names.index(name) for name in wanted.values()]
    is_cut = bool(body) and _is_cut(path, last_line, header, max(places))
    kept = header._replace(text=f"{body}\n" + ("" if is_cut else last_line))
    return replace(_read_rows(path, kept, wanted, MAX_BYTES), is_cut=is_cut)


def read_some_columns(
    path: Path, known: Sequence[str], theirs: Mapping[str, str], synonyms: Mapping[str, str]
) -> Table:
    """Read those of the known columns that it has. Any that `theirs` renames must be there."""
    taken = {column_name(name) for name in theirs.values()}
    wanted = {column: column for column in known if column not in taken}
    wanted |= {column: column_name(name) for column, name in theirs.items()}
    header = find_header(path, [*wanted.values()], MAX_BYTES)
    for other, ours in synonyms.items():
        if other in header.names and ours in wanted and wanted[ours] not in header.names:
            wanted[ours] = other
    reads = f"line {header.line} reads {header.separator.join(header.names)[:200]!r}"
    if missing := [name for name in theirs.values() if column_name(name) not in header.names]:
        raise InputError(f"{path}: has no column {', '.join(missing)}; {reads}.")
    if not (found := {ours: name for ours, name in wanted.items() if name in header.names}):
        raise InputError(
            f"{path}: has none of the columns {', '.join(known)}; {reads}. Rename them, or use "
            "--column OURS=THEIRS."
        )
    ignored = [name for name in header.names if name and name not in found.values()]
    return replace(_read_rows(path, header, found, MAX_ROWS), ignored=ignored)


def _further_causes(path: Path, header: Header, missing: list[str]) -> str:
    """What renaming alone would not mend."""
    _, row = next(rows_in(path, header.text, header.separator, header.line), (0, []))
    causes = ""
    if "trial" in missing:
        causes += " A continuous log needs a trial column that numbers each reach."
    if (cells := width(row)) > len(header.names):
        causes += (
            f" Also, the header names {len(header.names)} columns but the rows have {cells}, so it "
            "is unclear which is which. Name them all."
        )
    return causes


def _is_cut(path: Path, last_line: str, header: Header, last_wanted: int) -> bool:
    """A logger that was stopped leaves a last line with no line break, and too little in it."""
    for _, row in rows_in(path, last_line, header.separator, 0):
        if len(row) <= last_wanted + 1:
            is_short = len(row) < len(header.names)
            return not row[0].startswith("# ") and (
                is_short or not row[-1].strip()[-1:].isalnum() or row[-1][-1] in "eE"
            )
    return False


def read_whole_table(path: Path, known: Sequence[str], max_bytes: int, max_rows: int) -> Table:
    """Read every column. One that is not known is more likely a slip than something to ignore."""
    header = find_header(path, known, max_bytes, others=-1)
    for name in header.names:
        if name and name not in known:
            raise InputError(
                f"{path}: line {header.line}: unknown column '{name}'. "
                f"{suggestion(name, known, 'columns')} A column named 'note' is ignored."
            )
    unnamed = {f"#{place}": place for place, name in enumerate(header.names) if not name}
    names = [name or f"#{place}" for place, name in enumerate(header.names)]
    table = _read_rows(path, header._replace(names=names), {n: n for n in names}, max_rows)
    for column, place in unnamed.items():
        for row, cell in enumerate(table.cells.pop(column)):
            if cell.strip():
                raise table.error(row, f"column {place + 1} has a value, but no name.")
    return table


def _read_rows(path: Path, header: Header, wanted: Mapping[str, str], max_rows: int) -> Table:
    names = header.names
    if twice := [name for name in wanted.values() if names.count(name) > 1]:
        raise InputError(
            f"{path}: line {header.line}: two columns are named '{twice[0]}'. Rename one."
        )
    places = [names.index(name) for name in wanted.values()]
    lines: list[int] = []
    cells: list[list[str]] = [[] for _ in places]
    first, last = places[0], max(places)
    for line, row in rows_in(path, header.text, header.separator, header.line):
        if row[0].startswith("#"):
            _require_comment(path, line, row, names)
            continue
        if len(row) < len(names) or any(map(str.strip, row[len(names) :])):
            row = _fit_to_header(path, line, row, names, last)
        if row[first][-1:].isdigit() or any(
            column_name(row[p]) != names[p].partition("#")[0] for p in places
        ):
            lines.append(line)  # which leaves out the header that joined files repeat
            for column, place in zip(cells, places, strict=True):
                column.append(row[place])
            if len(lines) > max_rows:
                raise InputError(f"{path}: has more than the {max_rows} rows that it may hold.")
    if not lines:
        raise InputError(f"{path}: has a header on line {header.line}, but no rows below it.")
    return Table(path, lines, dict(zip(wanted, cells, strict=True)), not header.text.endswith("\n"))


def _require_comment(path: Path, line: int, row: list[str], header: list[str]) -> None:
    if row[0][1:2].strip(" #") and len(row) == len(header) and any(map(str.strip, row[1:])):
        raise InputError(
            f"{path}: line {line}: starts with {row[0]!r}, and may be a comment or a row. Put a "
            "space after the #, or remove it."
        )


def _fit_to_header(
    path: Path, line: int, row: list[str], header: list[str], last_wanted: int
) -> list[str]:
    """Some programs leave out a row's last cells when they are empty. Any other misfit is wrong."""
    if last_wanted < len(row) < len(header):
        return row
    raise InputError(
        f"{path}: line {line}: has {width(row)} cells, but the header names {len(header)} "
        "columns. Correct one of them. Decimal commas need semicolons between the cells."
    )


def _number(cell: str) -> float:
    try:
        return float(cell)
    except ValueError:
        return np.nan
