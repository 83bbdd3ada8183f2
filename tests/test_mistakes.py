"""Mistakes that a new user would make. Each error has a place, and says what to do."""

import pytest

import mmmlang as mmm

MODEL = 'm = parse("[a b] :{a=1|b=1}")\n'

# name: (source, the line at fault, the fault, what to do)
MISTAKES = {
    "rule left open": ("chain c {\n [a b]\n a:{b=1\n b:{a=1}\n}", 3, "never closed", "add }"),
    "model left open": ("chain c {\n [a b]\n a:{b=1}\n", 1, "never closed", "add the matching }"),
    "call left open": ("print(1\nx = 2", 1, "never closed", "add the matching )"),
    "text left open": ('print("hello)', 1, "never closed", 'add the closing "'),
    "comma for bar": ("chain c { [a b] :{a=1,b=2} }", 1, "separated by |", "{a=3|b=1}"),
    "colon for equals": ("chain c { [a b] :{a:1|b:2} }", 1, "'a:1'", "{a=3|b=1}"),
    "commas in symbols": ("chain c { [a, b] :{a=1} }", 1, "list of symbols", "[a b c]"),
    "comma in key": ("chain c { [a b] a,b{a=1} }", 1, "cannot stand in a key", "a:b{...}"),
    "percentages": ("chain c { [a b] :{a=50%|b=50%} }", 1, "not a weight", "0.5"),
    "arrow for rule": ("chain c {\n [a b]\n a => b\n}", 3, "not an arrow", "a:{b=1}"),
    "value as name": ("chain c { c#4{61} :{c=1} }", 1, "cannot stand in a key", "cs4{c#4}"),
    "misspelt symbol": ("chain c { [sun rain] :{sunn=1} }", 1, "no symbol", "'sun'"),
    "misspelt kind": ("chian c { [a] :{a=1} }", 1, "not a kind", "'chain'"),
    "assigned declaration": ("c = chain { [a] :{a=1} }", 1, "name follows", "chain name {"),
    "colon after heading": ("chain c:\n  [a b]", 1, "in braces", "chain name {"),
    "order in heading": ("chain c(order=2) { [a] :{a=1} }", 1, "options", "with backoff=true"),
    "unquoted string": ("c = a{x}:{a=1}", 1, "is text", "parse("),
    "unparsed string": ('sample("a{x}:{a=1}", 3)', 1, "must be a model", "parse(text)"),
    "import": ("import numpy as np", 1, "no import", "use music"),
    "unquoted use": ("use tunes.mmm", 1, "in quotes", 'use "other.mmm"'),
    "python loop": ("for i in range(3):\n  print(i)", 1, "in braces", "for x in xs {"),
    "c loop": ("for (i = 0; i < 3; i++) { }", 1, "no brackets", "for i in range(10) {"),
    "while": ("while true { }", 1, "no while", "for i in range"),
    "if statement": ("x = 1\nif x > 0: print(x)", 2, "in braces", "if x > 0 {"),
    "brace on the next line": ("if true\n{ print(1) }", 1, "on its line", "if x > 0 {"),
    "colon after else": ("if true { }\nelse: print(1)", 2, "in braces", "else {"),
    "elif": ("if true {\n} elif false { }", 2, "no elif", "else if"),
    "elif on its own line": ("if true { }\nelif false { }", 2, "no elif", "else if"),
    "else alone": ("x = 1\nelse { print(x) }", 2, "follows no if", "else {"),
    "if as a value": ("x = if true { 1 } else { 2 }", 1, "no value", "a if test else b"),
    "one equals in a condition": ("x = 1\nif x = 1 { }", 2, "==", "if x == 1"),
    "def in an if": ("if true {\n def f() = 1\n}", 2, "def cannot", "above"),
    "use in a function": ("def f() {\n use text\n 1\n}", 2, "use cannot", "above"),
    "break": ("for i in [1] { break }", 1, "'break'", "in an if"),
    "python def": ("def f(x):\n  return x", 1, "in braces", "def f(x) {"),
    "types": ("def f(x: int) { x }", 1, "no types", "def f(x) {"),
    "equals and braces": ("def f(x) = {\n y = x\n y\n}", 2, "no = before", "def f(x) {"),
    "return": ("def f(x) {\n return x\n}", 2, "no return", "last expression"),
    "return in an if": ("def f(x) { if x { return 1 } else { 2 } }", 1, "no return", "last exp"),
    "return a list": ("def f(x) {\n return [x, x]\n}", 2, "no return", "last expression"),
    "return as a call": ("def f(x) { return(x) }", 1, "'return'", "last expression"),
    "early result": ("def f(x) {\n if x < 0 { 0 }\n x\n}", 2, "never used", "else { b }"),
    "no result": ("def f(x) {\n y = x\n}", 2, "cannot end", "add a line with y"),
    "outer name changed": ("n = 0\ndef f() {\n n = n + 1\n n\n}", 3, "own name", "something else"),
    "function": ("function f(x) { x }", 1, "made with def", "def f(x) = x + 1"),
    "let": ("let x = 3", 1, "no keyword", "x = 1"),
    "increment": ("x = 1\nx += 1", 2, "no +=", "x = x + 1"),
    "item assignment": ("x = [1]\nx[0] = 2", 2, "cannot be changed", "make a new one"),
    "capital True": ("x = True", 1, "'True'", "write true"),
    "is none": ("x = 1 is none", 1, "'is'", "=="),
    "field left open": ('x = 1\nprint(f"{x")\nprint(x)', 2, "field is never closed", "{{"),
    "format left open": ('print(f"{1:.2f")', 1, "field is never closed", "{{"),
    "f-string left open": ('print(f"{1} a)\nprint(2)', 1, "text is never closed", "closing quote"),
    "empty field": ('print(f"{}")', 1, "is empty", "{value}"),
    "lone brace": ('print(f"a } b")', 1, "closes no field", "}}"),
    "conversion": ('print(f"{1!r}")', 1, "no !r", "{value}"),
    "printf format": ('print(f"{1:%.2f}")', 1, "cannot read the format", ".2f"),
    "fraction as whole": ('print(f"{1.5:d}")', 1, "whole number", ".0f"),
    "triple quotes": ('x = """a"""', 1, "one line", "one pair of quotes"),
    "generator": ("sum(x for x in [1])", 1, "goes in [ ]", "sum([f(x)"),
    "dict comprehension": ("x = {k: 1 for k in [1]}", 1, "bare key", "(k)"),
    "computed key": ("x = {k.a: 1 for k in []}", 1, "computed key", "(x.name)"),
    "set comprehension": ("x = {k for k in [1]}", 1, "no sets", "unique("),
    "key with two values": ("x = {(k % 2): k for k in [1, 3]}", 1, "both 1 and 3", "group("),
    "backslash": ("print(1, \\\n2)", 1, "does not go on", "bracket is open"),
    "tuple": ("x = (1, 2)", 1, "','", "square brackets"),
    "curly quotes": ("x = \u201ca\u201d", 1, "curly quote", "straight quote"),
    "hyphen in name": ("my-model = 3", 1, "cannot hold -", "my_model"),
    "unquoted path": ("x = read(/data/a.csv)", 1, "is text", "in quotes"),
    "method": (MODEL + "m.sample(3)", 2, "no methods", "m |> sample(...)"),
    "pipe without call": (MODEL + "m |> stationary", 2, "needs a call", "add brackets"),
    "shell pipe": (MODEL + "m | sample(3)", 2, "'|'", "the pipe is |>"),
    "arrow for pipe": (MODEL + "m -> sample(3)", 2, "no ->", "the pipe is |>"),
    "pipe ends line": (MODEL + "m |>\n  sample(3)", 2, "cannot end with |>", "next line"),
    "misspelt verb": (MODEL + "sampel(m, 3)", 2, "no function", "'sample'"),
    "another library's verb": (MODEL + "generate(m, 3)", 2, "no function", "'sample'"),
    "misspelt argument": (MODEL + "sample(m, 3, sead=1)", 2, "no argument", "'seed'"),
    "missing argument": (MODEL + "sample(m)", 2, "needs the argument 'n'", "sample(model, n"),
    "misspelt field": (MODEL + "m.transition", 2, "no field", "'transitions'"),
    "verb not called": ('fit(chain, "ab")', 1, "'chain'", "chain(...)"),
    "not fitted": ("chain(order=1) |> sample(3)", 1, "has none yet", "|> fit(data)"),
    "one value as data": (MODEL + "score(m, 3)", 2, "must be a sequence", "in a list"),
    "table as data": (MODEL + 'score(m, {x: ["a"], y: ["b"]})', 2, "a record", "columns: x, y"),
    "data nested too deep": (MODEL + 'score(m, [[["a"]]])', 2, "not lists", "one sequence"),
    "unknown symbol in data": (MODEL + 'score(m, "abc")', 2, "no symbol 'c'", "symbols="),
}


@pytest.mark.parametrize("name", MISTAKES)
def test_the_error_says_what_to_do(name):
    source, line, fault, advice = MISTAKES[name]
    with pytest.raises(mmm.MmmError) as caught:
        mmm.run(source)
    assert fault in caught.value.message
    assert advice in caught.value.hint
    assert caught.value.line == line
