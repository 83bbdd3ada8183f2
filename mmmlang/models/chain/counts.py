"""The counts that a new chain is made of."""

from collections.abc import Iterable

from mmmlang.ir.alphabet import Alphabet
from mmmlang.ir.chain import Smoothing
from mmmlang.ir.rules import Rules
from mmmlang.models.finals import Final, refuse_leaving
from mmmlang.runtime.chains.counting import Corpus, count_rules, one_corpus, padded_corpus
from mmmlang.runtime.chains.finals import Journeys, journey_rules, opening_steps
from mmmlang.runtime.execution.shards import Shard


def counted_rules(
    shards: Iterable[Shard],
    alphabet: Alphabet,
    order: int,
    skip: int,
    end: int | None,
    given: Final,
    smooth: Smoothing,
) -> tuple[Rules, tuple[int, ...]]:
    """The rules, and the final symbols: those that are `given`, or else those that it finds."""
    journeys = Journeys(len(alphabet), given, order, skip)

    def corpus_of(shard: Shard) -> Corpus:
        with shard.placing_errors():
            refuse_leaving(shard.data, alphabet, given)
        journeys.add(shard.data, shard.weights)
        return padded_corpus(shard.data, order, skip, end, given or (), shard.weights)

    rules = count_rules(one_corpus(map(corpus_of, shards)), len(alphabet), order)
    if len(rules) and journeys.final:
        rules = journey_rules(rules, journeys, opening_steps(order, smooth) if end is None else 0)
    return rules, journeys.final
