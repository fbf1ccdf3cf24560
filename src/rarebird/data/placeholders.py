"""Labels such as "unknown" or "pending", which stand in for a label that is not there."""

import re
from collections import Counter
from collections.abc import Iterable

import pyarrow as pa
import pyarrow.compute as pc

from rarebird.data.cells import MISSING_WORDS, NO_NUMBER_WORDS, Cells, blank_out
from rarebird.data.options import ReadOptions
from rarebird.errors import count, listing
from rarebird.findings import Finding
from rarebird.spelling import key

# A dash may be a test result, and "none" or "refused" an outcome.
_WORDS = (MISSING_WORDS | NO_NUMBER_WORDS) - {"-", "--", "---", "none", "nil", "refused"}
_PHRASES = re.compile(
    r"\?+|tb[dc]|n/?k|ltfu|-9+|no (data|label|result|information)|lost to follow.?up"
    r"|(\w+ )?(unknown|pending|missing)|(unknown|pending|awaiting) (review|results?|outcome|status)"
    r"|awaiting|un(labell?ed|determined|clear|specified|classified|recorded)"
    r"|not (yet )?(known|done|tested|assessed|determined|specified|stated|reported|labell?ed)"
    r"|unbekannt|unklar|ausstehend|keine angabe|k\.? ?a\.?|inconnue?|en attente|non renseigné"
    r"|desconocid[oa]|pendiente|sin datos?|desconhecid[oa]|pendente|sconosciut[oa]|in attesa"
    r"|onbekend|okänd|ukendt|nieznany|tidak diketahui|неизвестно|未知|不明"
)
_COMMON = 0.1  # A placeholder with this share of the labels is a class.
_MOST_LABELS = 10_000


def is_placeholder(label: str) -> bool:
    """
    >>> [is_placeholder(label) for label in ("N/A", "Pending review", "none", "unknown primary")]
    [True, True, False, False]
    """
    return key(label) in _WORDS or _PHRASES.fullmatch(key(label)) is not None


def blank_placeholders(text: Cells, classes: Iterable[str]) -> Cells:
    """Blank every placeholder that is not one of `classes`."""
    meant, seen = {*map(key, classes)}, text.unique().drop_null()[:_MOST_LABELS].to_pylist()
    return _blanked(
        text, [label for label in seen if is_placeholder(label) and key(label) not in meant]
    )


def without_placeholders(
    name: str, text: Cells, options: ReadOptions
) -> tuple[Cells, list[Finding]]:
    """Blank the few placeholders, and any one-off remark, that stand beside two or more classes."""
    sizes = {
        c["values"]: c["counts"]
        for c in pc.value_counts(text.drop_null())[:_MOST_LABELS].to_pylist()
    }
    rows = Counter[str]()
    for label, size in sizes.items():
        rows[key(label)] += size
    longest = max((len(label.split()) for label, size in rows.items() if size > 1), default=10**6)
    wanted = key(str(getattr(options, "positive", "")))
    few = [
        label
        for label, size in rows.items()
        if label != wanted
        and size < _COMMON * rows.total()
        and (is_placeholder(label) or (size == 1 and len(label.split()) >= longest + 3))
    ]
    if not few or len(rows) - len(few) < 2:
        return text, []
    quoted = f" ({listing(few)})"
    message = (
        f"In {name!r}, {count(sum(rows[label] for label in few), 'row')} had a placeholder or a "
        f"remark{quoted}, which counted as no label. If that is the class to find, name it with "
        "--positive."
    )
    finding = Finding("label-looks-missing", name, message, (quoted,))
    return _blanked(text, [label for label in sizes if key(label) in few]), [finding]


def _blanked(text: Cells, labels: list[str]) -> Cells:
    return blank_out(text, pc.is_in(text, pa.array(labels, text.type)))
