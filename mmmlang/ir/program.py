"""A checked script. Names are resolved, pipes are calls, and declarations are constants."""

from typing import Any, NamedTuple, TypeAlias

from mmmlang.errors import Span


class Constant(NamedTuple):
    value: Any


class Variable(NamedTuple):
    """A slot of the whole run, or, if `local`, of one call or comprehension."""

    slot: str
    local: bool
    span: Span


class Operation(NamedTuple):
    """An operator, index, slice, field, list, record or f-string. All operands are evaluated."""

    operator: str
    operands: tuple["Expression", ...]
    span: Span


class Choice(NamedTuple):
    """`if`, `and` or `or`, which evaluate only the operands that they need."""

    operator: str
    operands: tuple["Expression", ...]
    span: Span


class Comparison(NamedTuple):
    operators: tuple[str, ...]
    operands: tuple["Expression", ...]
    span: Span


class Function(NamedTuple):
    name: str
    parameters: tuple[str, ...]
    defaults: dict[str, "Expression"]
    body: "Program"  # the last instruction gives the result


class Call(NamedTuple):
    callee: "str | Function"  # a verb goes by its name
    positional: tuple["Expression", ...]
    named: dict[str, "Expression"]
    span: Span


class Clause(NamedTuple):
    targets: tuple[Variable, ...]
    items: "Expression"
    condition: "Expression | None"
    span: Span


class Comprehension(NamedTuple):
    item: "Expression"
    clauses: tuple[Clause, ...]


Expression: TypeAlias = Constant | Variable | Operation | Choice | Comparison | Call | Comprehension


class Store(NamedTuple):
    targets: tuple[Variable, ...]
    value: Expression
    span: Span


class Loop(NamedTuple):
    clause: Clause
    body: tuple["Instruction", ...]


class Branch(NamedTuple):
    condition: Expression
    body: tuple["Instruction", ...]
    span: Span


class If(NamedTuple):
    branches: tuple[Branch, ...]
    otherwise: tuple["Instruction", ...]


class Assert(NamedTuple):
    condition: Expression
    message: Expression | None
    span: Span


class Evaluate(NamedTuple):
    value: Expression


class Define(NamedTuple):
    """Does nothing when run, since calls hold their function. It keeps a listing complete."""

    function: Function


Instruction: TypeAlias = Store | Loop | If | Assert | Evaluate | Define
Program: TypeAlias = tuple[Instruction, ...]
