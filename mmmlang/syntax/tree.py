"""The typed tree: what was written, and where."""

from typing import NamedTuple, TypeAlias

from mmmlang.errors import Span
from mmmlang.ir.arrays import Floats
from mmmlang.ir.values import Value


class Name(NamedTuple):
    text: str
    span: Span


class Literal(NamedTuple):
    value: int | float | str | bool | None
    span: Span


class Operation(NamedTuple):
    """Anything that is an operator with operands, such as `a + b`, `x[i]`, `[1, 2]` or `x.y`."""

    operator: str
    operands: tuple["Expression", ...]
    span: Span


class Comparison(NamedTuple):
    operators: tuple[str, ...]
    operands: tuple["Expression", ...]
    span: Span


class Argument(NamedTuple):
    name: Name | None
    value: "Expression"


class Call(NamedTuple):
    name: Name
    arguments: tuple[Argument, ...]
    span: Span


class Pipe(NamedTuple):
    value: "Expression"
    call: Call
    span: Span


class Clause(NamedTuple):
    targets: tuple[Name, ...]
    items: "Expression"
    condition: "Expression | None"


class Comprehension(NamedTuple):
    """Makes a list. A record's comprehension is an operation on the list of its pairs."""

    item: "Expression"
    clauses: tuple[Clause, ...]
    span: Span


Expression: TypeAlias = Name | Literal | Operation | Comparison | Call | Pipe | Comprehension


class Symbol(NamedTuple):
    name: str
    value: Value
    written: str | None  # a number's text, where that is not how it would print
    span: Span


class Position(NamedTuple):
    """One place in a key: `a`, `a|b`, `-a`, or `*`, which negates no names."""

    names: tuple[str, ...]
    negated: bool


class Formula(NamedTuple):
    """The weight `0.04*exp(0.12*sex)`. Its factor, 0.04, stands among the rule's weights."""

    position: int  # among those weights
    exponent: Expression
    span: Span


class Rule(NamedTuple):
    key: tuple[Position, ...]
    weights: tuple[tuple[str, float], ...]
    span: Span
    formulas: tuple[Formula, ...] = ()


class Run(NamedTuple):
    """Many rules with only names in their keys, as columns."""

    key_sizes: list[int]
    positions: list[str]
    sizes: list[int]
    names: list[str]
    weights: Floats
    span: Span


class Channel(NamedTuple):
    """`step: gamma(...)` or `kind: {a=1|b=2}`. A rule's key is the state that emits it."""

    name: Name
    emission: Rule | Call


class Channels(NamedTuple):
    channels: tuple[Channel, ...]
    span: Span


class Stay(NamedTuple):
    """`for {1=3|2=1}`, `for 1 + poisson(0.2)`, or `for 3`, which has only its `least`."""

    least: Literal | None
    lengths: Rule | Call | None
    span: Span


class Arrow(NamedTuple):
    """A state and what it emits, or a class and its model."""

    source: Symbol
    target: "Rule | Call | Channels | Declaration"
    span: Span
    stay: Stay | None = None


class Table(NamedTuple):
    """`lag 2 = 0.3 {...}`, `from bass lag 2 = 1 {...}` or `emit left = 1 {...}`."""

    keyword: str
    part: Name | None
    lag: int
    weight: float
    body: tuple["Item", ...]
    span: Span


class Part(NamedTuple):
    name: str
    body: tuple["Item", ...]
    span: Span


class States(NamedTuple):
    body: tuple["Item", ...]
    span: Span


Item: TypeAlias = Symbol | Rule | Run | Arrow | Table | Part | States


class Setting(NamedTuple):
    """An option of a declaration, or a parameter with its default."""

    name: Name
    value: Expression | None


class Declaration(NamedTuple):
    kind: str
    name: Name | None  # a bare transition string has none
    over: Name | None
    options: tuple[Setting, ...]
    body: tuple[Item, ...]
    span: Span


class Pipeline(NamedTuple):
    name: Name
    parameters: tuple[Setting, ...]
    stages: tuple[Call, ...]
    span: Span


class Use(NamedTuple):
    module: Name | Literal


class Assignment(NamedTuple):
    targets: tuple[Name, ...]
    value: Expression


class Definition(NamedTuple):
    name: Name
    parameters: tuple[Setting, ...]
    body: "Expression | Block"


class Block(NamedTuple):
    statements: tuple["Statement", ...]


class Branch(NamedTuple):
    condition: Expression
    body: tuple["Statement", ...]


class If(NamedTuple):
    branches: tuple[Branch, ...]
    otherwise: tuple["Statement", ...]


class Loop(NamedTuple):
    clause: Clause
    body: tuple["Statement", ...]


class Assertion(NamedTuple):
    condition: Expression
    message: Expression | None


class Evaluation(NamedTuple):
    value: Expression


Statement: TypeAlias = (
    Declaration | Pipeline | Use | Assignment | Definition | Loop | If | Assertion | Evaluation
)
