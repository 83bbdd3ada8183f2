"""A compiler that also gathers warnings about every model that a file spells out."""

from collections.abc import Iterator, Mapping
from typing import Any

from mmmlang.compiler.declarations import compile_model
from mmmlang.compiler.rule_warnings import declaration_warnings
from mmmlang.compiler.scope import Scope
from mmmlang.compiler.statements import Compiler, ModuleFinder
from mmmlang.errors import MmmError, Source, Span
from mmmlang.ir import program as ir
from mmmlang.ir.signature import Signature
from mmmlang.syntax import tree
from mmmlang.syntax.parser import parse_source


class Checker(Compiler):
    def __init__(self, verbs: Mapping[str, Signature], find_module: ModuleFinder) -> None:
        super().__init__(verbs, find_module)
        self.warnings: list[MmmError] = []

    def _statement(self, statement: tree.Statement, scope: Scope) -> Iterator[ir.Instruction]:
        parses = "parse" not in scope.functions
        instructions = list(super()._statement(statement, scope))
        yield from instructions
        if self._loading:  # a module is checked as a file of its own
            return
        match statement, instructions:
            case tree.Declaration() as written, [
                ir.Store(_, ir.Constant(model)) | ir.Evaluate(ir.Constant(model))
            ]:
                self.warnings += declaration_warnings(written, model)
            case _ if parses:
                for literal in _parsed_literals(_without_blocks(statement)):
                    self.warnings += _literal_warnings(literal)


def _without_blocks(statement: tree.Statement) -> Any:
    """The statements in a block have been checked already."""
    match statement:
        case tree.Loop(heading) | tree.Definition(_, heading, tree.Block()):
            return heading
        case tree.If(branches):
            return tuple(branch.condition for branch in branches)
    return statement


def _parsed_literals(node: Any) -> Iterator[tree.Literal]:
    match node:
        case tree.Call(tree.Name("parse"), [tree.Argument(_, tree.Literal() as text)]):
            yield text
        case tree.Pipe(tree.Literal() as text, tree.Call(tree.Name("parse"))):
            yield text
        case tuple() if not isinstance(node, Span | tree.Declaration):
            for child in node:
                yield from _parsed_literals(child)


def _literal_warnings(literal: tree.Literal) -> Iterator[MmmError]:
    source = Source("<string>", str(literal.value))
    model = compile_model(source)
    for written in parse_source(source, bare=model.name is None):
        if isinstance(written, tree.Declaration) and written.kind != "symbols":
            for warning in declaration_warnings(written, model):
                inner, warning.span = warning.span, literal.span
                if inner and literal.span.text[1:-1] == source.text:  # escapes would shift it
                    first = literal.span.start + 1
                    warning.span = Span(literal.span.source, first + inner.start, first + inner.end)
                yield warning
