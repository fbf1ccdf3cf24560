"""A method in words, from its line in the catalogue and its class's docstring."""

import inspect
import re
from typing import Any, NamedTuple

from rarebird.catalog._step import entry, make_method

_SECTION = re.compile(r"^(Parameters|Attributes|Examples)\n-+\n", re.M)


class Argument(NamedTuple):
    name: str
    default: Any
    meaning: str

    def __str__(self) -> str:
        value = str(self.default).lower() if isinstance(self.default, bool) else self.default
        return self.name if value is None else f"{self.name}={value}"


class Description(NamedTuple):
    text: str
    arguments: list[Argument]


def _sections(kind: type) -> dict[str, str]:
    """Those of the class's own docstring, with "" for the words before the first."""
    parts = ["", *_SECTION.split(inspect.cleandoc(vars(kind).get("__doc__") or ""))]
    return dict(zip(parts[::2], parts[1::2], strict=True))


def describe(name: str) -> Description:
    """
    >>> print(*describe("knn").arguments)
    balance=0.0 k=5
    """
    method, meanings = make_method(name), dict[str, str]()
    for kind in reversed(type(method).__mro__):
        listed = _sections(kind).get("Parameters", "")
        for names, meaning in re.findall(r"^(\w[\w, ]*).*((?:\n .*)*)", listed, re.M):
            meanings |= dict.fromkeys(re.findall(r"\w+", names), " ".join(meaning.split()))
    hidden = "random_state", *getattr(method, "ignores", ())
    line, text = entry(name), " ".join(_sections(type(method))[""].split())
    if text.startswith(f"{type(method).__name__}("):  # A dataclass's docstring, if it has none.
        text = f"{line.summary}{f' ({line.citation})' * bool(line.citation)}."
    return Description(
        text,
        [
            Argument(key, default, meanings.get(key, ""))
            for key, default in method.get_params(deep=False).items()
            if key not in hidden
        ],
    )
