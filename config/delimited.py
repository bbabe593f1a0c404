"""Where a table's header is, what separates its cells, and its rows."""

import csv
import io
import itertools
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from .errors import InputError
from .files import read_text
from .workbook import sheets_as_text

MAX_LINES_ABOVE_HEADER = 100
SEPARATORS = (",", ";", "\t", "|", " ")


class Header(NamedTuple):
    text: str  # of the file or the sheet that it heads
    line: int
    separator: str
    names: list[str]


def find_header(path: Path, wanted: Sequence[str], max_bytes: int, others: int = 0) -> Header:
    """The line with most of the wanted names, whatever separates them.

    Each other name counts `others`, which tells a header from a title that uses the same words.
    """

    def known(header: Header) -> int:
        found = len({*wanted} & {*header.names})
        return 2 * found + others * len({*header.names} - {*wanted, ""}) if found else -max_bytes

    is_workbook = path.suffix.lower() == ".xlsx"
    sheets = sheets_as_text(path, max_bytes) if is_workbook else {"": read_text(path, max_bytes)}
    found = {
        sheet: max(
            candidates, key=lambda header: (known(header), -header.line, width(header.names))
        )
        for sheet, text in sheets.items()
        if (candidates := [*_top_lines(path, text, SEPARATORS[:1] if is_workbook else SEPARATORS)])
    }
    if not found:
        raise InputError(f"{path}: is empty. Its columns may be {', '.join(wanted)}.")
    if len(tables := [sheet for sheet, header in found.items() if known(header) > 2]) > 1:
        raise InputError(
            f"{path}: the sheets '{tables[0]}' and '{tables[1]}' both hold a table. Keep one."
        )
    header = max(found.values(), key=known)
    while header.names and not header.names[-1]:
        header.names.pop()
    return header


def _top_lines(path: Path, text: str, separators: Sequence[str]) -> Iterator[Header]:
    for number, line in enumerate(itertools.islice(_lines(text), MAX_LINES_ABOVE_HEADER + 1), 1):
        for separator in separators:
            for _, row in rows_in(path, line, separator, 0):
                if not row[0].startswith("#"):
                    yield Header(text, number, separator, [column_name(cell) for cell in row])


def _lines(text: str) -> Iterator[str]:
    return (line[0] for line in re.finditer(r"[^\n]*\n|[^\n]+", text))


def rows_in(path: Path, text: str, separator: str, skip: int) -> Iterator[tuple[int, list[str]]]:
    """The rows after the first `skip` lines, less the blank ones."""
    lines = itertools.islice(io.StringIO(text), skip, None)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=bool(skip))
    try:
        for row in reader:
            if "".join(row).strip():
                yield reader.line_num + skip, row
    except csv.Error as error:
        raise InputError(
            f"{path}: is not a well-formed table, by line {reader.line_num + skip}: {error}. "
            "Check its quotation marks."
        ) from error


def width(row: list[str]) -> int:
    return len(row) - next((empty for empty, cell in enumerate(row[::-1]) if cell.strip()), 0)


def column_name(cell: str) -> str:
    """'X (m)', 'x m' and 'x_m' are the same column."""
    return "_".join(re.findall(r"[^\W_]+", cell.casefold()))
