"""What could come next at the cursor."""

import re
from collections.abc import Mapping
from typing import Any

from mmmlang import manual, resources
from mmmlang.errors import MmmError
from mmmlang.ide.typed import Bracket, open_brackets, open_call, open_text
from mmmlang.ir.pipeline import MODELS, STAGES
from mmmlang.registry import all_verbs, load_every_verb
from mmmlang.session import Session
from mmmlang.syntax.words import CONSTANTS, KEYWORDS, KINDS
from mmmlang.values.display import describe
from mmmlang.values.fields import HasFields
from mmmlang.values.operators import OPERATORS

_OWNER = re.compile(r"(?<![\w.)\]])([^\W\d]\w*+)((?:\.\w++(?=[.\[])|\[-?\d++\])*+)\.$")
_PIPELINE_BODY = re.compile(r"\bpipeline[ \t]+\w[^{}]*\{[^{}]*$")


def suggestions(session: Session, text: str) -> dict[str, str] | None:
    """Words that could follow `text`, each with a description; or None where a path would."""
    before = text.removesuffix(last_word(text))
    if open_text(text) is not None:
        return dict.fromkeys(_choices(session, open_call(text)), "") or None
    if re.search(r"(?:^|[\n;])\s*use\s+$", before):
        return {module.stem: "" for module in sorted(resources.folder("stdlib").glob("*.mmm"))}
    if before.endswith("."):
        return dict.fromkeys(fields_of(_owner(session, before)), "")
    return _words(session, before)


def last_word(text: str) -> str:
    return re.split(r"\W", text)[-1]


def _owner(session: Session, before: str) -> Any:
    """The value of the `a.b[0]` that ends `before`. Calls are not followed: they could be slow."""
    if (found := _OWNER.search(before)) is None:
        return None
    value = session.names.get(found[1])
    try:
        for field, index in re.findall(r"\.(\w+)|\[(-?\d+)\]", found[2]):
            value = OPERATORS["field" if field else "index"](value, field or int(index))
    except MmmError:
        return None
    return value


def _words(session: Session, before: str) -> dict[str, str]:
    if _PIPELINE_BODY.search(before) and (brackets := open_brackets(before)):
        load_every_verb()  # which enters the stages
        if (innermost := brackets[-1]).mark == "{":
            return {f"{name}(": "a stage" for name in STAGES}
        if innermost.callee in STAGES and before.rstrip()[-1] in "(,":
            own = (p.name for p in STAGES[innermost.callee].signature.parameters)
            return {f"{name}=": "" for name in own} | {f"{name}(": "a model" for name in MODELS}
    names = [*session.scope.functions, *sorted(all_verbs())]
    entries = [entry for name in names if (entry := entry_for(session, name))]
    if re.search(r"(?:\bhelp\s*\(|:help\s)\s*$", before):
        return {entry.name: entry.summary for entry in entries}
    calls = {f"{entry.name}(": entry.summary for entry in entries}
    if before.rstrip().endswith("|>"):
        return calls
    arguments = {}
    for bracket in open_brackets(before)[-1:]:
        if before.rstrip()[-1] in "(," and (entry := entry_for(session, bracket.callee or "")):
            taken = {*_positional(entry, bracket), *bracket.named}
            arguments = {
                f"{name}=": written
                for name, written in entry.parameters.items()
                if name not in taken and not written.endswith("...")
            }
    values = {name: describe(value) for name, value in sorted(session.names.items())}
    return arguments | values | calls | dict.fromkeys([*KEYWORDS, *CONSTANTS, *KINDS], "")


def _positional(entry: manual.Entry, call: Bracket) -> list[str]:
    """The parameters that have had an argument without a name."""
    return list(entry.parameters)[: call.position - len(call.named)]


def current_parameter(entry: manual.Entry, call: Bracket) -> str | None:
    if call.named:
        return call.keyword
    for position, (name, written) in enumerate(entry.parameters.items()):
        if position == call.position or written.endswith("..."):
            return name
    return None


def _choices(session: Session, call: Bracket | None) -> list[str]:
    if (
        call is None
        or call.callee is None
        or call.callee not in all_verbs()
        or not (entry := entry_for(session, call.callee))
    ):
        return []
    return manual.choices(entry.name, current_parameter(entry, call) or "")


def fields_of(value: Any) -> list[str]:
    """The names that can follow `value.`."""
    if isinstance(value, list) and value and not isinstance(value[0], list):
        return fields_of(value[0])
    if not isinstance(value, HasFields | Mapping):
        return []
    keys = value.field_names() if isinstance(value, HasFields) else value
    return [key for key in keys if isinstance(key, str) and key.isidentifier()]


def entry_for(session: Session, name: str) -> manual.Entry | None:
    """The function that a call to `name` would reach."""
    if name not in session.scope.functions:
        return manual.verb_entry(name) if name in all_verbs() else None
    signature, _ = session.scope.functions[name]
    written = {p.name: p.name if p.required else f"{p.name}=" for p in signature.parameters}
    standard = manual.standard_entries().get(name)
    if standard and list(standard.parameters) == list(written):
        return standard
    return manual.Entry(name, "", written, [])
