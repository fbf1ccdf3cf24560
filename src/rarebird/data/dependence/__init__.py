"""Rows that are not independent of each other. docs/related-rows.md explains each kind.

Each check gives codes for sets of rows, and `keep_together` adds them to the groups that no split
may separate. Synthetic rows belong to no one set, so they are set aside.
"""

from rarebird.data.dependence._measurements import (
    as_matrix,
    centre_and_scale,
    measurements,
    standardised,
)
from rarebird.data.dependence._partial_ids import partial_ids
from rarebird.data.dependence._photos import similar_photos
from rarebird.data.dependence._rows import (
    find_time_blocks,
    group_by_time,
    group_related_rows,
)
from rarebird.data.dependence._sets import (
    is_together,
    keep_together,
    linked_sets,
    repeats,
    without_large_sets,
)
from rarebird.data.dependence._subject_codes import (
    Evidence,
    looks_like_serial_numbers,
    shares_label,
    subject_evidence,
)
from rarebird.data.dependence._synthetic_rows import without_synthetic_rows
from rarebird.data.dependence._texts import min_hashes, ngram_sets

__all__ = [
    "Evidence",
    "as_matrix",
    "centre_and_scale",
    "find_time_blocks",
    "group_by_time",
    "group_related_rows",
    "is_together",
    "keep_together",
    "linked_sets",
    "looks_like_serial_numbers",
    "measurements",
    "min_hashes",
    "ngram_sets",
    "partial_ids",
    "repeats",
    "shares_label",
    "similar_photos",
    "standardised",
    "subject_evidence",
    "without_large_sets",
    "without_synthetic_rows",
]
