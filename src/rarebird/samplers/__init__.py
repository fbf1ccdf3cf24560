"""Steps that change which rows a learner trains on."""

from rarebird.samplers._thin import ThinSampler

__all__ = ["ThinSampler"]
