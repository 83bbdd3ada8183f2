"""Runs a checked program."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from mmmlang import limits
from mmmlang.errors import MmmError, Span, counted
from mmmlang.formatting import formatted, joined
from mmmlang.ir import program as ir
from mmmlang.ir.models import ModelIR
from mmmlang.models.kinds import model_of
from mmmlang.registry import all_verbs
from mmmlang.values.arguments import items
from mmmlang.values.column import is_condition
from mmmlang.values.display import literal, show
from mmmlang.values.operators import OPERATORS, equal, native, truth

Frame = dict[str, Any]


class Interpreter:
    def __init__(self, slots: Frame) -> None:
        self.slots = slots
        self._verbs = all_verbs()

    def run(self, program: ir.Program) -> Any:
        """Returns the value of the last instruction, if that is an expression."""
        self.slots.update({name: native(value) for name, value in self.slots.items()})
        value = self._block(program, {})
        return value if program and isinstance(program[-1], ir.Evaluate) else None

    def _block(self, block: ir.Program, frame: Frame) -> Any:
        value = None
        for instruction in block:
            value = self._execute(instruction, frame)
        return value

    def _execute(self, instruction: ir.Instruction, frame: Frame) -> Any:
        match instruction:
            case ir.Store(targets, value, span):
                self._assign(targets, self._evaluate(value, frame), frame, span)
            case ir.Evaluate(value):
                return self._evaluate(value, frame)
            case ir.Loop(clause, body):
                for _ in self._rounds(clause, frame):
                    self._block(body, frame)
            case ir.If(branches, otherwise):
                for condition, body, place in branches:
                    if _placed(place, truth, self._evaluate(condition, frame)):
                        return self._block(body, frame)
                return self._block(otherwise, frame)
            case ir.Assert():
                _placed(instruction.span, self._assert, instruction, frame)
        return None

    def _assert(self, assertion: ir.Assert, frame: Frame) -> None:
        condition, message, span = assertion
        hint = None
        if isinstance(condition, ir.Comparison):
            holds, left, right = self._compare(condition, frame)
            hint = None if truth(holds) else f"compared {_brief(left)} with {_brief(right)}"
        else:
            holds = truth(self._evaluate(condition, frame))
        if not holds:
            reason = f": {show(self._evaluate(message, frame))}" if message else ""
            raise MmmError(f"assertion failed{reason}", span, hint)

    def _assign(self, targets: Sequence[ir.Variable], value: Any, frame: Frame, span: Span) -> None:
        values = [value]
        if len(targets) > 1:
            values = _placed(span, items, value, "a value given to several names")
            if len(values) != len(targets):
                raise MmmError(f"{len(targets)} names for {counted(len(values), 'value')}", span)
        for target, item in zip(targets, values, strict=True):
            (frame if target.local else self.slots)[target.slot] = item

    def _rounds(self, clause: ir.Clause, frame: Frame) -> Iterator[None]:
        looped = self._evaluate(clause.items, frame)
        if len(clause.targets) > 1 and _has_single_keys(looped):
            hint = "write: for key in record, and record[key] for the value"
            raise MmmError("a loop over a record gives only its keys", clause.span, hint)
        for item in _placed(clause.span, items, looped, "what a loop goes over"):
            self._assign(clause.targets, item, frame, clause.span)
            test = clause.condition is None or self._evaluate(clause.condition, frame)
            if test is True or _placed(clause.span, truth, test):
                yield

    def _evaluate(self, expression: ir.Expression, frame: Frame) -> Any:
        match expression:
            case ir.Variable():
                try:
                    return (frame if expression.local else self.slots)[expression.slot]
                except KeyError:
                    hint = "the statement that gives it one has not run"
                    raise MmmError(
                        f"{expression.slot!r} has no value", expression.span, hint
                    ) from None
            case ir.Constant():
                value = expression.value
                return model_of(value) if isinstance(value, ModelIR) else value
            case ir.Operation():
                operands = [self._evaluate(operand, frame) for operand in expression.operands]
                return _placed(expression.span, _OPERATIONS[expression.operator], *operands)
            case ir.Call():
                return self._call(expression, frame)
            case ir.Comparison():
                return self._compare(expression, frame)[0]
            case ir.Choice():
                return self._choose(expression, frame)
            case ir.Comprehension(item, clauses):
                gathered: list[Any] = []
                self._gather(item, clauses, frame, gathered)
                return gathered

    def _gather(
        self, item: ir.Expression, clauses: Sequence[ir.Clause], frame: Frame, gathered: list[Any]
    ) -> None:
        for _ in self._rounds(clauses[0], frame):
            if len(clauses) > 1:
                self._gather(item, clauses[1:], frame, gathered)
            else:
                gathered.append(self._evaluate(item, frame))
        _placed(clauses[0].span, limits.LIST.check, len(gathered))

    def _choose(self, choice: ir.Choice, frame: Frame) -> Any:
        operator, operands, span = choice
        first = self._evaluate(operands[0], frame)
        if operator != "if" and is_condition(first):  # each row decides for itself
            return _placed(span, OPERATORS[operator], first, self._evaluate(operands[1], frame))
        holds = _placed(span, truth, first)
        if operator == "if":
            return self._evaluate(operands[1 if holds else 2], frame)
        return first if holds == (operator == "or") else self._evaluate(operands[1], frame)

    def _compare(self, comparison: ir.Comparison, frame: Frame) -> tuple[Any, Any, Any]:
        """Whether it holds, for a column in each row; and the last two values compared."""
        left = right = self._evaluate(comparison.operands[0], frame)
        holds: Any = True
        for operator, operand in zip(comparison.operators, comparison.operands[1:], strict=True):
            left, right = right, self._evaluate(operand, frame)
            link = _placed(comparison.span, OPERATORS[operator], left, right)
            if link is False:
                return False, left, right
            if holds is True:
                holds = link
            elif link is not True:
                holds = _placed(comparison.span, OPERATORS["and"], holds, link)
        return holds, left, right

    def _call(self, call: ir.Call, frame: Frame) -> Any:
        positional = [self._evaluate(argument, frame) for argument in call.positional]
        named = {name: self._evaluate(argument, frame) for name, argument in call.named.items()}
        callee = call.callee
        if isinstance(callee, str):
            return _placed(call.span, self._verbs[callee].function, *positional, **named)
        inner = dict(zip(callee.parameters, positional, strict=False)) | named
        try:
            for name, default in callee.defaults.items():
                if name not in inner:
                    inner[name] = self._evaluate(default, inner)
            return _placed(call.span, self._block, callee.body, inner)
        except MmmError as error:
            if error.span is not None and error.span.source.name.startswith("stdlib/"):
                error.span = call.span  # the mistake is the caller's
            raise


def _has_single_keys(value: Any) -> bool:
    return isinstance(value, Mapping) and not all(isinstance(key, tuple) for key in value)


def _record_of(pairs: list[list[Any]]) -> dict[Any, Any]:
    """A comprehension may repeat a key, but no value is dropped for that."""
    record: dict[Any, Any] = {}
    for pair in pairs:
        ((key, value),) = OPERATORS["record"](*pair).items()
        if (first := record.setdefault(key, value)) is not value and not equal(first, value):
            message = f"the key {_brief(key)} is given both {_brief(first)} and {_brief(value)}"
            raise MmmError(message, hint="group() keeps every value for a key")
    return record


_OPERATIONS = OPERATORS | {"text": joined, "format": formatted, "pairs": _record_of}


def _placed(span: Span, function: Any, /, *arguments: Any, **named: Any) -> Any:
    """Inner code states a fault; this adds where in the script it happened."""
    try:
        return function(*arguments, **named)
    except MmmError as error:
        raise error.at(span) from None
    except RecursionError:
        raise limits.NESTING.error().at(span) from None


def _brief(value: Any) -> str:
    text = literal(value).partition("\n")[0]
    return text if len(text) <= 60 else text[:57] + "..."
