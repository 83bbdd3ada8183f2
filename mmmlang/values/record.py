"""Records: mappings whose keys read as fields."""

from typing import Any

from mmmlang.errors import one_of
from mmmlang.values.fields import NoSuchField


class Record(dict[Any, Any]):
    """A mapping whose text keys also read as attributes in Python, as they do in scripts."""

    def __getattr__(self, name: str) -> Any:
        if name in self:
            return self[name]
        # numpy and IPython probe for private names, which are not worth a search for a hint.
        hint = None if name.startswith("_") else one_of(name, map(str, self))
        raise NoSuchField(f"no field {name!r}", hint=hint)

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *(k for k in self if isinstance(k, str) and k.isidentifier())]

    def to_pandas(self) -> Any:
        """A Series by key, or if each value is a list or a mapping, a DataFrame of those."""
        from mmmlang.values.columnar.dataframes import record_frame

        return record_frame(self)

    def _repr_html_(self) -> str | None:
        from mmmlang.values.html import record_html

        return record_html(self)
