"""Checks for what would fool a model or its user. docs/findings.md explains each."""

from rarebird.data.checks._columns import check_columns, same_value
from rarebird.data.checks._leaks import check_leaks, require_columns
from rarebird.data.checks._repeats import check_repeats, fingerprints, group_prints, mix_bits
from rarebird.data.checks._resampled import SYNTHETIC, refuse_resampled
from rarebird.data.checks._sizes import check_sizes
from rarebird.data.checks._strength import column_strength

__all__ = [
    "SYNTHETIC",
    "check_columns",
    "check_leaks",
    "check_repeats",
    "check_sizes",
    "column_strength",
    "fingerprints",
    "group_prints",
    "mix_bits",
    "refuse_resampled",
    "require_columns",
    "same_value",
]
