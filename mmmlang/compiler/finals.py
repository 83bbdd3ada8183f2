"""The `final` option of a declaration."""

from collections.abc import Mapping, Sequence

from mmmlang.compiler.body import Body, literal_items
from mmmlang.compiler.rules import Names
from mmmlang.errors import MmmError, one_of
from mmmlang.syntax import tree

Items = Sequence[tree.Literal | tree.Name]


def final_symbols(body: Body, names: Names, end: int | None) -> tuple[int, ...]:
    if (listed := body.listed("final")) is None:
        return ()
    (final,) = symbols_among(listed[0], [names])
    if end in final:
        raise MmmError("the end symbol cannot also be final", listed[1])
    return final


def final_by_part(body: Body, parts: Mapping[str, Names]) -> list[tuple[int, ...]]:
    """From `final={part: [...]}`, or from one list for whichever parts have its symbols."""
    written = body.written_option("final")
    if not isinstance(written, tree.Operation) or written.operator != "record":
        listed = body.listed("final")
        return symbols_among(listed[0] if listed else [], list(parts.values()))
    names = {name.casefold(): name for name in parts}
    final: dict[str, tuple[int, ...]] = {}
    for key, value in zip(written.operands[::2], written.operands[1::2], strict=True):
        name = str(key.value) if isinstance(key, tree.Literal) else key.span.text
        if (part := names.get(name.casefold())) is None:
            raise MmmError(f"no part named {name!r}", key.span, one_of(name, list(parts)))
        if part in final:
            raise MmmError(f"final names part {part!r} twice", key.span)
        (final[part],) = symbols_among(literal_items(value, "final"), [parts[part]])
    return [final.get(name, ()) for name in parts]


def symbols_among(items: Items, alphabets: Sequence[Names]) -> list[tuple[int, ...]]:
    final: list[set[int]] = [set() for _ in alphabets]
    for item in items:
        found = [_symbol(item, names) for names in alphabets]
        if all(symbol is None for symbol in found):
            raise alphabets[0].unknown(item.span.text.strip('"'), item.span)
        for own, symbol in zip(final, found, strict=True):
            own.update([] if symbol is None else [symbol])
    return [tuple(sorted(own)) for own in final]


def _symbol(item: tree.Literal | tree.Name, names: Names) -> int | None:
    """A bare word is a symbol's name. Anything else is a value, or failing that a name."""
    if isinstance(item, tree.Name):
        return names[item.text] if names.knows(item.text) else None
    try:
        symbol = names.alphabet.find(item.value)
    except MmmError as error:
        raise error.at(item.span) from None
    name = item.value if isinstance(item.value, str) else item.span.text
    return names[name] if symbol is None and names.knows(name) else symbol
