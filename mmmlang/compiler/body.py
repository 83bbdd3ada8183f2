"""What every kind of declaration needs from its heading and body."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeVar

from mmmlang.compiler.rules import compile_alphabet
from mmmlang.errors import MmmError, Span, did_you_mean, one_of
from mmmlang.ir.alphabet import Alphabet
from mmmlang.syntax import tree
from mmmlang.syntax.groups import each_rule

T = TypeVar("T")

_BELONGS = {
    tree.Rule: "rules go in a chain, an hmm, or a table such as lag 1 = 1 { ... }",
    tree.Arrow: "-> goes in an hmm or a classifier",
    tree.Table: "tables go in a mixed model, or in a part of a factorial one",
    tree.Part: "parts go in a factorial model",
    tree.States: "states goes in a part; in an hmm, each -> line declares a state",
}


class Body:
    def __init__(self, declaration: tree.Declaration, alphabets: Mapping[str, Alphabet]) -> None:
        self._declaration = declaration
        self._alphabets = alphabets
        self.kind, self.span = declaration.kind, declaration.span
        self.name = declaration.name.text if declaration.name else None
        self.title = f"{declaration.kind} {self.name!r}" if self.name else "this transition string"
        self.where = f" in {self.title}" if self.name else ""

    def items(self, kind: type[T]) -> list[T]:
        return [item for item in self._declaration.body if isinstance(item, kind)]

    def rules(self) -> list[tree.Rule | tree.Run]:
        return [item for item in self._declaration.body if isinstance(item, tree.Rule | tree.Run)]

    def allow(self, *kinds: type) -> None:
        for item in self._declaration.body:
            if isinstance(item, tree.Run):
                if tree.Rule in kinds:
                    continue
                item = each_rule([item])[0]
            if not isinstance(item, kinds):
                hint = _BELONGS.get(type(item))
                raise MmmError(f"this does not belong in {self.title}", item.span, hint)

    def inner(
        self, kind: str, name: str | None, node: tree.Part | tree.Table | tree.States
    ) -> "Body":
        """The body of a block inside this one. It shares this one's `over`."""
        declared = self._declaration._replace(kind=kind, options=(), body=node.body, span=node.span)
        body = Body(declared, self._alphabets)
        body.title = f"{kind} {name!r}" if name else f"this {kind}"
        body.where = f" in {body.title}" if name else self.where
        return body

    def nested(self, declaration: tree.Declaration) -> "Body":
        """The body of a whole declaration inside this one."""
        return Body(declaration, self._alphabets)

    def refuse_over(self) -> None:
        if (over := self._declaration.over) is not None:
            raise MmmError(f"{self.title} has no symbols of its own, so no over", over.span)

    def alphabet(self) -> Alphabet:
        over = self._declaration.over
        if over is not None and over.text not in self._alphabets:
            hint = (
                did_you_mean(over.text, self._alphabets)
                or f"declare: symbols {over.text} {{ ... }}"
            )
            raise MmmError(f"no symbols named {over.text!r}", over.span, hint)
        inherited = self._alphabets[over.text] if over else None
        alphabet = compile_alphabet(self.items(tree.Symbol), inherited)
        if not len(alphabet):
            raise MmmError(f"{self.title} has no symbols", self.span, "add a{c4} b{e4}, or [a b]")
        if not isinstance(option := self.written_option("unknown"), tree.Literal):
            return alphabet
        symbol = symbol_option(option, alphabet, "unknown")
        return alphabet if symbol is None else replace(alphabet, unknown=alphabet.values[symbol])

    def with_columns(self, alphabet: Alphabet) -> Alphabet:
        """The alphabet, with the fields of its joint values named by the option `columns`."""
        if (listed := self.listed("columns")) is None:
            return alphabet
        if not alphabet.fits(columns := self.names_in("columns")):
            hint = 'a joint value is written a{=["c4", 1]}'
            message = "columns must give a different name to each field of the joint values"
            raise MmmError(message, listed[1], hint)
        return replace(alphabet, columns=columns)

    def names_in(self, option: str) -> tuple[str, ...]:
        items, _ = self.listed(option) or ([], None)
        return tuple(x.text if isinstance(x, tree.Name) else str(x.value) for x in items)

    def options(self, allowed: Sequence[str], lists: Sequence[str] = ()) -> dict[str, tree.Literal]:
        """The options that have one value. Those in `lists` are allowed too: see `listed`."""
        options: dict[str, tree.Literal] = {}
        known, seen = [*allowed, *lists], set()
        for name, value in self._declaration.options:
            if name.text not in known:
                hint = one_of(name.text, known) if known else None
                raise MmmError(f"{self.title} has no option {name.text!r}", name.span, hint)
            if name.text in seen:
                raise MmmError(f"the option {name.text!r} is given twice", name.span)
            seen.add(name.text)
            if name.text in lists:
                continue
            if not isinstance(value, tree.Literal):
                hint = "write a number, text in quotes, true or false"
                raise MmmError("a declaration holds literals only", (value or name).span, hint)
            options[name.text] = value
        return options

    def listed(self, option: str) -> tuple[list[tree.Literal | tree.Name], Span] | None:
        """The items of an option such as `final=[buy, "quit"]` and its place, if it is given."""
        written = self.written_option(option)
        return None if written is None else (literal_items(written, option), written.span)

    def written_option(self, option: str) -> tree.Expression | None:
        given = self._declaration.options
        return next((value or name for name, value in given if name.text == option), None)


def literal_items(written: tree.Expression, option: str) -> list[tree.Literal | tree.Name]:
    if not isinstance(written, tree.Operation) or written.operator != "list":
        hint = f"put it in square brackets: {option}=[...]"
        raise MmmError(f"{option} must be a list", written.span, hint)
    items = []
    for item in written.operands:
        if not isinstance(item, tree.Literal | tree.Name):
            raise MmmError("a declaration holds literals only", item.span)
        items.append(item)
    return items


def symbol_option(option: tree.Literal | None, alphabet: Alphabet, name: str) -> int | None:
    if option is None or option.value is None:
        return None
    try:
        symbol = alphabet.find(option.value)
    except MmmError as error:
        raise error.at(option.span) from None
    if symbol is None:
        hint = f"{name} takes the value of one of the symbols"
        raise MmmError(f"no symbol has the value {option.value!r}", option.span, hint)
    return symbol


def added_count(option: tree.Literal | None, expected: str = "a number, 0 or more") -> float:
    value: Any = 0 if option is None else option.value
    if option is not None and (type(value) not in (int, float) or not 0 <= value < 1e300):
        raise MmmError(f"smooth must be {expected}", option.span)
    return float(value)
