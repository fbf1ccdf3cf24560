"""The choices for --loss. A neural learner takes one as `loss`, by name or as an object.

`rarebird.neural.losses` has the PyTorch modules themselves, for a loop of your own.
"""

from rarebird.catalog import exports
from rarebird.losses._methods import CrossEntropy as CrossEntropy

__all__, __getattr__, __dir__ = exports(__name__)
