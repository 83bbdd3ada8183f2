"""What there is to say about a verb. Help, completion and the reference page all read this."""

import inspect
import re
from typing import Any, Literal, NamedTuple, get_args, get_origin

from mmmlang import resources
from mmmlang.registry import all_verbs
from mmmlang.values.display import literal

_DEFINITION = re.compile(r"^((?:#.*\n)*)def (\w+)\(((?s:.*?))\)\s*[={]", re.MULTILINE)


class Entry(NamedTuple):
    name: str
    topic: str
    parameters: dict[str, str]  # by name, as written in a call: `seed=none`
    paragraphs: list[str]
    example: str = ""

    @property
    def usage(self) -> str:
        return f"{self.name}({', '.join(self.parameters.values())})"

    @property
    def summary(self) -> str:
        return self.paragraphs[0] if self.paragraphs else ""


def verb_entry(name: str) -> Entry:
    function = all_verbs()[name].function
    prose, mark, example = (inspect.getdoc(function) or "").partition(">>> ")
    return Entry(
        name,
        _topic(function),
        {p.name: _written(p) for p in inspect.signature(function).parameters.values()},
        [" ".join(paragraph.split()) for paragraph in prose.strip().split("\n\n") if paragraph],
        re.sub(r"(?m)^>>> ", "mmm> ", mark + example),
    )


def topics() -> dict[str, list[Entry]]:
    """Every verb, under the first line of its module's docstring."""
    grouped: dict[str, list[Entry]] = {}
    for entry in map(verb_entry, sorted(all_verbs())):
        grouped.setdefault(entry.topic, []).append(entry)
    return dict(sorted(grouped.items()))


def standard_entries() -> dict[str, Entry]:
    """The functions of the standard library, described by the comments above them."""
    entries = {}
    for path in sorted(resources.folder("stdlib").glob("*.mmm")):
        for comment, name, listed in _DEFINITION.findall(path.read_text("utf-8")):
            written = re.split(r", (?=[^\W\d]\w*(?:=|, |$))", " ".join(listed.split()))
            prose = " ".join(re.sub(r"(?m)^#", "", comment).split())
            parameters = {each.partition("=")[0]: each for each in written if each}
            entries[name] = Entry(name, path.stem, parameters, [prose, f"Needs `use {path.stem}`."])
    return entries


def choices(name: str, parameter: str) -> list[str]:
    """The texts that an argument of a verb may be, where its annotation lists them."""
    declared = inspect.signature(all_verbs()[name].function).parameters.get(parameter)
    return _literals(declared.annotation) if declared else []


def _literals(annotation: Any) -> list[str]:
    if get_origin(annotation) is Literal:
        return [choice for choice in get_args(annotation) if isinstance(choice, str)]
    return [choice for inner in get_args(annotation) for choice in _literals(inner)]


def _topic(function: Any) -> str:
    return (inspect.getdoc(inspect.getmodule(function)) or "").partition("\n")[0].rstrip(".")


def _written(parameter: inspect.Parameter) -> str:
    if parameter.kind is parameter.VAR_POSITIONAL:
        return f"{parameter.name}..."
    if parameter.kind is parameter.VAR_KEYWORD:
        return "name=..."
    if parameter.default is parameter.empty:
        return parameter.name
    return f"{parameter.name}={literal(parameter.default)}"
