"""The `rarebird` command. It parses, calls one workflow and shows the result."""

import sys

from rarebird.cli._commands import app
from rarebird.errors import RarebirdError

__all__ = ["app", "main"]


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        # A label that an old console cannot show must not end the run.
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="backslashreplace")
    try:
        app(prog_name="rarebird")
    except (RarebirdError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
    except MemoryError:
        print("Error: out of memory. Use fewer rows or columns, or --jobs 1.", file=sys.stderr)
        sys.exit(2)
