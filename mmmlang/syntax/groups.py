"""The insides of `key{...}` groups and `[name lists]`, which the grammar lexes whole."""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterable
from itertools import repeat

import numpy as np

from mmmlang.errors import MmmError, Source, Span
from mmmlang.ir.alphabet import Alphabet
from mmmlang.ir.arrays import numbered
from mmmlang.ir.values import Value, from_json, number_in
from mmmlang.syntax.tree import Expression, Formula, Position, Rule, Run, Symbol
from mmmlang.syntax.weights import entries_in, factor_and_exponent, fraction, is_formula

ExpressionReader = Callable[[Span], Expression]

_NAME = re.compile(r"\w+")
_LISTED = re.compile(r'#.*|(?P<item>"(?:[^"\\\n]|\\.)*+"(?!\S)|\S+)')
_RULE = re.compile(r"([\w:]+)(\{.*?\})")
_TYPED_VALUE = ("=[", "=true", "=false", "=Infinity", "=-Infinity")


class GroupReader:
    """Reads the groups of one source. Big models repeat themselves, so it remembers the pieces."""

    def __init__(self, source: Source, read_expression: ExpressionReader | None = None) -> None:
        self._source = source
        self._read_expression = read_expression
        self._positions: dict[str, Position] = {}
        self._weights: dict[str, tuple[str, float]] = {}
        self.renamed: dict[str, str] = {}  # the listed values that are not their own names

    def names(self, text: str, start: int) -> list[Symbol]:
        """The symbols of a list such as `[c4 f#4 -1]`, from the text between its brackets."""
        found = [match for match in _LISTED.finditer(text) if match["item"]]
        symbols = [self._listed(match[0], start + match.start()) for match in found]
        names = _names_for({symbol.name: symbol.value for symbol in symbols})
        if renamed := {item: name for item, name in names.items() if item not in (name, "*")}:
            self.renamed |= renamed
            self._positions, self._weights = {}, {}  # they were read before these were known
        return [s if s.name not in names else s._replace(name=names[s.name]) for s in symbols]

    def _refuse_value(self, text: str, start: int) -> None:
        """After `[-1 1]`, the key `-1` would otherwise quietly mean any symbol but 1."""
        if (name := self.renamed.get(text.strip())) is not None:
            message = f"{text.strip()!r} is a value, and rules use names"
            raise MmmError(message, self._span(start, text), f"write {name}")

    def _listed(self, item: str, start: int) -> Symbol:
        span = Span(self._source, start, start + len(item))
        if item[0] == '"':
            return self._symbol(item, item, span)
        is_wrapped = item[0] + item[-1] in ("()", "''") and len(item) > 2
        if is_wrapped and item[0] == "'":
            hint = f'write {item[1:-1]}, or "{item}" if the quotes are part of it'
            raise MmmError("a list of symbols takes no single quotes", span, hint)
        if "," in item and item != "," and not is_wrapped:
            hint = 'write [a b c], with double quotes around a value such as "a,b"'
            raise MmmError("a list of symbols has only spaces between its values", span, hint)
        return self._bare_symbol(item, item, span)

    def group(self, key: str, key_start: int, group: str, group_start: int) -> Symbol | Rule:
        body = group[1:-1]
        if ":" in key or ("=" in body and not body.lstrip().startswith(('"', *_TYPED_VALUE))):
            return self._rule(key, key_start, group, group_start)
        name, span = key.strip(), Span(self._source, key_start, group_start + len(group))
        if not _NAME.fullmatch(name):
            message = f"{name!r} is not a symbol's name" if name else "this value has no name"
            hint = "a symbol is name{value}, named with letters, digits and _; a rule is key{a=1}"
            raise MmmError(message, span, hint)
        return self._symbol(name, body.strip(), span)

    def run(self, span: Span) -> Run:
        """The grammar has checked its form, so it only needs cutting at each kind of mark."""
        marked = "".join(span.text.split()).replace("{", "}").split("}")
        keys, bodies = marked[:-1:2], marked[1::2]
        entries = "=".join(bodies).replace("|", "=").split("=")
        texts, which = numbered(entries[1::2], len(entries) // 2)
        weights = np.array([fraction(text) for text in texts], np.float64)  # None becomes NaN
        positions, names = "".join(keys).split(":")[:-1], entries[::2]
        if not (weights >= 0).all() or (self.renamed and self.renamed.keys() & positions + names):
            self.rules_in(span)  # names the fault and its place
        key_sizes, sizes = map(str.count, keys, repeat(":")), map(str.count, bodies, repeat("="))
        return Run([*key_sizes], positions, [*sizes], names, weights[which], span)

    def rules_in(self, run: Span) -> list[Rule]:
        return [
            self._rule(found[1], found.start(), found[2], found.start(2))
            for found in _RULE.finditer(self._source.text, run.start, run.end)
        ]

    def _rule(self, key: str, key_start: int, group: str, group_start: int) -> Rule:
        span = Span(self._source, key_start, group_start + len(group))
        return self.rule(self._key(key, key_start), group, span)

    def rule(self, key: tuple[Position, ...], group: str, span: Span) -> Rule:
        """`group` is the weights with their braces, with which `span` ends."""
        body, start = group[1:-1], span.end - len(group) + 1
        if self._read_expression is None or not is_formula(body):
            return Rule(key, self.weights(body, start), span)
        weights: list[tuple[str, float]] = []
        formulas = []
        for entry in entries_in(body):
            name, _, text = entry.partition("=")
            if is_formula(text):
                place = self._span(start + len(name) + 1, text)
                factor, exponent = factor_and_exponent(self._read_expression(place), place)
                formulas.append(Formula(len(weights), exponent, place))
                weights.append((self._weight(f"{name}=1", start)[0], factor))
            else:
                weights.append(self._weight(entry, start))
            start += len(entry) + 1
        return Rule(key, tuple(weights), span, tuple(formulas))

    def weights(self, body: str, start: int) -> tuple[tuple[str, float], ...]:
        entries = body.split("|")
        if not entries[-1].strip():
            entries.pop()
            if not entries:
                hint = "list what may follow, as in {a=3|b=1}"
                raise MmmError("this rule has no weights", self._span(start - 1, "{}"), hint)
        known = self._weights
        for entry in entries:
            if entry not in known:
                known[entry] = self._weight(entry, start)
            start += len(entry) + 1
        return tuple([known[entry] for entry in entries])

    def _symbol(self, name: str, text: str, span: Span) -> Symbol:
        if not text:
            hint = f'write {name}{{{name}}}, or {name}{{""}} for empty text'
            raise MmmError(f"symbol {name!r} has no value", span, hint)
        if text[0] not in '"=':
            return self._bare_symbol(name, text, span)
        try:
            value: Value = from_json(json.loads(text.removeprefix("="), strict=False))
        except (ValueError, RecursionError):
            hint = f"a value that starts with {text[0]} is JSON, with nothing after it"
            raise MmmError(f"cannot read the value of symbol {name!r}", span, hint) from None
        return Symbol(name, value, None, span)

    def _bare_symbol(self, name: str, text: str, span: Span) -> Symbol:
        number = number_in(text)
        if number is None:
            return Symbol(name, text, None, span)
        return Symbol(name, number, None if repr(number) == text else text, span)

    def _key(self, key: str, start: int) -> tuple[Position, ...]:
        positions = []
        for text in key.split(":"):
            position = self._positions.get(text)
            if position is None and text.strip():
                position = self._positions[text] = self._position(text, start)
            if position is not None:
                positions.append(position)
            start += len(text) + 1
        return tuple(positions)

    def _position(self, text: str, start: int) -> Position:
        bare = text.strip()
        if bare == "*":
            return Position((), negated=True)
        names = tuple(name.strip() for name in bare.removeprefix("-").split("|"))
        negated = bare.startswith("-")
        for name in (bare, *names):
            self._refuse_value(name, start + text.index(name))
        if all(map(_NAME.fullmatch, names)) and not (negated and len(names) > 1):
            return Position(names, negated)
        span = self._span(start, text)
        if sum(operator in bare for operator in "*-|") > 1:
            hint = "use one of a|b, -a and * between two colons"
            raise MmmError("two kinds of operator in one position of a key", span, hint)
        if re.search(r"\w\s+\w", bare):
            hint = "put : between the names of a key, and give each symbol a {value}"
            raise MmmError(f"{bare!r} is more than one name", span, hint)
        hint = "a position is a name (letters, digits and _), a|b, -a or *"
        raise MmmError(f"cannot read {bare!r} in this key", span, hint)

    def _weight(self, entry: str, start: int) -> tuple[str, float]:
        name, equals, text = entry.partition("=")
        self._refuse_value(name, start)
        weight = fraction(text)
        if weight is not None and weight >= 0 and _NAME.fullmatch(name.strip()):
            return name.strip(), weight
        whole, number = self._span(start, entry), self._span(start + len(name) + 1, text)
        name, text = name.strip(), text.strip()
        if "#" in entry:
            raise MmmError("# cannot stand among weights", whole, "comments go between groups")
        if not _NAME.fullmatch(name):
            message = f"{name!r} is not a symbol's name" if name else "a name is missing here"
            hint = 'weights read {a=3|b=1}; a value that holds = goes in quotes: {"a=b"}'
            raise MmmError(message, whole, hint)
        if not equals or not text:
            raise MmmError(f"the weight of {name!r} is missing", whole, f"write {name}=1")
        if "=" in text:
            raise MmmError("weights must be separated by |", number, "write {a=3|b=1}")
        if weight is not None:
            raise MmmError(f"the weight of {name!r} is negative", number, "weights are 0 or more")
        hint = "a weight is 0, or a number or fraction from 1e-323 to 1e308: 3, 0.5 or 1/3"
        if re.search(r"\d\s*\*\s*[^\W\d]", text):
            hint = "a weight that depends on inputs is written exp(-2 + 0.4*water)"
        raise MmmError(f"{text!r} is not a weight", number, hint)

    def _span(self, start: int, text: str) -> Span:
        """The span of `text`, without the spaces around it."""
        start += len(text) - len(text.lstrip())
        return Span(self._source, start, start + len(text.strip()))


def _names_for(values: dict[str, Value]) -> dict[str, str]:
    """Names, as `fit` gives them, for the items of a list that cannot be their own names."""
    uses = Counter(item.casefold() for item in values)
    unnamed = {item for item in values if uses[item.casefold()] > 1 or not _NAME.fullmatch(item)}
    if not unnamed:
        return {}
    # The others take part in lower case, which gives them the first claim to their names.
    claims = tuple(value if item in unnamed else item.casefold() for item, value in values.items())
    named = zip(values, Alphabet(claims).names, strict=True)
    return {item: name for item, name in named if item in unnamed}


def each_rule(items: Iterable[object]) -> list[Rule]:
    """The rules among the items, with each run taken apart. That is slow, but gives places."""
    rules = []
    for item in items:
        if isinstance(item, Rule):
            rules.append(item)
        elif isinstance(item, Run):
            rules += GroupReader(item.span.source).rules_in(item.span)
    return rules
