"""Hidden Markov models."""

from collections.abc import Mapping
from typing import Any, Literal

import numpy as np

from mmmlang.data.labels import by_step
from mmmlang.errors import MmmError
from mmmlang.models.hmm.hmm import Hmm
from mmmlang.models.hmm.making import UntrainedHmm, hmm_from_arrays
from mmmlang.models.hmm.moves import MoveSettings
from mmmlang.models.hmm.settings import Settings
from mmmlang.models.hmm.trellis import Trellis
from mmmlang.models.interfaces import HasHiddenStates, able_to
from mmmlang.models.model import Model
from mmmlang.models.tagging import likeliest_states
from mmmlang.registry import verb
from mmmlang.values.arguments import End, Fraction, ModelOrder, Positive, refuse_others
from mmmlang.verbs.hmm_arguments import Components, Emit, Lags, Names, Regress, Stay, Trials
from mmmlang.verbs.reading import as_data


@verb
def hmm(
    states: Positive | None = None,
    emit: Emit | None = None,
    topology: Literal["ergodic", "left-right", "skipping"] | None = None,
    *,
    covariance: Literal["diagonal", "full"] | None = None,
    shrink: Fraction | None = None,
    regress: Regress | None = None,
    lags: Lags | None = None,
    components: Components | None = None,
    trials: Trials | None = None,
    shared: Names | None = None,
    inputs: Names | None = None,
    stay: Stay | None = None,
    order: ModelOrder | None = None,
    unknown: End | None = None,
    start: Any = None,
    transitions: Any = None,
    emissions: Any = None,
) -> Model:
    """A hidden Markov model: one to fit, or one from arrays.

    To fit, it has 2 `states` (or as many as `fit` is told the names of) and is ergodic. `emit` is
    "symbols", "normal", "poisson", "gamma", "lognormal", "exponential", "beta", "vonmises",
    "student", "negbinomial" or "binomial"; left out, it is "normal" if the data are measurements.
    A record such as `{step: "gamma", angle: "vonmises"}` gives each named column a channel.

    Means depend on the columns in `regress`, and on their own last `lags` steps. Each state mixes
    that many `components`. A binomial has `trials`, a number or a column. Each of these may be a
    record by channel. `shared` lists the parameters that are one for all states, such as
    "variance" or "step.sd". Normal vectors have a diagonal `covariance` unless it is "full";
    `shrink` moves each state's that far toward the average state's.

    A "left-right" one starts in its first state, and stays or moves on by one. A "skipping" one
    starts in any state, and may also move on by two. Moves depend on the columns in `inputs`, and
    on the last `order` states. `stay` is "poisson", "negbinomial" or the longest stay.
    `start="stationary"` makes the start follow from the moves. `unknown` is as in `fit`.

    From arrays, its states and symbols are 0, 1, 2 and so on. `emissions` is a matrix of states x
    symbols; or rates, with `emit="poisson"`; or a record of `means` and `variances`.

    >>> hmm(states=2) |> fit("abababab", seed=1) |> next("ab") |> round(3)
    {a: 0.972, b: 0.028}
    """
    is_from_arrays = transitions is not None or emissions is not None
    is_from_arrays = is_from_arrays or not (start is None or isinstance(start, str))
    given: Any = {"regress": regress, "lags": lags, "components": components, "trials": trials}
    moves: Any = {"inputs": inputs or None, "stay": stay, "order": order}
    given |= {"shared": shared or None, "covariance": covariance, "topology": topology}
    if not is_from_arrays:
        of_moves = MoveSettings(start=start, **moves)
        settings = Settings(states, emit, shrink=shrink or None, moves=of_moves, **given)
        return UntrainedHmm(settings).allowing(unknown)
    refuse_others(given | moves | {"shrink": shrink, "unknown": unknown}, (), "an hmm from arrays")
    if isinstance(emit, Mapping):
        raise MmmError("an hmm from arrays has no channels", hint="declare it: hmm name { ... }")
    model = hmm_from_arrays(start, transitions, emissions, emit)
    if states not in (None, len(model.states)):
        raise MmmError(f"states is {states}, but the arrays are for {len(model.states)}")
    return model


@verb
def decode(
    model: Model,
    data: Any,
    *,
    method: Literal["exact", "chainwise", "posterior"] | None = None,
    paths: Positive | None = None,
    states: Any = None,
) -> Any:
    """The most probable hidden path of a sequence, or of each of several.

    `paths=k` gives a table of the k best, with each `path`, its `log_joint` with the data, and its
    `probability` given the data. `states` gives known states, with none where unknown.

    `method="posterior"` takes each step's likeliest state on its own. That gets the most steps
    right, but the path as a whole may be impossible.

    A factorial model gives a path for each part, with `.log_joint` and `.exact`. Up to 4,096 joint
    states the search is exact; above that, or with `method="chainwise"`, it improves one part at a
    time.

    >>> parse("hmm h { [a b] x -> {a=9|b=1} y -> {a=1|b=9} }") |> decode("aab")
    ["x", "x", "y"]
    """
    data = as_data(model, data)
    if paths is None and method == "posterior":
        hidden: Any = able_to("decode", HasHiddenStates, model)
        shares = hidden.state_chances(data, True, states)
        return by_step(likeliest_states(shares, hidden.states), data)
    if paths is None:
        path = able_to("decode", HasHiddenStates, model).best_path(data, method, states)
        return by_step(path, data)
    if method not in (None, "exact"):
        raise MmmError(f'paths= needs the exact search, not method="{method}"')
    return able_to("decode", HasHiddenStates, model).several_paths(data, paths, states)


@verb
def posterior(model: Model, data: Any, *, future: bool = True, states: Any = None) -> Any:
    """The probability of each hidden state at each step, as steps x states.

    It is an array that shows the names of the states, and the dates or pandas index of the data.
    `future=false` uses only the observations up to that step. `states` gives known states. A
    factorial model gives one such array for each part.

    >>> print(parse("hmm h { [a b] x -> {a=9|b=1} y -> {a=1|b=9} }") |> posterior("ab"))
      x    y
    0.9  0.1
    0.1  0.9
    """
    hidden: Any = able_to("posterior", HasHiddenStates, model)
    data = as_data(model, data)
    return by_step(hidden.state_chances(data, future, states), data, hidden.states)


@verb
def trellis(model: Model, data: Any) -> Trellis:
    """The tables of the forward, backward and Viterbi recursions, each as steps x states.

    `.alpha` is P(data so far, state), `.beta` is P(data to come | state), and `.delta` is the best
    single path's share of alpha. They are unscaled, so for long data use `.log_alpha`, `.log_beta`
    and `.log_delta`. `.back` has Viterbi's back-pointers, and `.pairs` the posterior of each pair
    of states at each step and the next. `plot` draws it.

    >>> trellis(parse("hmm h { [a b] x -> {a=9|b=1} y -> {a=1|b=9} }"), "ab").alpha
    [[0.45, 0.05], [0.025, 0.225]]
    """
    if not isinstance(model, Hmm):
        raise model.cannot("trellis")
    sequence = model.encoder.one(as_data(model, data), "data")
    moves = model.motion.matrices(sequence.steps) if model.motion else np.asarray(model.transitions)
    return Trellis(model.states, *model.inference(sequence).trellis(), moves)
