"""The IR as a listing for people: what `mmm ir` prints."""

from collections.abc import Iterator
from dataclasses import fields
from typing import Any

import numpy as np

from mmmlang.ir import program as ir
from mmmlang.ir.alphabet import Alphabet
from mmmlang.ir.arrays import Node
from mmmlang.ir.pipeline import CallIR, written
from mmmlang.ir.rules import FIRST_PATTERN, NOTHING, Rules
from mmmlang.ir.values import quote, spell_weight


def listing_of(program: ir.Program) -> str:
    return "\n".join(line for instruction in program for line in _instruction(instruction))


def _instruction(instruction: ir.Instruction) -> Iterator[str]:
    match instruction:
        case ir.Store(targets, ir.Constant(Node() as model)):
            yield from _node(f"store {_targets(targets)} <-", model)
        case ir.Store(targets, value):
            yield f"store {_targets(targets)} <- {_expression(value)}"
        case ir.Evaluate(ir.Constant(Node() as model)):
            yield from _node("evaluate", model)
        case ir.Evaluate(value):
            yield f"evaluate {_expression(value)}"
        case ir.Assert(condition, message):
            yield f"assert {_expression(condition)}" + (
                f", {_expression(message)}" if message else ""
            )
        case ir.Define(function):
            parameters = [
                f"{name}={_expression(function.defaults[name])}"
                if name in function.defaults
                else name
                for name in function.parameters
            ]
            heading = f"define {function.name}({', '.join(parameters)})"
            match function.body:
                case [ir.Evaluate(result)]:
                    yield f"{heading} <- {_expression(result)}"
                case _:
                    yield from _block(heading, function.body)
        case ir.Loop(clause, body):
            yield from _block(_clause(clause), body)
        case ir.If(branches, otherwise):
            for position, (test, body, _) in enumerate(branches):
                yield from _block(f"{'else if' if position else 'if'} {_expression(test)}", body)
            if otherwise:
                yield from _block("else", otherwise)


def _block(heading: str, body: ir.Program) -> Iterator[str]:
    yield heading
    yield from ("  " + line for inner in body for line in _instruction(inner))


def _expression(expression: ir.Expression) -> str:
    match expression:
        case ir.Constant(value):
            return _constant(value)
        case ir.Variable(slot, local):
            return ("%" if local else "$") + slot
        case ir.Operation(operator, operands) | ir.Choice(operator, operands):
            return f"({' '.join([operator, *map(_expression, operands)])})"
        case ir.Comparison(operators, operands):
            return f"({' '.join([','.join(operators), *map(_expression, operands)])})"
        case ir.Call(callee, positional, named):
            arguments = [*map(_expression, positional)]
            arguments += [f"{name}={_expression(value)}" for name, value in named.items()]
            return f"{callee if isinstance(callee, str) else callee.name}({', '.join(arguments)})"
        case ir.Comprehension(item, clauses):
            return f"[{' '.join([_expression(item), *map(_clause, clauses)])}]"


def _clause(clause: ir.Clause) -> str:
    condition = f" if {_expression(clause.condition)}" if clause.condition else ""
    return f"for {_targets(clause.targets)} in {_expression(clause.items)}{condition}"


def _targets(targets: tuple[ir.Variable, ...]) -> str:
    return ", ".join(map(_expression, targets))


def _constant(value: Any) -> str:
    if isinstance(value, Node):
        return f"<{_kind(value)}>"
    if isinstance(value, list | tuple | np.ndarray):
        return f"[{', '.join(map(_constant, value))}]"
    return quote(value) if isinstance(value, str) else str(value).lower()


def _kind(node: Node) -> str:
    return type(node).__name__.removesuffix("IR").lower()


def _node(label: str, node: Any) -> Iterator[str]:
    if isinstance(node, Alphabet):
        yield f"{label} {len(node)}"
        for index, (name, spelling) in enumerate(zip(node.names, node.spellings, strict=True)):
            yield f"  {index}: {name} = {spelling}"
    elif isinstance(node, Rules):
        yield f"{label} {len(node)}, up to order {node.order}"
        for rule, key in enumerate(node.keys.tolist()):
            entries = slice(node.starts[rule], node.starts[rule + 1])
            pairs = zip(node.targets[entries].tolist(), node.weights[entries].tolist(), strict=True)
            weights = "  ".join(f"{target}:{spell_weight(weight)}" for target, weight in pairs)
            positions = [_position(code, node) for code in key if code != NOTHING]
            yield f"  ({' '.join(positions)}) -> {weights}"
    elif isinstance(node, CallIR):
        yield f"{label} {written(node)}"
    elif isinstance(node, Node):
        yield f"{label} {_kind(node)}"
        for field in fields(node):  # type: ignore[arg-type]
            yield from ("  " + line for line in _node(field.name, getattr(node, field.name)))
    elif isinstance(node, tuple) and node and isinstance(node[0], Node):
        for index, item in enumerate(node):
            yield from _node(f"{label}[{index}]", item)
    else:
        yield f"{label} {_constant(node)}"


def _position(code: int, rules: Rules) -> str:
    if code >= 0:
        return str(code)
    symbols, negated = rules.patterns[FIRST_PATTERN - code]
    listed = "|".join(map(str, symbols))
    return listed if not negated else f"not-{listed}" if listed else "any"
