"""Tables that `rarebird resample` wrote, on which no figure would hold."""

import pyarrow.compute as pc

from rarebird.data.cells import as_text, is_word
from rarebird.data.table import Table
from rarebird.errors import RarebirdError

SYNTHETIC = "synthetic"


def refuse_resampled(table: Table) -> None:
    """Even its real rows will not do, since a sampler may have dropped the hard ones."""
    if list(table.columns)[-1:] != [SYNTHETIC]:
        return
    if pc.all(is_word(as_text(table.columns[SYNTHETIC]), ["true", "false"])).as_py():
        raise RarebirdError(
            f"{table.name} ends with the column {SYNTHETIC!r} that `resample` adds. Its rows "
            "were made or chosen by their labels, so even noise would score well on them. "
            "Give the original table, with --sampler to resample inside each fold. If the "
            f"column means something else, train with --keep {SYNTHETIC}."
        )
