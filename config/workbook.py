"""The sheets of an .xlsx file, as the comma-separated text that they show."""

import csv
import io
import re
import warnings
import zipfile
from contextlib import closing
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError

from .errors import InputError

MERGED = re.compile(rb'mergeCell ref="([A-Z]+(\d+):[A-Z]+(\d+))"')


def sheets_as_text(path: Path, max_bytes: int) -> dict[str, str]:
    from openpyxl import load_workbook

    try:
        with zipfile.ZipFile(path) as archive:
            size = sum(member.file_size for member in archive.infolist())
            sheets = (n for n in archive.namelist() if "/worksheets/" in n and size <= max_bytes)
            merged = [found for name in sheets for found in MERGED.findall(archive.read(name))]
        for cells, *_ in (found for found in merged if found[1] != found[2]):
            raise InputError(
                f"{path}: the cells {cells.decode()} are merged over several rows. Unmerge them, "
                "and fill in each row."
            )
        if size > max_bytes:
            raise InputError(
                f"{path}: unpacks to {size / 1e6:.0f} MB, past the limit of {max_bytes / 1e6:g} MB "
                "for this kind of file. Save it as CSV, which is smaller."
            )
        with (
            warnings.catch_warnings(action="ignore"),  # about styles, which we do not read
            closing(load_workbook(path, read_only=True, data_only=True)) as values,
            closing(load_workbook(path, read_only=True)) as formulas,
        ):
            shown = [sheet for sheet in values.worksheets if sheet.sheet_state == "visible"]
            return {sheet.title: _text(path, sheet, formulas[sheet.title]) for sheet in shown}
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror or error}.") from error
    except (zipfile.BadZipFile, KeyError, ValueError, ParseError) as error:
        raise InputError(f"{path}: is not a readable .xlsx file. Save it again.") from error


def _text(path: Path, sheet: Any, formulas: Any) -> str:
    sheet.reset_dimensions()  # some programs state them wrongly
    formulas.reset_dimensions()
    rows = []
    for cells, sources in zip(sheet.iter_rows(), formulas.iter_rows(), strict=True):
        for cell, source in zip(cells, sources, strict=True):
            if source.data_type == "f" and cell.value is None and cell.data_type == "n":
                raise InputError(
                    f"{path}: cell {source.coordinate} has a formula, but no result. Open the file "
                    "in a spreadsheet program, and save it."
                )
        rows.append([_shown(cell) for cell in cells])
    text = io.StringIO()
    width = max(map(len, rows), default=0)
    csv.writer(text, lineterminator="\n").writerows(row + [""] * (width - len(row)) for row in rows)
    return text.getvalue()


def _shown(cell: Any) -> str:
    """7 in the format 000 is the name 007."""
    if type(cell.value) is int and re.fullmatch("0+", cell.number_format):
        return str(cell.value).zfill(len(cell.number_format))
    return "" if cell.value is None else str(cell.value)
