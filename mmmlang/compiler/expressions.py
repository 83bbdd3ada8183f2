"""Expressions to IR: names are resolved and calls are checked against their signatures."""

from collections.abc import Mapping

from mmmlang import limits
from mmmlang.compiler.declarations import compile_model
from mmmlang.compiler.scope import Scope
from mmmlang.errors import MmmError, Source, Span, did_you_mean
from mmmlang.ir import program as ir
from mmmlang.ir.pipeline import PipelineIR, steps_of
from mmmlang.ir.signature import ArgumentError, Parameter, Signature
from mmmlang.syntax import tree

_FOREIGN_NAMES = {
    "True": "true", "False": "false", "None": "none", "TRUE": "true", "FALSE": "false",
    "null": "none", "NULL": "none", "nil": "none",
}  # fmt: skip
_FOREIGN_VERBS = {
    "sorted": "sort", "length": "len", "generate": "sample", "train": "fit", "learn": "fit",
    "open": "read", "read_csv": "read", "str": "join", "viterbi": "decode", "average": "mean",
    "strip": "trim", "reversed": "reverse", "set": "unique", "distinct": "unique",
    "Counter": "count", "value_counts": "count", "sd": "std", "stdev": "std",
    "percentile": "quantile", "ceiling": "ceil", "append": "concat", "digitize": "bins",
}  # fmt: skip
_FOREIGN_WORDS = {
    "return": "mmm has no return: a function's last expression is its result",
    "break": "mmm has no break: put the rest of the loop in an if",
    "continue": "mmm has no continue: put the rest of the loop in an if",
    "pass": "leave the braces empty: { }",
}


class ExpressionCompiler:
    def __init__(self, scope: Scope, verbs: Mapping[str, Signature]) -> None:
        self._scope = scope
        self._verbs = verbs
        self._depth = 0

    def compile(self, node: tree.Expression, local: Mapping[str, str]) -> ir.Expression:
        """`local` gives the slots of the parameters and comprehension variables in sight."""
        self._depth += 1
        try:
            if self._depth > limits.NESTING.most:
                raise limits.NESTING.error("split it into several statements").at(node.span)
            return self._compile(node, local)
        finally:
            self._depth -= 1

    def _compile(self, node: tree.Expression, local: Mapping[str, str]) -> ir.Expression:
        match node:
            case tree.Literal(value):
                return ir.Constant(value)
            case tree.Name():
                return self._variable(node, local)
            case tree.Operation(operator, operands, span):
                compiled = tuple([self.compile(operand, local) for operand in operands])
                if operator in ("if", "and", "or"):
                    return ir.Choice(operator, compiled, span)
                if operator == "field":
                    span = operands[1].span
                return ir.Operation(operator, compiled, span)
            case tree.Comparison(operators, operands, span):
                compiled = tuple([self.compile(operand, local) for operand in operands])
                return ir.Comparison(operators, compiled, span)
            case tree.Call():
                return self._call(node, local)
            case tree.Pipe(value, call):
                arguments = (tree.Argument(None, value), *call.arguments)
                return self._call(call._replace(arguments=arguments), local)
            case tree.Comprehension():
                return self._comprehension(node, dict(local))

    def _variable(self, name: tree.Name, local: Mapping[str, str]) -> ir.Variable:
        text = name.text
        if text in local:
            return ir.Variable(local[text], True, name.span)
        if self._scope.function and text in self._scope.function.own:
            message = f"{text!r} is the function's own name, and has no value yet"
            hint = "give it one first; to read a name from outside, call this one something else"
            raise MmmError(message, name.span, hint)
        if text in self._scope.variables:
            self._scope.read.add(text)
            return ir.Variable(self._scope.prefix + text, False, name.span)
        if text in _FOREIGN_NAMES:
            hint = f"write {_FOREIGN_NAMES[text]}"
        elif text in _FOREIGN_WORDS:
            hint = _FOREIGN_WORDS[text]
        elif text in self._verbs or text in self._scope.functions:
            hint = f"{text} is a function, and can only be called: {text}(...)"
        else:
            close = did_you_mean(text, sorted({*local, *self._scope.variables}))
            hint = close or f'give it a value first, or write "{text}" if it is text'
        raise MmmError(f"nothing is named {text!r}", name.span, hint)

    def _comprehension(self, node: tree.Comprehension, local: dict[str, str]) -> ir.Comprehension:
        if len(node.clauses) > limits.NESTING.most:
            raise limits.NESTING.error().at(node.span)
        clauses = []
        for targets, written_items, written_condition in node.clauses:
            items = self.compile(written_items, local)
            # A slot of its own keeps the variable from overwriting an outer one of the same name.
            local |= {name.text: local.get(name.text, name.text) + "'" for name in targets}
            variables = tuple(ir.Variable(local[name.text], True, name.span) for name in targets)
            condition = written_condition and self.compile(written_condition, local)
            clauses.append(ir.Clause(variables, items, condition, written_items.span))
        return ir.Comprehension(self.compile(node.item, local), tuple(clauses))

    def _call(self, node: tree.Call, local: Mapping[str, str]) -> ir.Expression:
        signature, callee = self._callee(node.name, local)
        try:
            parameters = signature.bind([name and name.text for name, _ in node.arguments])
        except ArgumentError as error:
            if error.position is None:
                raise error.at(node.span) from None
            name, value = node.arguments[error.position]
            raise error.at((name or value).span) from None
        positional: list[ir.Expression] = []
        named: dict[str, ir.Expression] = {}
        for (name, value), parameter in zip(node.arguments, parameters, strict=True):
            if isinstance(value, tree.Literal) and parameter and parameter.check:
                try:
                    parameter.check(value.value, parameter.name)
                except MmmError as error:
                    raise error.at(value.span) from None
            if name is None:
                positional.append(self.compile(value, local))
            else:
                named[name.text] = self.compile(value, local)
        if isinstance(callee, PipelineIR):
            named = dict(zip(callee.defaults, positional, strict=False)) | named
            _check_literals(callee, named, node.span)
            return ir.Call("vary", (self._variable(node.name, local),), named, node.span)
        if callee == "parse" and isinstance(text := node.arguments[0].value, tree.Literal):
            return _parsed_now(text)
        return ir.Call(callee, tuple(positional), named, node.span)

    def _callee(
        self, name: tree.Name, local: Mapping[str, str]
    ) -> tuple[Signature, str | ir.Function | PipelineIR]:
        text = name.text
        if text in self._scope.functions:
            return self._scope.functions[text]
        if text in self._scope.pipelines and text not in local:
            pipeline = self._scope.pipelines[text]
            return Signature(text, tuple(Parameter(p, False) for p in pipeline.defaults)), pipeline
        if text in self._verbs:
            return self._verbs[text], text
        if text == self._scope.defining:
            hint = "use a loop or a comprehension"
            raise MmmError(f"{text}() cannot call itself: mmm has no recursion", name.span, hint)
        if text in local or text in self._scope.variables:
            raise MmmError(f"{text!r} is a value, not a function", name.span)
        if text in _FOREIGN_WORDS:
            raise MmmError(f"no function named {text!r}", name.span, _FOREIGN_WORDS[text])
        known = [*self._verbs, *self._scope.functions]
        hint_for_call = did_you_mean(_FOREIGN_VERBS.get(text, text), known)
        raise MmmError(f"no function named {text!r}", name.span, hint_for_call)


def _check_literals(pipeline: PipelineIR, given: Mapping[str, ir.Expression], span: Span) -> None:
    """Finds the fault in a call such as `paper(band="XX")` before anything runs."""
    known = {name: each.value for name, each in given.items() if isinstance(each, ir.Constant)}
    try:
        if len(known) == len(given):
            steps_of(pipeline.varied(known))
    except MmmError as error:
        raise error.at(span) from None


def _parsed_now(literal: tree.Literal) -> ir.Constant:
    """Compiles `parse("...")` with the script, so that its faults show before anything runs."""
    text = str(literal.value)
    try:
        return ir.Constant(compile_model(Source("<string>", text)))
    except MmmError as error:
        inner, error.span = error.span, literal.span
        if inner is not None and literal.span.text[1:-1] == text:
            first = literal.span.start + 1
            error.span = Span(literal.span.source, first + inner.start, first + inner.end)
        raise
