"""Builds the typed tree as Lark reduces: one method for each rule of the grammar."""

import re
from typing import Any

from lark import Token

from mmmlang.errors import MmmError, Source, Span
from mmmlang.ir.values import number_in
from mmmlang.syntax import tree
from mmmlang.syntax.format_spec import read_spec
from mmmlang.syntax.groups import ExpressionReader, GroupReader

Children = list[Any]

_ESCAPE = re.compile(r"(?:\\u[0-9a-fA-F]{4})+|\\.")
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r", "b": "\b", "f": "\f", "\\": "\\", '"': '"', "'": "'"}
_TABLE = re.compile(
    r"""(?P<keyword>(?P<plain>lag)|from|emit) \s+
        (?(plain) (?P<own_lag>[0-9]{1,9})
          | (?P<part>\w+) (?:\s+lag\s+(?P<lag>[0-9]{1,9}))? )
        (?: \s*=(?P<weight>[^|]*) )?""",
    re.VERBOSE,
)
_CONSTANTS = {"true": True, "false": False, "none": None}


class TreeBuilder:
    def begin(self, source: Source, read_expression: ExpressionReader | None = None) -> None:
        self._source = source
        self._groups = GroupReader(source, read_expression)

    def _span(self, first: Any, last: Any = None) -> Span:
        last = first if last is None else last
        start = first.start_pos if isinstance(first, Token) else first.span.start
        end = last.end_pos if isinstance(last, Token) else last.span.end
        return Span(self._source, start or 0, end or 0)

    def _all(self, children: Children) -> tuple[Any, ...]:
        return tuple(children)

    script = block = targets = parameters = options = _all

    def body(self, children: Children) -> tuple[tree.Item, ...]:
        items: list[tree.Item] = []
        for child in children:
            if isinstance(child, list):
                items += child
            else:
                items.append(child)
        return tuple(items)

    def string(self, children: Children) -> tuple[tree.Statement, ...]:
        span = Span(self._source, 0, len(self._source.text))
        return (tree.Declaration("chain", None, None, (), self.body(children), span),)

    def group(self, children: Children) -> tree.Item:
        first, group = children[0], children[-1]
        key = "" if first is group else first.value
        return self._groups.group(key, first.start_pos, group.value, group.start_pos)

    def names(self, children: Children) -> list[tree.Symbol]:
        return self._groups.names(children[0].value[1:-1], children[0].start_pos + 1)

    def run(self, children: Children) -> tree.Run:
        return self._groups.run(self._span(children[0]))

    def arrow(self, children: Children) -> tree.Arrow:
        source, target, *stay = children
        if isinstance(source, Token):
            (source,) = self._groups.names(source.value, source.start_pos or 0)
        if not isinstance(source, tree.Symbol):
            raise MmmError("-> follows a name, not a rule", source.span, "write: name -> {a=1}")
        key = (tree.Position((source.name,), False),)
        if isinstance(target, list):
            channels = tuple(tree.Channel(name, self._keyed(own, key)) for name, own in target)
            target = tree.Channels(channels, self._span(target[0][0], target[-1][1]))
        return tree.Arrow(source, self._keyed(target, key), source.span, *stay)

    def _keyed(self, target: Any, key: tuple[tree.Position, ...]) -> Any:
        """Weights in braces become a rule with this key. Anything else stays as it is."""
        if not isinstance(target, Token):
            return target
        return self._groups.rule(key, target.value, self._span(target))

    def channels(self, children: Children) -> Children:
        return children

    def channel(self, children: Children) -> tuple[tree.Name, Any]:
        heading, emission = children
        written = heading[:-1].rstrip()
        name = _ESCAPE.sub(_unescape, written[1:-1]) if written[0] == '"' else written
        start = heading.start_pos
        return tree.Name(name, Span(self._source, start, start + len(written))), emission

    def component(self, children: Children) -> tree.Argument:
        """`0.8: normal(82, 40)`, in a mix."""
        span = self._span(*children)
        return tree.Argument(None, tree.Operation("component", tuple(children), span))

    def stay(self, children: Children) -> tree.Stay:
        first, last = children[0], children[-1]
        least = self.number([first]) if getattr(first, "type", None) == "NUMBER" else None
        lengths = None if least and last is first else self._keyed(last, ())
        return tree.Stay(least, lengths, self._span(first, last))

    def table(self, children: Children) -> tree.Table:
        heading, body = children
        span = Span(self._source, heading.start_pos, heading.start_pos + len(heading.rstrip()))
        match = _TABLE.fullmatch(span.text)
        if match is None:
            hint = "write lag 2 = 0.3, from bass = 1, from bass lag 2 = 1, or emit bass = 1"
            raise MmmError("cannot read the heading of this table", span, hint)
        part, weight = None, 1.0
        if match["part"]:
            place = Span(self._source, *(span.start + at for at in match.span("part")))
            part = tree.Name(match["part"], place)
        if match["weight"] is not None:
            entry = f"{match['keyword']}={match['weight']}"
            start = span.start + match.start("weight") - len(match["keyword"]) - 1
            ((_, weight),) = self._groups.weights(entry, start)
        lag = match["lag"] or match["own_lag"] or (0 if match["keyword"] == "emit" else 1)
        return tree.Table(match["keyword"], part, int(lag), weight, body, span)

    def part(self, children: Children) -> tree.Part:
        return tree.Part(children[0].split()[1], children[1], self._span(children[0]))

    def states(self, children: Children) -> tree.States:
        return tree.States(tuple(children[1]), self._span(children[0]))

    def declaration(self, children: Children) -> tree.Declaration:
        kind, name, over, options, body = children
        if kind != "symbols":
            self._groups.renamed.clear()
        return tree.Declaration(kind.value, name, over, options or (), body, name.span)

    def pipeline(self, children: Children) -> tree.Pipeline:
        name, parameters, *stages = children
        return tree.Pipeline(name, parameters or (), tuple(stages), name.span)

    def option(self, children: Children) -> tree.Setting:
        return tree.Setting(*children)

    parameter = option

    def use(self, children: Children) -> tree.Use:
        return tree.Use(*children)

    def assignment(self, children: Children) -> tree.Assignment:
        return tree.Assignment(*children)

    def definition(self, children: Children) -> tree.Definition:
        return tree.Definition(*children)

    def block_definition(self, children: Children) -> tree.Definition:
        name, parameters, body = children
        return tree.Definition(name, parameters, tree.Block(body))

    def choice(self, children: Children) -> tree.If:
        otherwise = children.pop() if len(children) % 2 else ()
        return tree.If(tuple(map(tree.Branch, children[::2], children[1::2])), otherwise)

    def loop(self, children: Children) -> tree.Loop:
        targets, items, body = children
        return tree.Loop(tree.Clause(targets, items, None), body)

    def assertion(self, children: Children) -> tree.Assertion:
        return tree.Assertion(*children)

    def evaluation(self, children: Children) -> tree.Evaluation:
        return tree.Evaluation(*children)

    def conditional(self, children: Children) -> tree.Operation:
        then, condition, otherwise = children
        return tree.Operation("if", (condition, then, otherwise), self._span(then, otherwise))

    def binary(self, children: Children) -> tree.Operation:
        left, operator, right = children
        return tree.Operation(operator.value, (left, right), self._span(left, right))

    def unary(self, children: Children) -> tree.Expression:
        operator, operand = children
        span = self._span(operator, operand)
        match operator.value, operand:
            case "-", tree.Literal(int() | float() as number):
                return tree.Literal(-number, span)
        name = {"-": "negative", "+": "positive", "not": "not"}[operator.value]
        return tree.Operation(name, (operand,), span)

    def chained(self, children: Children) -> tree.Comparison:
        span = self._span(children[0], children[-1])
        return tree.Comparison(tuple(children[1::2]), tuple(children[::2]), span)

    def comparator(self, children: Children) -> str:
        return " ".join(children)

    def piped(self, children: Children) -> tree.Pipe:
        value, call = children
        return tree.Pipe(value, call, self._span(value, call))

    def field(self, children: Children) -> tree.Operation:
        owner, name = children
        operands = (owner, tree.Literal(name.text, name.span))
        return tree.Operation("field", operands, self._span(owner, name))

    def index(self, children: Children) -> tree.Operation:
        owner, index, close = children
        return tree.Operation("index", (owner, index), self._span(owner, close))

    def sliced(self, children: Children) -> tree.Operation:
        owner, *bounds, close = children
        span = self._span(owner, close)
        bounds = [bound or tree.Literal(None, span) for bound in [*bounds, None][:3]]
        return tree.Operation("slice", (owner, *bounds), span)

    def constant(self, children: Children) -> tree.Literal:
        return tree.Literal(_CONSTANTS[children[0].value], self._span(children[0]))

    def bracketed(self, children: Children) -> Any:
        opening, inner, close = children
        # A name keeps its own span, so that "no such name" points at the name alone.
        return (
            inner
            if isinstance(inner, tree.Name)
            else inner._replace(span=self._span(opening, close))
        )

    def listed(self, children: Children) -> tree.Operation:
        return tree.Operation("list", tuple(children[1:-1]), self._span(children[0], children[-1]))

    def record(self, children: Children) -> tree.Operation:
        operands = tuple(part for entry in children[1:-1] for part in entry)
        return tree.Operation("record", operands, self._span(children[0], children[-1]))

    entry = _all

    def bare_key(self, children: Children) -> tree.Literal:
        return tree.Literal(*children[0])

    def comprehension(self, children: Children) -> tree.Comprehension:
        opening, item, *clauses, close = children
        return tree.Comprehension(item, tuple(clauses), self._span(opening, close))

    def record_comprehension(self, children: Children) -> tree.Operation:
        opening, (key, value), *clauses, close = children
        if isinstance(key, tree.Literal) and key.value == key.span.text:
            message = f"a bare key is text, so every key here would be {key.value!r}"
            raise MmmError(message, key.span, f"put it in round brackets: ({key.value})")
        pair = tree.Operation("list", (key, value), self._span(key, value))
        span = self._span(opening, close)
        return tree.Operation("pairs", (tree.Comprehension(pair, tuple(clauses), span),), span)

    def clause(self, children: Children) -> tree.Clause:
        return tree.Clause(*children)

    def call(self, children: Children) -> tree.Call:
        name, *arguments, close = children
        return tree.Call(name, tuple(arguments), self._span(name, close))

    def argument(self, children: Children) -> tree.Argument:
        return tree.Argument(*children)

    def name(self, children: Children) -> tree.Name:
        return tree.Name(children[0].value, self._span(children[0]))

    def number(self, children: Children) -> tree.Literal:
        number, span = number_in(children[0].value), self._span(children[0])
        if number is None:
            raise MmmError("this number is too large", span)
        return tree.Literal(number, span)

    def text(self, children: Children) -> tree.Literal:
        return tree.Literal(_ESCAPE.sub(_unescape, children[0][1:-1]), self._span(children[0]))

    def template(self, children: Children) -> tree.Operation:
        parts = [
            self._template_text(child) if isinstance(child, Token) else child
            for child in children[1:-1]
        ]
        span = self._span(children[0], children[-1])
        if "\n" in span.text:
            raise MmmError("text stays on one line", span, "write \\n for a line break")
        return tree.Operation("text", tuple(parts), span)

    def _template_text(self, token: Token) -> tree.Literal:
        text = token.replace("{{", "{").replace("}}", "}")
        return tree.Literal(_ESCAPE.sub(_unescape, text), self._span(token))

    def template_field(self, children: Children) -> tree.Operation:
        opening, value, equals, spec, close = children
        span = self._span(opening, close)
        field = tree.Operation("format", (value, spec) if spec else (value,), span)
        if equals is None:
            return field
        # {x=} shows its own source first.
        written = self._source.text[span.start + 1 : equals.end_pos]
        spaces = self._source.text[equals.end_pos : span.end - 1].partition(":")[0]
        return tree.Operation("text", (tree.Literal(written + spaces, span), field), span)

    def spec(self, children: Children) -> tree.Expression | None:
        parts = [
            tree.Literal(child.value, self._span(child)) if isinstance(child, Token) else child
            for child in children
        ]
        match parts:
            case []:
                return None
            case [tree.Literal(text, span) as whole]:
                try:
                    read_spec(text)
                except MmmError as error:
                    raise error.at(span) from None
                return whole
        return tree.Operation("text", tuple(parts), self._span(parts[0], parts[-1]))

    def spec_field(self, children: Children) -> tree.Operation:
        opening, value, close = children
        return tree.Operation("format", (value,), self._span(opening, close))


def _unescape(match: re.Match[str]) -> str:
    """JSON's escapes. Any other backslash stays, so that "\\w+" is the pattern it looks like."""
    if len(match[0]) > 2:
        return bytes.fromhex(match[0].replace("\\u", "")).decode("utf-16-be", "surrogatepass")
    return _ESCAPED.get(match[0][1], match[0])
