"""Photos as the cells of a table, and their pixels."""

from rarebird.photos._cell import PHOTO, SIDE, Photo, is_photos, photo_columns, photos_in, to_column
from rarebird.photos._decode import ENDINGS, Unreadable, archive, examine, pixels
from rarebird.photos._edits import CORRUPTIONS, SEGMENTERS

__all__ = [
    "CORRUPTIONS",
    "ENDINGS",
    "PHOTO",
    "SEGMENTERS",
    "SIDE",
    "Photo",
    "Unreadable",
    "archive",
    "examine",
    "is_photos",
    "photo_columns",
    "photos_in",
    "pixels",
    "to_column",
]
