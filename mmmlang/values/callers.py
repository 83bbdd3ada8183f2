"""Whether a verb was called by a script, which cannot hold every object that Python can."""

from contextvars import ContextVar

in_script: ContextVar[bool] = ContextVar("in_script", default=False)
