"""Photos as the cells of a table, and their pixels."""

from rarebird.photos._cell import PHOTO, SIDE, Photo, is_photos, photo_columns, photos_in, to_column
from rarebird.photos._confinement import confined_to, is_there
from rarebird.photos._decode import (
    ARRAYS,
    ENDINGS,
    Unreadable,
    archive,
    close_archives,
    examine,
    shorter_side,
)
from rarebird.photos._edits import CORRUPTIONS, SEGMENTERS
from rarebird.photos._pixels import ABSENT, Bands, pixels
from rarebird.photos._turned import turned_back

__all__ = [
    "ABSENT",
    "ARRAYS",
    "CORRUPTIONS",
    "ENDINGS",
    "PHOTO",
    "SEGMENTERS",
    "SIDE",
    "Bands",
    "Photo",
    "Unreadable",
    "archive",
    "close_archives",
    "confined_to",
    "examine",
    "is_photos",
    "is_there",
    "photo_columns",
    "photos_in",
    "pixels",
    "shorter_side",
    "to_column",
    "turned_back",
]
