"""The model object for each kind of IR."""

from typing import Any

from mmmlang.gestures.pipeline import Pipeline, Recogniser
from mmmlang.ir.chain import ChainIR
from mmmlang.ir.classifier import ClassifierIR
from mmmlang.ir.hmm import HmmIR
from mmmlang.ir.mixture import FactorialIR, MixedIR
from mmmlang.ir.models import ModelIR
from mmmlang.ir.pipeline import PipelineIR, RecogniserIR
from mmmlang.models.chain.chain import Chain
from mmmlang.models.classifier import Classifier
from mmmlang.models.hmm.hmm import Hmm
from mmmlang.models.mixture.coupled import Coupled
from mmmlang.models.mixture.factorial import Factorial
from mmmlang.models.mixture.mixed import Mixed
from mmmlang.models.model import Weighted


def model_of(ir: ModelIR) -> Weighted[Any]:
    match ir:
        case ChainIR():
            return Chain(ir)
        case HmmIR():
            return Hmm(ir)
        case MixedIR():
            return Mixed(ir)
        case FactorialIR():
            return Coupled(ir) if ir.hidden else Factorial(ir)
        case ClassifierIR():
            return Classifier(ir)
        case PipelineIR():
            return Pipeline(ir)
        case RecogniserIR():
            return Recogniser(ir)
