"""A sequence of weight 3 counts as three copies of it do."""

import numpy as np
import pytest

import mmmlang as mmm
from mmmlang.runtime.hidden.inference import Inference

EMISSIONS = "x -> {a=3|b=1} y -> {a=1|b=4}"
WIDE = " ".join(f"s{k} -> {{a={k + 1}|b=5}}" for k in range(20))


@pytest.mark.parametrize("counting", ["expected_counts", "path_counts"])
@pytest.mark.parametrize(
    "body", [f"x:{{x=3|y=1}} {EMISSIONS}", f":{{x=1}} y:{{y=1}} {EMISSIONS}", WIDE]
)
def test_weights_count_as_copies(body, counting):
    model = mmm.parse(f"hmm h {{ [a b] {body} }}")

    def counts(data, weights=None):
        inference = Inference(
            *model.engine(), model.encoder.encode(list(map(list, data)))[0], None, weights
        )
        return getattr(inference, counting)()

    weighted = counts(["ab", "bbaab", "aaa"], np.array([3.0, 1.0, 2.0]))
    copied = counts(["ab", "ab", "ab", "bbaab", "aaa", "aaa"])
    for own, other in zip(weighted, copied, strict=True):
        np.testing.assert_allclose(own, other)
