"""The choices for --pretrain: transformers that learn an embedding. They need PyTorch."""

from rarebird.catalog import exports
from rarebird.pretraining._base import Pretrainer as Pretrainer

__all__, __getattr__, __dir__ = exports(__name__, "Pretrainer")
