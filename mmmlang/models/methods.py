"""Makes a method of every verb whose first argument is a model. Editors read methods.pyi."""

from typing import Any

from mmmlang.registry import all_verbs, is_model_verb, model_verbs
from mmmlang.values.fields import HasFields


class VerbMethods(HasFields):
    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *model_verbs()]

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or not is_model_verb(name):
            raise self.no_field(name)
        setattr(VerbMethods, name, all_verbs()[name].function)
        return getattr(self, name)
