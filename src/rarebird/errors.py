"""The error for a user's mistake, and the wording that messages share."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches


class RarebirdError(ValueError):
    """Something about the input or the settings that the user can put right."""


class RarebirdWarning(UserWarning):
    """A finding, raised as a warning where there is no report to hold it."""


def count(n: int, noun: str, plural: str | None = None) -> str:
    """A number with its noun.

    >>> count(1, "row"), count(1200, "class", "classes")
    ('1 row', '1,200 classes')
    """
    return f"{n:,} {noun if n == 1 else plural or noun + 's'}"


def listing(names: Iterable[object], most: int = 8) -> str:
    """Quote the first few names, cutting long ones short.

    >>> listing("abc", most=2)
    "'a', 'b' and 1 more"
    """
    texts = [str(name) for name in names]
    shown = ", ".join(repr(t if len(t) <= 60 else t[:57] + "...") for t in texts[:most])
    return shown + (f" and {len(texts) - most:,} more" if len(texts) > most else "")


def in_words(phrases: Sequence[str]) -> str:
    """
    >>> in_words(["a"]), in_words(["a", "b", "c"])
    ('a', 'a, b and c')
    """
    return " and ".join(filter(None, [", ".join(phrases[:-1]), phrases[-1]]))


def suggest(name: object, choices: Iterable[object]) -> str:
    """A sentence offering the closest choice, or else listing them.

    >>> suggest("clas", ["age", "Class"])
    "Did you mean 'Class'?"
    """
    by_key = {str(choice).casefold(): str(choice) for choice in choices}
    close = get_close_matches(str(name).casefold(), by_key, n=1)
    if close:
        return f"Did you mean {by_key[close[0]]!r}?"
    return f"Choose from {listing(by_key.values(), most=15)}."


def one_of(option: str, value: object, choices: Iterable[str]) -> None:
    """Refuse a value that is not among an option's choices."""
    choices = list(choices)
    if value not in choices:
        raise RarebirdError(f"{option} cannot be {value!r}. {suggest(value, choices)}")


def duration(seconds: float) -> str:
    """
    >>> duration(45), duration(1_000), duration(40_000)
    ('45 seconds', '17 minutes', '11 hours')
    """
    units = {"day": 86_400, "hour": 3_600, "minute": 60}
    unit = next((name for name, length in units.items() if seconds >= 2 * length), "second")
    return count(round(seconds / units.get(unit, 1)), unit)
