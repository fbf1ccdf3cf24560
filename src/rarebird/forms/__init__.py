"""Fitted steps as plain data.

Libraries do the fitting; what they learned is then copied into one of these forms, which makes
every prediction and is all that a model file holds. A form's name and fields are part of the file
format: see docs/model-file.md before changing one.
"""

from rarebird.forms._base import Form, Record, require
from rarebird.forms._clouds import Bells, Clouds
from rarebird.forms._columns import Expand, Keep, Pick
from rarebird.forms._compose import (
    Append,
    Beside,
    Blend,
    Calibration,
    Chain,
    ClassMap,
    after_encoding,
    columns_read,
)
from rarebird.forms._encoding import CategoryCode, ColumnEncoding, DateCode, NumberCode, Scale
from rarebird.forms._linear import Constant, Linear
from rarebird.forms._ngrams import NgramCode, count_ngrams
from rarebird.forms._photos import (
    REBUILT,
    Backbone,
    Familiar,
    Novelty,
    PhotoCode,
    Segment,
    with_edit,
)
from rarebird.forms._pretrained import Pretrained, SentenceCode, TunedText, written
from rarebird.forms._rows import Kernel, Nearest, Neighbours, Points
from rarebird.forms._sequences import GroupScale, Recurrent, Sequences, Steps, Trends
from rarebird.forms._trees import Trees
from rarebird.forms._votes import Duels, PairVotes, Vote
from rarebird.forms._words import Polarity, Rewrite, WordCode, weka_words

__all__ = [
    "REBUILT",
    "Append",
    "Backbone",
    "Bells",
    "Beside",
    "Blend",
    "Calibration",
    "CategoryCode",
    "Chain",
    "ClassMap",
    "Clouds",
    "ColumnEncoding",
    "Constant",
    "DateCode",
    "Duels",
    "Expand",
    "Familiar",
    "Form",
    "GroupScale",
    "Keep",
    "Kernel",
    "Linear",
    "Nearest",
    "Neighbours",
    "NgramCode",
    "Novelty",
    "NumberCode",
    "PairVotes",
    "PhotoCode",
    "Pick",
    "Points",
    "Polarity",
    "Pretrained",
    "Record",
    "Recurrent",
    "Rewrite",
    "Scale",
    "Segment",
    "SentenceCode",
    "Sequences",
    "Steps",
    "Trees",
    "Trends",
    "TunedText",
    "Vote",
    "WordCode",
    "after_encoding",
    "columns_read",
    "count_ngrams",
    "require",
    "weka_words",
    "with_edit",
    "written",
]
