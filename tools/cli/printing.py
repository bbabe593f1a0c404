"""Tables on standard output. A wide one runs on, and is never cut."""

from collections.abc import Iterable

from ..analysis.tables import Table
from ..words import aligned


def print_tables(tables: Iterable[Table]) -> None:
    for table in tables:
        rows = [table.header, *table.rows] if table.rows else []
        lines = (f"  {line}" for line in aligned(rows))
        print("", table.title, *lines, *([f"  {table.note}"] if table.note else []), sep="\n")
