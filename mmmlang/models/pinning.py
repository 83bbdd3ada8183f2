"""`sample(..., pin=)`: which sampler serves each kind of model."""

from typing import Any

from mmmlang.models.chain.blending import Morph
from mmmlang.models.chain.chain import Chain
from mmmlang.models.hmm.hmm import Hmm
from mmmlang.models.mixture.coupled import Coupled
from mmmlang.models.mixture.factorial import Factorial
from mmmlang.models.mixture.mixed import Mixed
from mmmlang.models.model import Model
from mmmlang.models.pinned_hidden import pinned_coupled, pinned_hmm
from mmmlang.models.pinned_observed import pinned_chain, pinned_factorial, pinned_mixed
from mmmlang.models.requests import SampleOptions


def sample_pinned(model: Model, n: int, count: int | None, options: SampleOptions, pin: Any) -> Any:
    match model:
        case Chain() | Morph():
            return pinned_chain(model, n, count, options, pin)
        case Mixed():
            return pinned_mixed(model, n, count, options, pin)
        case Factorial():
            return pinned_factorial(model, n, count, options, pin)
        case Hmm():
            return pinned_hmm(model, n, count, options, pin)
        case Coupled():
            return pinned_coupled(model, n, count, options, pin)
    raise model.cannot("sample")
