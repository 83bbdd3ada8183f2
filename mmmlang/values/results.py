"""Results that are a few named values."""

from dataclasses import dataclass
from typing import Any

from mmmlang.values.columnar.dataframes import record_frame
from mmmlang.values.display import literal
from mmmlang.values.fields import HasFields


@dataclass(frozen=True, repr=False)
class Result(HasFields):
    """A few named values, which print as a record."""

    def __repr__(self) -> str:
        return literal({name: getattr(self, name) for name in self.field_names()})

    def to_pandas(self) -> Any:
        return record_frame({name: self.field(name) for name in self.field_names()})
