"""Steps that turn a table into a matrix, and those that prepare the table for them."""

from rarebird.catalog import exports
from rarebird.encoders._columns import ColumnEncoder as ColumnEncoder
from rarebird.encoders._encoder_file import EncoderFile as EncoderFile
from rarebird.encoders._lexicon import LexiconScore as LexiconScore
from rarebird.encoders._networks import TrainsNetwork as TrainsNetwork
from rarebird.encoders._networks import UsesNetwork as UsesNetwork
from rarebird.encoders._photos import PhotoEncoder as PhotoEncoder
from rarebird.encoders._photos import principal_code as principal_code
from rarebird.encoders._scale import embedding_scale as embedding_scale
from rarebird.encoders._sentences import UsesEncoder as UsesEncoder
from rarebird.encoders._sequences import recurrent_inputs as recurrent_inputs

__all__, __getattr__, __dir__ = exports(
    __name__,
    "EncoderFile",
    "TrainsNetwork",
    "UsesNetwork",
    "embedding_scale",
    "principal_code",
    "UsesEncoder",
    "recurrent_inputs",
)
