"""Writes the files that follow from the registry of verbs. `make reference` runs this."""

from collections.abc import Iterable
from pathlib import Path

import mmmlang
from mmmlang import manual
from mmmlang.registry import all_verbs, model_verbs

ROOT = Path(__file__).parent.parent

_PAGE_HEADING = """\
# Verbs

<!-- Written by `make reference` from the docstrings in mmmlang/verbs. -->

Every verb has the same name and arguments in scripts, the REPL and Python. `x |> f(y)` is
`f(x, y)`. An argument shown with a default is optional; give it by name. `help(verb)` prints the
same text. Examples show results in their plain form.
"""
_STUB_HEADING = '''\
"""The names, for editors and type checkers. `make reference` writes this file."""

# isort: skip_file'''


def page() -> str:
    topics = manual.topics()
    lines = [_PAGE_HEADING, "| topic | verbs |", "|---|---|"]
    for topic, entries in topics.items():
        lines.append(f"| {topic} | {', '.join(f'[{e.name}](#{e.name})' for e in entries)} |")
    for topic, entries in topics.items():
        lines += ["", f"## {topic}"]
        for entry in entries:
            lines += ["", f"### {entry.name}", "", f"`{entry.usage}`"]
            lines += [line for paragraph in entry.paragraphs for line in ("", paragraph)]
            if entry.example:
                lines += ["", "```console", entry.example, "```"]
    return "\n".join(lines) + "\n"


def _imports(names: Iterable[str]) -> list[str]:
    functions = {name: all_verbs()[name].function for name in names}
    return sorted(
        f"from {function.__module__} import {function.__name__} as {name}"
        for name, function in functions.items()
    )


def package_stub() -> str:
    homes = {"MmmError": "mmmlang.errors", **mmmlang.HOMES}
    lines = [
        _STUB_HEADING,
        *(f"from {home} import {name} as {name}" for name, home in homes.items()),
    ]
    lines += [*_imports(all_verbs()), "", "__version__: str", "__all__ = ["]
    lines += [*(f'    "{name}",' for name in sorted([*homes, *all_verbs()])), "]"]
    return "\n".join(lines) + "\n"


def methods_stub() -> str:
    lines = [_STUB_HEADING, "from mmmlang.values.fields import HasFields", *_imports(model_verbs())]
    lines += ["", "class VerbMethods(HasFields):"]
    lines += [f"    {name} = {name}" for name in sorted(model_verbs())]
    return "\n".join(lines) + "\n"


def index() -> str:
    lines = [
        '"""The file that holds each verb. `make reference` writes this one."""',
        "",
        "FILES = {",
    ]
    for name, verb in sorted(all_verbs().items()):
        lines.append(f'    "{name}": "{verb.function.__module__.rpartition(".")[2]}",')
    return "\n".join([*lines, "}"]) + "\n"


def files() -> dict[Path, str]:
    return {
        ROOT / "docs/verbs.md": page(),
        ROOT / "mmmlang/verbs/index.py": index(),
        ROOT / "mmmlang/__init__.pyi": package_stub(),
        ROOT / "mmmlang/models/methods.pyi": methods_stub(),
    }


if __name__ == "__main__":
    for path, text in files().items():
        path.write_text(text, "utf-8")
