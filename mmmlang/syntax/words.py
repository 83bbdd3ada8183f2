"""What can be told about source without the parser, which is slow to load."""

import re

KINDS = ("symbols", "chain", "hmm", "mixed", "factorial", "classifier", "rates", "pipeline")
KEYWORDS = ("use", "def", "for", "assert", "if", "else", "in", "and", "or", "not")
CONSTANTS = ("true", "false", "none")

# How a transition string begins and a script cannot: `key{`, `{name=`, or `[two names`.
_STRING_OPENING = re.compile(
    r"""(?:\s|\#.*+)*+ ["']? (?:\s|\#.*+|\[\s*+\w++\s*+\]|\[[^\[\]{}]*+\](?=\s*+[\w*:|{\[-]))*+
        (?: (?!if[ \t]++(?:-|\{\s*+\w++\s*+:)) (?:[*:|-][ \t]*+ | \w++[ \t]*+(?!\w))++ \s*+ \{
          | \{\s*+\w++\s*+=
          | \[\s*+\w++\s++(?!(?:for|if|in|not|and|or)\b)\w [\w\s]*+ \] )""",
    re.VERBOSE,
)


def is_transition_string(text: str) -> bool:
    return _STRING_OPENING.match(text) is not None
