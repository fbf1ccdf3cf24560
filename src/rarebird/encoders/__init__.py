"""Steps that turn a table into a matrix, and those that prepare the table for them."""

from rarebird.encoders._clean import CleanText
from rarebird.encoders._columns import ColumnEncoder
from rarebird.encoders._encoder_file import EncoderFile
from rarebird.encoders._lexicon import LexiconScore
from rarebird.encoders._networks import TrainsNetwork, UsesNetwork
from rarebird.encoders._ngrams import NgramEncoder
from rarebird.encoders._photos import (
    EdgeSegmenter,
    MeanShiftSegmenter,
    PhotoEncoder,
    RegionSegmenter,
    ThresholdSegmenter,
    embedding_scale,
)
from rarebird.encoders._sentences import SentenceEncoder, UsesEncoder
from rarebird.encoders._sequences import GroupZScore, SequenceTrends, recurrent_inputs
from rarebird.encoders._useful import UsefulColumns
from rarebird.encoders._weka_words import WekaWords

__all__ = [
    "CleanText",
    "ColumnEncoder",
    "EdgeSegmenter",
    "EncoderFile",
    "GroupZScore",
    "LexiconScore",
    "MeanShiftSegmenter",
    "NgramEncoder",
    "PhotoEncoder",
    "RegionSegmenter",
    "SentenceEncoder",
    "SequenceTrends",
    "ThresholdSegmenter",
    "TrainsNetwork",
    "UsefulColumns",
    "UsesEncoder",
    "UsesNetwork",
    "WekaWords",
    "embedding_scale",
    "recurrent_inputs",
]
