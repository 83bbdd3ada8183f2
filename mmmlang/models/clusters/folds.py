"""How clusters are fitted to a fold."""

from typing import Any

from mmmlang.models.clusters.clusters import Clusters, UntrainedClusters
from mmmlang.models.model import Model
from mmmlang.models.reports.folds import own_refitting


@own_refitting.register
def _refitting(fitted: Clusters, given: Model) -> tuple[Model, dict[str, Any]]:
    first = next(iter(fitted.models.values()))
    template = given.template if isinstance(given, UntrainedClusters) else first
    learner, options = own_refitting(first, template)
    return UntrainedClusters(learner, len(fitted.labels)), options
