"""Statements to IR, with the modules that they use."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from pathlib import PurePath

from mmmlang import limits
from mmmlang.compiler.blocks import blocks_in, names_given_in, refuse_lost_results, refuse_misplaced
from mmmlang.compiler.declarations import compile_declaration
from mmmlang.compiler.expressions import ExpressionCompiler
from mmmlang.compiler.pipeline import compile_pipeline
from mmmlang.compiler.scope import FunctionScope, Scope
from mmmlang.errors import MmmError, Source, Span
from mmmlang.ir import program as ir
from mmmlang.ir.alphabet import Alphabet
from mmmlang.ir.signature import Parameter, Signature
from mmmlang.syntax import tree
from mmmlang.syntax.parser import parse_source

# Takes a standard module's name or a file's path, whether it is standard, and the source using it.
ModuleFinder = Callable[[str, bool, Source], Source]


class Compiler:
    """Compiles one script, and once each, the modules that it uses."""

    def __init__(self, verbs: Mapping[str, Signature], find_module: ModuleFinder) -> None:
        self._verbs = verbs
        self._find_module = find_module
        self._modules: dict[str, Scope] = {}
        self._loading: list[str] = []

    def compile(self, source: Source, scope: Scope, given: Collection[str] = ()) -> ir.Program:
        """A name in `given` has a value from outside, which its first assignment leaves alone."""
        scope.variables.update(given)
        program: list[ir.Instruction] = []
        waiting = set(given)
        scope.read -= waiting
        for statement in parse_source(source):
            instructions = list(self._statement(statement, scope))
            if isinstance(statement, tree.Assignment):
                first = waiting.intersection(name.text for name in statement.targets)
                waiting -= first
                instructions = _without_targets(instructions[0], first - scope.read)
            program += instructions
        return tuple(program)

    def _block(self, statements: Iterable[tree.Statement], scope: Scope) -> ir.Program:
        return tuple(each for statement in statements for each in self._statement(statement, scope))

    def _statement(self, statement: tree.Statement, scope: Scope) -> Iterator[ir.Instruction]:
        expressions = ExpressionCompiler(scope, self._verbs)
        local = scope.local
        match statement:
            case tree.Assignment(targets, value):
                compiled = expressions.compile(value, local)
                yield ir.Store(_declare(targets, scope), compiled, value.span)
            case tree.Evaluation(value):
                yield ir.Evaluate(expressions.compile(value, local))
            case tree.Assertion(condition, message):
                test = expressions.compile(condition, local)
                reason = message and expressions.compile(message, local)
                yield ir.Assert(test, reason, condition.span)
            case tree.Loop(tree.Clause(targets, items), body):
                compiled = expressions.compile(items, local)
                clause = ir.Clause(_declare(targets, scope), compiled, None, items.span)
                refuse_misplaced(body, "a loop", allow_functions=True)
                yield ir.Loop(clause, self._block(body, scope))
            case tree.If():
                yield self._if(statement, scope)
            case tree.Definition():
                yield ir.Define(self._define(statement, scope))
            case tree.Declaration(name=name):
                declared = compile_declaration(statement, scope.alphabets)
                constant = ir.Constant(
                    list(declared.values) if isinstance(declared, Alphabet) else declared
                )
                if name is None:
                    yield ir.Evaluate(constant)
                else:
                    yield ir.Store(_declare([name], scope), constant, name.span)
            case tree.Pipeline(name):
                pipeline = compile_pipeline(statement)
                yield ir.Store(_declare([name], scope), ir.Constant(pipeline), name.span)
                scope.pipelines[name.text] = pipeline
            case tree.Use(module):
                yield from self._use(module, scope)

    def _if(self, statement: tree.If, scope: Scope) -> ir.If:
        expressions = ExpressionCompiler(scope, self._verbs)
        tests = [expressions.compile(test, scope.local) for test, _ in statement.branches]
        bodies, inners = [], []
        for block in blocks_in(statement):
            refuse_misplaced(block, "an if")
            inners.append(scope.inner())
            bodies.append(self._block(block, inners[-1]))
        for inner in inners:
            scope.forget_changed_in(inner)
        places = [test.span for test, _ in statement.branches]
        return ir.If(tuple(map(ir.Branch, tests, bodies, places)), bodies[-1])

    def _define(self, definition: tree.Definition, scope: Scope) -> ir.Function:
        title, inner = definition.name.text, scope.inner()
        expressions = ExpressionCompiler(inner, self._verbs)
        local: dict[str, str] = {}
        defaults = {}
        for name, default in definition.parameters:
            _refuse_reserved(name)
            if name.text in local:
                raise MmmError(f"the parameter {name.text!r} is named twice", name.span)
            if default is not None:
                defaults[name.text] = expressions.compile(default, local)
            local[name.text] = name.text
        inner.defining = title
        if isinstance(written := definition.body, tree.Block):
            refuse_misplaced(written.statements, "a function")
            refuse_lost_results(written.statements)
            inner.function = FunctionScope(names_given_in(written.statements), dict(local))
            body = self._block(written.statements, inner)
        else:
            body = (ir.Evaluate(expressions.compile(written, local)),)
        function = ir.Function(title, tuple(local), defaults, body)
        parameters = tuple(Parameter(name, required=name not in defaults) for name in local)
        scope.functions[title] = (Signature(title, parameters), function)
        return function

    def _use(self, wanted: tree.Name | tree.Literal, scope: Scope) -> Iterator[ir.Instruction]:
        span = wanted.span
        try:
            source = self._find_module(str(wanted[0]), isinstance(wanted, tree.Name), span.source)
            limits.NESTING.check(len(self._loading))
        except MmmError as error:
            raise error.at(span) from None
        if source.name in self._loading:
            raise MmmError(f"{source.name} uses itself, directly or through other files", span)
        if source.name not in self._modules:
            yield from self._load(source, span)
        module = self._modules[source.name]
        scope.functions |= module.functions
        scope.alphabets |= module.alphabets
        for name in sorted(module.variables):
            value = ir.Variable(module.prefix + name, False, span)
            yield ir.Store(_declare([tree.Name(name, span)], scope), value, span)
        scope.pipelines |= module.pipelines

    def _load(self, source: Source, span: Span) -> ir.Program:
        stem = PurePath(source.name).stem
        statements = [
            statement._replace(name=tree.Name(stem, span))
            if isinstance(statement, tree.Declaration) and statement.name is None
            else statement
            for statement in parse_source(source)
        ]
        module = Scope(prefix=f"{source.name.removesuffix('.mmm')}:")
        self._loading.append(source.name)
        program = self._block(statements, module)
        self._modules[self._loading.pop()] = module
        return program


def _declare(names: Iterable[tree.Name], scope: Scope) -> tuple[ir.Variable, ...]:
    variables = []
    for name in names:
        _refuse_reserved(name)
        scope.pipelines.pop(name.text, None)
        if scope.function:
            scope.function.local[name.text] = name.text
            variables.append(ir.Variable(name.text, True, name.span))
        else:
            scope.variables.add(name.text)
            variables.append(ir.Variable(scope.prefix + name.text, False, name.span))
    return tuple(variables)


def _refuse_reserved(name: tree.Name) -> None:
    if name.text in ("true", "false", "none", "not", "for", "def", "assert"):
        raise MmmError(f"{name.text!r} is a word of the language", name.span, "choose another name")


def _without_targets(store: ir.Instruction, slots: set[str]) -> list[ir.Instruction]:
    assert isinstance(store, ir.Store)
    if all(target.slot in slots for target in store.targets):
        return []
    targets = (t._replace(slot=":unused") if t.slot in slots else t for t in store.targets)
    return [store._replace(targets=tuple(targets))]
