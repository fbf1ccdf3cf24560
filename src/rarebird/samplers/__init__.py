"""Steps that change which rows a learner trains on. Each is an imbalanced-learn sampler."""

from rarebird.samplers._base import Sampler
from rarebird.samplers._ccr import Ccr, MultiClassCcr
from rarebird.samplers._classic import (
    Adasyn,
    BorderlineSmote,
    RandomOverSampler,
    RandomUnderSampler,
    Smote,
)
from rarebird.samplers._cvae import Cvae
from rarebird.samplers._mahalanobis import Mdo, Swim
from rarebird.samplers._mlsmote import MlSmote
from rarebird.samplers._nras import Nras
from rarebird.samplers._rbo import MultiClassRbo, Rbo
from rarebird.samplers._reweighing import Reweighing
from rarebird.samplers._safe_level import SafeLevelSmote
from rarebird.samplers._scut import Scut
from rarebird.samplers._smom import Smom
from rarebird.samplers._smote_nc import SmoteNC
from rarebird.samplers._somm import Somm
from rarebird.samplers._source import SmoteSource
from rarebird.samplers._thin import ThinSampler

__all__ = [
    "Adasyn",
    "BorderlineSmote",
    "Ccr",
    "Cvae",
    "Mdo",
    "MlSmote",
    "MultiClassCcr",
    "MultiClassRbo",
    "Nras",
    "RandomOverSampler",
    "RandomUnderSampler",
    "Rbo",
    "Reweighing",
    "SafeLevelSmote",
    "Sampler",
    "Scut",
    "Smom",
    "Smote",
    "SmoteNC",
    "SmoteSource",
    "Somm",
    "Swim",
    "ThinSampler",
]
