"""Results for notebooks: HTML in which users' text stays text."""

import html
from collections.abc import Iterable, Mapping
from typing import Any

from mmmlang.errors import counted
from mmmlang.values.display import (
    column_texts,
    cut,
    ends_of,
    has_named_columns,
    is_distribution,
    show,
)
from mmmlang.values.outline import cells_at, is_matrix, is_series, sections

_MOST_ROWS = 60
_LONGEST_LINE = 2000
_NOT_MATHEMATICS = 'class="tex2jax_ignore mathjax_ignore"'  # or $5 to $10 would be typeset


def table_html(table: Mapping[Any, Any], caption: str = "") -> str:
    """`table` has a list or an array for each column."""
    length = len(next(iter(table.values()), ()))
    kept = ends_of(length, _MOST_ROWS)
    columns = [column_texts(show(name), cells_at(cells, kept)) for name, cells in table.items()]
    rows = [
        _row((_text(cell.strip()) for cell in cells), "td" if position else "th")
        for position, cells in enumerate(zip(*columns, strict=True))
    ]
    if length > _MOST_ROWS:
        rows.insert(1 + _MOST_ROWS // 2, _omitted(length - _MOST_ROWS, "row", len(columns)))
    heading = _heading(caption) if caption else ""
    return heading + _table(f"<thead>{''.join(rows[:1])}</thead><tbody>{''.join(rows[1:])}</tbody>")


def record_html(record: Mapping[Any, Any]) -> str | None:
    """Bars for a distribution, and tables for arrays. Any other record is left to Python."""
    if is_series(record):
        return table_html(record)
    if parts := sections(record):
        blocks = [_heading(name) + _block(parts[name]) for name in list(parts)[:_MOST_ROWS]]
        more = len(parts) - len(blocks)
        return "".join(blocks) + (_heading(f"... {counted(more, 'more part')}") if more else "")
    if not is_distribution(record):
        return None
    keys = list(record)
    if len(keys) > _MOST_ROWS:
        keys = sorted(keys, key=record.__getitem__, reverse=True)[:_MOST_ROWS]
    bar = '<div style="background:#4c78a8;height:1em;width:{:.2f}em"></div>'
    scale = 15 / max(record.values())
    rows = [
        _row([_text(show(key)), f"{record[key]:.4g}", bar.format(scale * record[key])], "td")
        for key in keys
    ]
    if len(keys) < len(record):
        rows.append(_omitted(len(record) - len(keys), "value", 3))
    return _table("".join(rows))


def _block(value: Any) -> str:
    if is_matrix(value) and not has_named_columns(value):
        columns = {j: value[:, j] for j in ends_of(value.shape[1], _MOST_ROWS)}
        return table_html({"": range(len(value)), **columns})
    return (record_html(value) or "") if isinstance(value, Mapping) else value._repr_html_()


def _heading(text: str) -> str:
    return f"<p {_NOT_MATHEMATICS}><b>{_text(text)}</b></p>"


def source_html(source: str) -> str:
    from pygments import highlight
    from pygments.formatters.html import HtmlFormatter

    from mmmlang.syntax.lexer import MmmLexer

    lines = source.split("\n")
    kept = [cut(lines[i], _LONGEST_LINE) for i in ends_of(len(lines), _MOST_ROWS)]
    if len(kept) < len(lines):
        kept.insert(_MOST_ROWS // 2, f"  # ... {counted(len(lines) - len(kept), 'more line')}")
    spans = highlight("\n".join(kept), MmmLexer(), HtmlFormatter(noclasses=True, nowrap=True))
    return f'<pre {_NOT_MATHEMATICS} style="white-space:pre-wrap">{spans}</pre>'


def _text(text: str) -> str:
    return html.escape(cut(text, _LONGEST_LINE))


def _row(cells: Iterable[str], tag: str) -> str:
    return f"<tr>{''.join(f'<{tag}>{cell}</{tag}>' for cell in cells)}</tr>"


def _omitted(number: int, noun: str, columns: int) -> str:
    return f'<tr><td colspan="{columns}">... {counted(number, f"more {noun}")}</td></tr>'


def _table(inside: str) -> str:
    return f"<table {_NOT_MATHEMATICS}>{inside}</table>"
