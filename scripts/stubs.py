"""Writes the stubs by which type checkers and editors see the catalogue's exports."""

from importlib import import_module
from pathlib import Path

from rarebird.catalog import ENTRIES

SOURCE = Path(__file__).parents[1] / "src"


def stub(package):
    homes = sorted((getattr(package, name).__module__, name) for name in package.__all__)
    lines = (f"from {module} import {name} as {name}\n" for module, name in homes)
    return "# Written by `make generated`.\n" + "".join(lines)


def files():
    packages = map(import_module, {line.public_name[0] for line in ENTRIES})
    return {
        SOURCE.joinpath(*own.__name__.split("."), "__init__.pyi"): stub(own)
        for own in packages
        if hasattr(own, "__path__")
    }


if __name__ == "__main__":
    for path, text in files().items():
        path.write_text(text, encoding="utf-8", newline="\n")
