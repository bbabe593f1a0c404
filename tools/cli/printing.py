"""Tables on standard output. A wide one runs on, and is never cut."""

from collections.abc import Iterable
from itertools import zip_longest

from ..analysis.tables import Table


def print_tables(tables: Iterable[Table]) -> None:
    for table in tables:
        rows = [table.header, *table.rows] if table.rows else []
        widths = [max(map(len, column)) for column in zip_longest(*rows, fillvalue="")]
        lines = ("  " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
        print("", table.title, *lines, *[f"  {table.note}"] * bool(table.note), sep="\n")
