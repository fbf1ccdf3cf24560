"""Steps that change which rows a learner trains on. Each is an imbalanced-learn sampler."""

from rarebird.catalog import exports
from rarebird.samplers._base import Sampler as Sampler
from rarebird.samplers._source import SmoteSource as SmoteSource

__all__, __getattr__, __dir__ = exports(__name__, "Sampler", "SmoteSource")
