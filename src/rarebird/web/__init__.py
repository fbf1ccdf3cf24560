"""`rarebird serve`: the workflows behind pages and an API. It needs the `web` extra."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from rarebird.extras import require_extra

if TYPE_CHECKING:
    from rarebird.web._app import make_app
    from rarebird.web._server import serve

__all__ = ["make_app", "serve"]


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that a run's process does not wait for the server's imports.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    for module in ("fastapi", "uvicorn", "python_multipart", "filelock"):
        require_extra(module, "rarebird serve")
    return getattr(import_module(f"{__name__}._server"), name)
