"""The optional dependencies, imported at first use."""

from importlib import import_module
from importlib.util import find_spec
from typing import Any

from rarebird.errors import RarebirdError

_EXTRAS = {"torch": "deep", "transformers": "deep", "distributed": "dask"}
_EXTRAS |= dict.fromkeys(["timm", "torchvision", "skimage", "huggingface_hub"], "deep")
_EXTRAS |= dict.fromkeys(["fastapi", "uvicorn", "python_multipart", "filelock"], "web")


def installed(*modules: str) -> bool:
    return all(map(find_spec, modules))


def how_to_install(module: str) -> str:
    return f'Run: pip install ".[{_EXTRAS[module]}]" in your rarebird checkout.'


def require_extra(module: str, needed_for: str) -> Any:
    try:
        return import_module(module)
    except ImportError as error:
        raise RarebirdError(f"{needed_for} needs {module}. {how_to_install(module)}") from error
