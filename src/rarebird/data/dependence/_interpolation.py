"""Rows that an oversampler made before the file reached rarebird."""

import numpy as np

from rarebird.arrays import Flags, Floats, Ints
from rarebird.data.dependence._measurements import centre_and_scale, standardised
from rarebird.neighbours import nearby_blocks, nearest_others

_LEAST = 10  # Rows of one class that must be suspect before any is believed.
_SHARE = 0.05  # The least share of a class that they must be.
_SELDOM = 0.1  # If more real rows than this lie on a line, the synthetic ones cannot be picked out.
_BLOCK, _PROBED = 4_000, 150
_NEIGHBOURS = 24
_PASSES = 8
_DECIMALS = 7
_COLUMNS = 24  # Those with the most distinct steps decide whether a row is on a line.


class InseparableError(Exception):
    """A class plainly holds synthetic rows, but they cannot be told from its real ones."""

    def __init__(self, label: int) -> None:
        self.label = label


def interpolated_rows(values: Floats, y: Ints, subjects: Ints | None = None) -> Flags:
    """The rows that SMOTE or a similar method made. `values` has the table's number columns.

    There are two signs. A made row often has more decimals than the real rows, and it lies on the
    straight line between two other rows of its class. One class is taken to be untouched, and
    shows how often real rows have each sign. Rows of one of `subjects` may lie on a line honestly.
    """
    made = np.zeros(len(y), bool)
    classes: list[Ints] = [
        np.flatnonzero(y == k) for k in np.flatnonzero(np.bincount(y) >= 3 * _LEAST)
    ]
    if len(classes) < 2 or not values.shape[1]:
        return made
    decimals = np.array([_decimals(values[rows[:: 1 + len(rows) // 500]]) for rows in classes])
    untouched = classes[int(decimals.sum(axis=1).argmin())]
    if (decimals.max(axis=0) > decimals.min(axis=0)).any():
        real = values[untouched[:: 1 + len(untouched) // 5_000]]
        for rows in (rows for rows in classes if rows is not untouched):
            precise = _too_precise(values[rows], real)
            made[rows] = precise if (~precise).sum() <= len(untouched) else False
    lines = _Lines(values, decimals.max(axis=0), subjects)
    if lines.width < 2:
        return made
    classes = [rows[~made[rows]] for rows in classes]
    shares = [lines.share_between(rows) for rows in classes]
    for rows, share in zip(classes, shares, strict=True):
        if share * len(rows) < _LEAST or share < min(shares) + _SHARE:
            continue
        # How often real rows lie between others, by the other classes and by this one when shaken.
        usual = max(min(shares), lines.share_between(rows, shaken=True))
        others = max(len(other) for other in classes if other is not rows)
        real_rows = len(rows) * (1 - share + usual)
        if real_rows > others or len(rows) > 1.5 * others:
            continue  # Nobody oversamples the largest class.
        error = np.sqrt(usual / min(len(rows), _PROBED))
        if usual <= _SELDOM and share > 3 * usual + _SHARE + 3 * error:
            made[lines.all_between(rows)] = True
        elif usual > _SELDOM and share > usual + 0.3 and len(rows) >= 0.45 * others:
            raise InseparableError(int(y[rows[0]]))
    return made


def _off_grid(values: Floats, decimals: Ints | int) -> Flags:
    """Whether each value needs more than so many decimals. Single precision is forgiven."""
    scaled = values * 10.0**decimals
    return np.abs(scaled - np.round(scaled)) > 1e-6 + np.minimum(2e-7 * np.abs(scaled), 0.02)


def _decimals(values: Floats) -> Ints:
    """For each column, the fewest decimals that write 98% of its values."""
    off = np.array([_off_grid(values, places).mean(axis=0) for places in range(_DECIMALS)])
    return (off > 0.02).sum(axis=0)


def _mantissas(values: Floats) -> Floats:
    """Values scaled to lie from 1 to 10, so that their decimals count their significant digits."""
    return values / 10.0 ** np.floor(np.log10(np.where(np.abs(values) > 1e-300, np.abs(values), 1)))


def _too_precise(values: Floats, real: Floats) -> Flags:
    """The rows of one class with more digits than the `real` rows have, if some have not."""
    decimals, digits = _decimals(real), _decimals(_mantissas(real))
    varied = (decimals < _DECIMALS) & (np.fmax.reduce(values) > np.fmin.reduce(values))
    values, decimals, digits = values[:, varied], decimals[varied], digits[varied]
    # A small value written to a fixed number of digits has more decimals too.
    off = _off_grid(values, decimals) & _off_grid(
        _mantissas(values), np.minimum(digits, _DECIMALS - 2)
    )
    for column, flags in zip(values.T, off.T, strict=True):
        # A value that many rows share was filled in for a blank.
        _, position, rows = np.unique(column[flags], return_inverse=True, return_counts=True)
        flags[flags] = rows[position] <= max(3, 0.05 * flags.sum())
    made = off.any(axis=1)
    # A few columns with more decimals may come from another instrument.
    measured = sum(len(np.unique(column)) >= 10 for column in real[:, varied].T)
    several = (off.sum(axis=1) >= max(2, measured / 2)).sum()
    plain = several >= max(_LEAST, _SHARE * len(made), made.sum() / 2) and (~made).sum() >= 3
    return made if plain else np.zeros(len(made), bool)


class _Lines:
    """Finds the rows that lie between two others, to within the rounding of the file."""

    def __init__(self, values: Floats, decimals: Ints, subjects: Ints | None) -> None:
        self._subjects = np.arange(len(values)) if subjects is None else subjects
        centre, scale = centre_and_scale(values)
        sample = values[:: 1 + len(values) // 2_000]
        # Whole numbers may have been cut off rather than rounded, which errs by up to a whole step.
        error = 10.0**-decimals / scale + 1e-6 * (1 + np.abs(centre) / scale)
        varied = [len(np.unique(column[~np.isnan(column)])) >= 5 for column in sample.T]
        kept = np.flatnonzero(varied)
        kept = kept[np.argsort(error[kept], kind="stable")[:_COLUMNS]]
        kept = kept[
            _not_derived(standardised(sample[:, kept], centre[kept], scale[kept]), error[kept])
        ]
        self.width, self._values, self._kept = len(kept), values, kept
        self._centre, self._scale = centre[kept], scale[kept]
        self._error = np.maximum(error[kept], 1e-4).astype(np.float32)
        self._rng = np.random.default_rng(0)

    def share_between(self, rows: Ints, *, shaken: bool = False) -> float:
        """The share of these rows, judged on a sample, that lie between two others of them.

        Moving each value by a few steps of its rounding breaks any true line, and leaves chance.
        """
        if len(rows) < _LEAST:
            return 0.0
        points = self._points(rows)
        block = next(nearby_blocks(points, _BLOCK, self._rng))
        points = points[block]
        if shaken:
            points = points + self._error * self._rng.integers(-3, 4, points.shape).astype("f4")
        return float(
            self._between(points, rows[block], self._rng.permutation(len(points))[:_PROBED]).mean()
        )

    def all_between(self, rows: Ints) -> Ints:
        """Each pass removes those that it finds, which brings further real rows into view."""
        left, points = np.arange(len(rows)), self._points(rows)
        for _ in range(_PASSES):
            found = np.zeros(len(left), bool)
            for block in nearby_blocks(points[left], _BLOCK, self._rng):
                found[block] = self._between(
                    points[left[block]], rows[left[block]], np.arange(len(block))
                )
            left = left[~found]
            if not found.any():
                break
        return np.delete(rows, left)

    def _points(self, rows: Ints) -> Floats:
        return standardised(self._values[np.ix_(rows, self._kept)], self._centre, self._scale)

    def _between(self, points: Floats, rows: Ints, queries: Ints) -> Flags:
        found = np.zeros(len(queries), bool)
        if len(points) < 3:
            return found
        # The oversampler chose neighbours either on standardised columns or in their own units.
        units = (self._scale / self._scale.max()).astype(np.float32)
        for space in [points, points * units] if units.min() < 0.5 else [points]:
            if len(rest := np.flatnonzero(~found)):
                near = nearest_others(space, queries[rest], None, _NEIGHBOURS)
                offsets = points[near] - points[queries[rest], None]
                subjects = self._subjects[rows]
                offsets[subjects[near] == subjects[queries[rest], None]] = 0
                found[rest] = self._on_a_segment(offsets)
        return found

    def _on_a_segment(self, offsets: Floats) -> Flags:
        """`offsets` leads from each row to its neighbours. Test the two most nearly opposite."""
        offsets = offsets / self._error
        lengths = np.linalg.norm(offsets, axis=2)
        directions = offsets / np.maximum(lengths, 1e-6)[..., None]
        # A neighbour that differs only by rounding gives no direction.
        directions[np.abs(offsets).max(axis=2) <= 2.01] = 0
        cosines = (directions @ directions.transpose(0, 2, 1)).reshape(len(offsets), -1)
        ends = np.divmod(cosines.argmin(axis=1), offsets.shape[1])
        first, second = (offsets[np.arange(len(offsets)), end] for end in ends)
        along = second - first
        part = -(first * along).sum(axis=1) / np.maximum((along**2).sum(axis=1), 1e-6)
        residual = np.abs(first + part[:, None] * along).max(axis=1)
        # Rows that differ in one column alone are always on a line.
        slanted = (np.abs(along) > 4).sum(axis=1) >= min(3, self.width)
        return (cosines.min(axis=1) < -0.5) & (residual <= 1.2) & slanted


def _not_derived(points: Floats, error: Floats) -> Flags:
    """The columns that are no sum of earlier ones. A total lies on every line that its parts do."""
    if len(points) <= 2 * points.shape[1]:
        return np.ones(points.shape[1], bool)
    unexplained = np.abs(np.diag(np.linalg.qr(points - points.mean(axis=0), mode="r")))
    return unexplained / np.sqrt(len(points)) > np.minimum(error / 2, 0.1)
