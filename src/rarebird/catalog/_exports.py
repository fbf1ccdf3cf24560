from collections.abc import Callable
from typing import Any

from rarebird.catalog._entries import ENTRIES


def exports(
    package: str, *others: str
) -> tuple[list[str], Callable[[str], Any], Callable[[], list[str]]]:
    """A package's `__all__`, `__getattr__` and `__dir__`, which add its catalogued classes."""
    lines = {line.public_name[1]: line for line in ENTRIES if line.public_name[0] == package}
    names = sorted({*lines, *others})

    def find(name: str) -> Any:
        if name not in lines:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        return lines[name].load()

    return names, find, lambda: names
