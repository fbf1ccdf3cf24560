"""The zip that holds a model."""

import json
import zipfile
import zlib
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError
from safetensors import numpy as tensors

from rarebird.data import limits
from rarebird.errors import RarebirdError
from rarebird.files import StrPath, atomic, typed_path
from rarebird.forms import require
from rarebird.store._records import UnknownForm, flatten, rebuild
from rarebird.study.model import AnyModel

FORMAT = "rarebird-model"
FORMAT_VERSION = 1

_MANIFEST, _ARRAYS = "manifest.json", "arrays.safetensors"
#: What bad bytes raise on their way through zipfile, json, safetensors and the forms.
_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, OSError, SafetensorError),
    *(ValueError, TypeError, LookupError, AttributeError, ArithmeticError, MemoryError),
)


def write_model(model: AnyModel, path: Path) -> None:
    records, arrays = flatten(model)
    manifest = {"format": FORMAT, "version": FORMAT_VERSION, "records": records}
    members = {
        _MANIFEST: json.dumps(manifest, allow_nan=False).encode(),
        _ARRAYS: tensors.save(arrays),
    }
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            # ZipInfo's fixed date makes the same model the same bytes.
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED, compresslevel=1)


def save_model(model: AnyModel, path: StrPath) -> None:
    with atomic(path) as draft:
        write_model(model, draft)


def model_file(path: StrPath) -> Path:
    file = typed_path(path)
    return file / "model.rarebird" if file.is_dir() else file


def load_model(path: StrPath) -> AnyModel:
    """Read a model, given its file or the folder of the run that made it."""
    file = model_file(path)
    if not file.is_file():
        raise RarebirdError(f"There is no model at {file}. `rarebird fit` makes one.")
    try:
        with file.open("rb") as stream:
            if stream.read(2) != b"PK":
                raise _foreign(file)
            with zipfile.ZipFile(stream) as archive:
                manifest = _manifest(archive, file)
                arrays = tensors.load(archive.read(_ARRAYS))
        with np.errstate(all="ignore"):
            model = rebuild(manifest["records"], arrays)
        require(isinstance(model, AnyModel), "it holds no model")
    except RarebirdError:
        raise
    except PermissionError as error:
        raise RarebirdError(f"There is no permission to read {file}.") from error
    except UnknownForm as error:
        raise _newer(file, f"it has a part called {str(error)[:40]!r}") from error
    except _DAMAGE as error:
        raise RarebirdError(
            f"{file} is damaged ({str(error)[:100]}). Copy it again from its source, or fit again."
        ) from error
    return model  # type: ignore[return-value]


def _manifest(archive: zipfile.ZipFile, file: Path) -> dict[str, Any]:
    if _MANIFEST not in archive.namelist():
        raise _foreign(file)
    size = sum(member.file_size for member in archive.infolist())
    fits = size <= limits.BYTES and not limits.is_bomb(size, file.stat().st_size)
    require(fits, "it unpacks to far more than a model would")
    manifest = json.loads(archive.read(_MANIFEST))
    if not isinstance(manifest, dict) or manifest.get("format") != FORMAT:
        raise _foreign(file)
    if manifest["version"] > FORMAT_VERSION:
        raise _newer(
            file, f"format {manifest['version']}, where this one reads up to {FORMAT_VERSION}"
        )
    require(manifest["version"] >= 1, "unknown format version")
    return manifest


def _foreign(file: Path) -> RarebirdError:
    return RarebirdError(
        f"{file} is not a rarebird model. Give the model.rarebird that `fit` wrote."
    )


def _newer(file: Path, sign: str) -> RarebirdError:
    return RarebirdError(
        f"{file} was made by a newer rarebird ({sign}). Upgrade rarebird to open it."
    )
