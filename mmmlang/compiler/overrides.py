"""Values given on the command line as name=value."""

from typing import Any

from mmmlang.errors import MmmError, Source
from mmmlang.syntax import tree
from mmmlang.syntax.parser import parse_source


def first_assignments(source: Source) -> dict[str, tree.Expression]:
    assigned: dict[str, tree.Expression] = {}
    for statement in parse_source(source):
        if isinstance(statement, tree.Assignment):
            for name in statement.targets:
                assigned.setdefault(name.text, statement.value)
    return assigned


def override_value(text: str, default: tree.Expression) -> Any:
    """A literal of the language, or else text. Where the script has text, so does its override."""
    try:
        match parse_source(Source("<override>", text), bare=False):
            case [tree.Evaluation(written)] if written.span.text == text.strip():
                value = _literal(written)
                return text if _is_text(default) and not isinstance(value, str | None) else value
    except (MmmError, ValueError):
        pass
    return text


def _is_text(written: tree.Expression) -> bool:
    match written:
        case tree.Literal(str()) | tree.Operation("text"):
            return True
    return False


def _literal(written: tree.Expression) -> Any:
    match written:
        case tree.Literal(value):
            return value
        case tree.Name(text):
            return text
        case tree.Operation("list", items):
            return [_literal(item) for item in items]
        case tree.Operation("record", parts):
            pairs = zip(parts[::2], parts[1::2], strict=True)
            return {_literal(k): _literal(v) for k, v in pairs if not isinstance(k, tree.Operation)}
    raise ValueError("not a literal")
