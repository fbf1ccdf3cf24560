"""Columns that give the label away."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.special import bdtrc

from rarebird.arrays import Flags, Floats, Ints, as_numbers, ratio, thin_classes
from rarebird.data.checks._follow_up import is_follow_up
from rarebird.data.checks._strength import EVIDENCE, STRONG, column_strength, crosstab, is_strong
from rarebird.data.dataset import Dataset
from rarebird.data.names import named_after, records_outcome, words
from rarebird.errors import RarebirdError, count, listing
from rarebird.findings import Code
from rarebird.photos import photo_columns

_Reasons = dict[str, tuple[Code, str]]

_SAMPLE = 10_000
_WORD_COUNTS = 200  # In a table with more columns, a flag that marks a class is likely a keyword.
_WHEN = "If it is known when a prediction is needed, bring it back with --keep."


def check_leaks(data: Dataset) -> None:
    """Leave out leaking and nearly empty columns, and name those that are only very strong."""
    verdicts = [_judge(own, idle) for own, idle in zip(data.each(), _idle_flags(data), strict=True)]
    reasons = {name: reason for leaks, _, _ in verdicts for name, reason in leaks.items()}
    empty = {n: r for n, r in verdicts[0][1].items() if all(n in own for _, own, _ in verdicts)}
    reasons = empty | reasons
    data.leave_out({name: reasons[name] for name in data.columns if name in reasons})
    strong = {name for *_, names in verdicts for name in names}
    for name in (name for name in data.columns if name in strong):
        message = (
            f"{name!r} alone predicts a class almost perfectly. It was kept. If it is only known "
            f"after the outcome, add --drop {name!r}."
        )
        data.note("strong-column", name, message)


def _idle_flags(data: Dataset) -> list[set[str]]:
    """For each of several labels, the two-valued columns that say too little to need judging."""
    if data.labels is None or not data.columns:
        return [set() for _ in data.each()]
    codes = {n: pd.factorize(values)[0] for n, values in data.features.items()}
    flags = {n: own for n, own in codes.items() if own.min() == 0 and own.max() <= 1}
    names = np.array(list(flags))
    cells = np.array(list(flags.values()), "f4").reshape(-1, len(data.y))
    one, zero = (ratio(cells @ rows, rows.sum(axis=0)) for rows in (data.Y, 1 - data.Y))
    return [set(names[gap < 0.5]) for gap in abs(one - zero).T]


def _judge(data: Dataset, idle: set[str]) -> tuple[_Reasons, _Reasons, list[str]]:
    """For one label: the columns that leak, those that are nearly empty, and the very strong."""
    # Copies of a row agree on everything, so only one of each is evidence.
    single = np.arange(len(data.y))
    if data.copies is not None:
        single = np.unique(data.copies * len(data.target.classes) + data.y, return_index=True)[1]
    sample = single[thin_classes(data.y[single], _SAMPLE, np.random.default_rng(0))[0]]
    reasons: _Reasons = {}
    empty: _Reasons = {}
    strong = []
    for name, column in data.columns.items():
        if name in idle:
            continue
        values = data.features[name]
        filled = (values != "" if column.kind == "text" else values.notna()).to_numpy(bool)
        if found := _blanks_tell(filled, data):
            reasons[name] = "leak-blanks", f"{found}, which gives the label away. {_WHEN}"
        elif _nearly_empty(filled, data):
            empty[name] = (
                "nearly-empty",
                f"it is filled in only {count(int(filled.sum()), 'training row')}.",
            )
        elif column.kind != "image":
            values = values.iloc[sample]
            if reason := _leak_in_values(values, filled[sample], data.y[sample], data):
                reasons[name] = reason[0], f"{reason[1]} {_WHEN}"
            elif len(sample) >= 3 * EVIDENCE and is_strong(values, data.y[sample]):
                strong.append(name)
    target, leaks = data.target.column.name, [*reasons]
    for name in data.columns.keys() - reasons.keys() - {*photo_columns(data.features)}:
        for source in (s for s in (target, *leaks) if s != name and named_after(name, s)):
            # A name is only a hint, so the values must bear it out. Beside a column that was shown
            # to leak, any clear link with the label will do.
            strength = column_strength(data.features[name].iloc[sample], data.y[sample])
            enough = STRONG if source == target else 1 / len(data.target.classes) + 0.15
            if records_outcome(name, source) or strength >= enough:
                why = f"it is named after {source!r}, and may come from it."
                reasons[name] = "leak-name", f"{why} {_WHEN}"
    return reasons, empty, strong


def _leak_in_values(
    values: pd.Series, filled: Flags, y: Ints, data: Dataset
) -> tuple[Code, str] | None:
    """How a sample of a column's values, in the order of the file, gives the label away."""
    if _is_code_for_label(values, y):
        return "leak-code", "each of its values yields one label."
    if values.dtype.kind in "fM" and _follows_sorted_file(as_numbers(values), y):
        return "leak-order", (
            "it rises or falls through a file that is sorted by the label, as a reference number "
            "does, and so gives the label away."
        )
    if len(data.columns) <= _WORD_COUNTS and (classes := _marked_classes(values, filled, y)):
        labels = listing([data.target.classes[k] for k in classes], 3)
        return "leak-blanks", (
            f"it has a value for most rows of {labels}, and is blank, zero or the same for "
            "nearly all others, which gives the label away."
        )
    name, target = str(values.name), data.target.column.name
    if any(is_follow_up(name, target, times, y) for times in _durations(values, data)):
        return "leak-follow-up", (
            "it looks like follow-up time, which ends early for those who had the event and is "
            "known only afterwards."
        )
    return None


def _durations(values: pd.Series, data: Dataset) -> Iterator[Floats]:
    """A column's numbers, or for a date the days since each other date that comes before it."""
    if values.dtype.kind == "f":
        yield values.to_numpy()
    elif values.dtype.kind == "M":
        for name in [name for name, column in data.columns.items() if column.kind == "date"][:10]:
            days = (as_numbers(values) - as_numbers(data.features[name].loc[values.index])) / 86_400
            if name != values.name and (days < 0).mean() < 0.01:
                yield days.clip(0)


def _follows_sorted_file(numbers: Floats, y: Ints) -> bool:
    """Whether the values run one way through the file, in which the classes follow each other."""
    changes = np.count_nonzero(np.diff(y))
    by_chance = len(y) * (1 - ((np.bincount(y) / len(y)) ** 2).sum())
    if by_chance < EVIDENCE or changes > max(y.max() + 2, 0.1 * by_chance):
        return False
    steps = np.sign(np.diff(numbers[~np.isnan(numbers)]))
    moves = np.count_nonzero(steps)
    if (numbers % 1 > 0).any() or moves < max(2 * EVIDENCE, len(y) / 5):
        return False  # A measurement, by which the file was sorted.
    one_way = abs(steps.sum()) >= 0.9 * moves
    # A number that starts again in each class tells nothing.
    return bool(one_way and column_strength(pd.Series(numbers), y) >= 0.9)


def _marked_classes(values: pd.Series, filled: Flags, y: Ints) -> list[int]:
    """The classes most of whose rows have a value, where the rows of the others have none."""
    present, flag = filled, False
    if values.dtype.kind == "f":
        numbers = values.to_numpy()
        # Zero, or a negative code such as -1 that most rows have, stands for "none".
        middle = np.median(numbers[filled]) if filled.any() else 0
        present = filled & (numbers != 0) & (numbers != min(middle, 0))
        flag = bool(np.isin(numbers[filled], (0, 1)).all())
    elif values.dtype == "category" and filled.mean() > 0.8:
        # The commonest level stands for "none", in whatever language.
        present, flag = filled & (values != values.mode()[0]).to_numpy(), True
    rows = np.bincount(y)
    hits = np.bincount(y[present], minlength=len(rows))
    # Among several classes, one may have an honest marker, so there must be no doubt about "most".
    marked = hits > rows / 2 + (np.sqrt(rows) if len(rows) > 2 else 0)
    inside, outside = hits[marked].sum(), hits[~marked].sum()
    if inside < EVIDENCE or rows[~marked].sum() < 2 * EVIDENCE:
        return []
    # What a rare class lacks may be honest: nobody with ovarian cancer is male.
    if marked[rows.argmax()] and (flag or marked.sum() > 1):
        return []
    rare = outside <= 0.05 * inside and outside <= 0.02 * rows[~marked].sum()
    return np.flatnonzero(marked).tolist() if rare else []


def require_columns(data: Dataset) -> None:
    if hasattr(data.features, "iloc") and not data.columns:
        gone = " ".join([f.message for f in data.findings if f.leaves_out_column][:3])
        raise RarebirdError(f"No column is left to learn from. {gone} --keep overrules a check.")


def _blanks_tell(filled: Flags, data: Dataset) -> str | None:
    """Say so if the column is filled in for some classes and blank for the others."""
    if filled.all():
        return None
    rows = data.class_counts
    hits = np.bincount(data.y[filled], minlength=len(rows))
    side = hits > rows / 2
    inside, outside = rows[side].sum(), rows[~side].sum()
    if min(inside, outside) < EVIDENCE:
        return None
    # Measured against the smaller side, so that a rare class's pattern is not lost in the rest.
    # Some of its rows may lack the pattern (a date of death is not always recorded).
    errors = (rows - hits)[side].sum(), hits[~side].sum()
    lacking, intruding = errors if inside < outside else errors[::-1]
    if lacking > 0.2 * min(inside, outside) or intruding > 0.07 * min(inside, outside):
        return None
    classes = listing(np.array(data.target.classes)[side], 3)
    return f"it is filled in {'almost ' * any(errors)}exactly when the label is {classes}"


def _nearly_empty(filled: Flags, data: Dataset) -> bool:
    """Filled in under 1% of rows, and those no more of one class than chance would have it."""
    n = int(filled.sum())
    if n >= 0.01 * len(filled):
        return False
    rows = data.class_counts
    hits = np.bincount(data.y[filled], minlength=len(rows))
    return bool(n < 100 and bdtrc(hits - 1, n, rows / rows.sum()).min() > 0.01 / len(rows))


def _is_code_for_label(values: pd.Series, y: Ints) -> bool:
    numeric = values.dtype.kind == "f"
    if values.dtype.kind == "M" or len(y) < 2 * EVIDENCE:
        return False
    if numeric and (values.to_numpy() % 1 > 0).any():
        return False
    table = crosstab(pd.factorize(values, sort=True, use_na_sentinel=False)[0], y)
    repeated = table[table.sum(axis=1) > 1]
    rows = repeated.sum(axis=0)
    if rows.sum() < 0.5 * len(y) or rows.sum() - rows.max() < EVIDENCE / 2:
        return False
    wrong = (repeated.sum(axis=1) - repeated.max(axis=1)).sum()
    # Among many names a few are mistyped. A handful of levels that are only nearly pure is more
    # likely a very good predictor.
    allowed = 0.1 if len(repeated) >= 2 * EVIDENCE else 0.02
    if wrong > allowed * (rows.sum() - rows.max()):
        return False
    if not numeric or "code" in words(str(values.name)):
        return True
    # A measurement changes class at a few cut points, in order; a code does so anywhere.
    classes, changes = table.shape[1], np.count_nonzero(np.diff(table.argmax(axis=1)))
    few_values = len(table) <= classes + 1 or (len(table) <= 12 and changes >= classes)
    return few_values or changes > 3 * classes
