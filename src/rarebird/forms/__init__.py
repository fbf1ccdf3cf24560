"""Fitted steps as plain data.

Libraries do the fitting; what they learned is then copied into one of these forms, which makes
every prediction and is all that a model file holds. A form's name and fields are part of the file
format: see docs/model-file.md before changing one.
"""

from rarebird.forms._base import Form, Record, require
from rarebird.forms._clouds import Clouds
from rarebird.forms._columns import Expand, Pick
from rarebird.forms._compose import Append, Beside, Blend, Calibration, Chain, ClassMap
from rarebird.forms._encoding import CategoryCode, ColumnEncoding, DateCode, NumberCode, Scale
from rarebird.forms._linear import Linear
from rarebird.forms._ngrams import NgramCode, count_ngrams
from rarebird.forms._rows import Kernel, Neighbours, Points
from rarebird.forms._trees import Trees
from rarebird.forms._votes import Duels, Vote

__all__ = [
    "Append",
    "Beside",
    "Blend",
    "Calibration",
    "CategoryCode",
    "Chain",
    "ClassMap",
    "Clouds",
    "ColumnEncoding",
    "DateCode",
    "Duels",
    "Expand",
    "Form",
    "Kernel",
    "Linear",
    "Neighbours",
    "NgramCode",
    "NumberCode",
    "Pick",
    "Points",
    "Record",
    "Scale",
    "Trees",
    "Vote",
    "count_ngrams",
    "require",
]
