"""Makes a table of whatever has rows or columns."""

from collections.abc import Mapping
from typing import Any

from mmmlang.values.arguments import items, wrong
from mmmlang.values.containers import is_sequence
from mmmlang.values.operators import native
from mmmlang.values.stream import Stream
from mmmlang.values.table import Groups, Table
from mmmlang.values.tabular.labelled import Labelled


def table_of_columns(columns: Mapping[Any, Any]) -> Table:
    for name, column in columns.items():
        if isinstance(column, Stream):
            items(column, f"column {name!r}")  # refuses it
    return Table({name: native(column) for name, column in columns.items()})


def table_of(rows: Any, columns: Mapping[Any, Any] | None = None) -> Table:
    """From a table, a record or a list of records, and any further `columns`."""
    if isinstance(rows := native(rows), Groups) or (isinstance(rows, Labelled) and rows.is_table):
        rows = rows.as_table()
    if isinstance(rows, Table):
        return rows.with_only(
            table_of_columns(rows.as_columns() | dict(columns or {})).as_columns()
        )
    if isinstance(rows, Mapping) and rows and not any(map(is_sequence, rows.values())):
        rows = {"key": list(rows), "value": list(rows.values())}
    if rows is not None and not isinstance(rows, Mapping):
        records = items(rows, "rows")
        for record in records:
            if not isinstance(record, Mapping):
                raise wrong("each row", "a record", record, "write a row as {name: value}")
        names = dict.fromkeys(name for record in records for name in record)
        rows = {name: [record.get(name) for record in records] for name in names}
    return table_of_columns({**(rows or {}), **(columns or {})})
