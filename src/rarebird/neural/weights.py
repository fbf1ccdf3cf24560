"""Finding a pretrained text encoder, and knowing it again."""

import hashlib
import json
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from threading import Lock
from typing import Any

from rarebird.errors import RarebirdError, listing
from rarebird.extras import require_extra

DEFAULT_ENCODER = "intfloat/e5-small-v2"
FOLDER_VARIABLE = "RAREBIRD_WEIGHTS"
_PROBE = "The CAFÉ was great, naïve: 12 cups!"  # Saved models hold a digest of its tokens.
_HUB_NAME = r"\w[\w.-]*(/[\w.-]+)?"
_HELD = 3  # encoders kept in memory


@dataclass(frozen=True, eq=False)
class Encoder:
    """A name on the Hugging Face hub or a folder's full path, and what it held."""

    name: str
    revision: str | None
    #: SHA-256 of the weights, as single-precision numbers, the vocabulary and how it is used.
    digest: str
    tokenizer: Any
    network: Any


_LOCK = Lock()
_LOADED: dict[tuple[str, object], Encoder] = {}


def find_encoder(name: str, revision: str | None = None, digest: str | None = None) -> Encoder:
    """From a folder, the Hugging Face cache or the hub. With `digest`, only those very weights."""
    for module in ("torch", "transformers"):
        require_extra(module, f"The text encoder {name!r}")
    own = os.path.expanduser(name)  # noqa: PTH111
    name = str(Path(own).resolve()) if os.path.isdir(own) else name  # noqa: PTH112
    short = name.replace("\\", "/").rpartition("/")[2]
    folders = [Path(name)]
    if FOLDER_VARIABLE in os.environ:
        folders.insert(0, Path(os.environ[FOLDER_VARIABLE]) / short)
    folder = next(filter(os.path.isdir, folders), None)
    state = (
        (folder, *(f.stat().st_mtime_ns for f in sorted(folder.iterdir()) if f.exists()))
        if folder
        else revision
    )
    with _LOCK:
        found = next((own for own in _LOADED.values() if own.digest == digest), None)
        found = found or _LOADED.get((name, state))
        if found is None:
            try:
                found = _LOADED[name, state] = _load(name, folder, revision)
            except Exception as error:
                raise _unavailable(name, short, revision, str(error)) from error
            for old in list(_LOADED)[:-_HELD]:
                del _LOADED[old]
    if digest not in (None, found.digest):
        why = f"{folder or 'the hub'} has other weights than those that the model was trained with"
        raise _unavailable(name, short, revision, why)
    return found


def _unavailable(name: str, short: str, revision: str | None, why: str) -> RarebirdError:
    fetch = (
        f"`hf download {name}{f' --revision {revision}' if revision else ''} --local-dir {short}`"
    )
    source = (
        "Put a copy of that folder"
        if not re.fullmatch(_HUB_NAME, name)
        else f"Get it online with {fetch}, put it"
    )
    return RarebirdError(
        f"Cannot load the text encoder {name!r} ({why.strip().partition(chr(10))[0][:200]}). "
        f"{source} at FOLDER/{short}, and set the environment variable {FOLDER_VARIABLE} to FOLDER."
    )


@contextmanager
def _quiet() -> Iterator[None]:
    from transformers.utils import logging

    level, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(level)
        if bars:
            logging.enable_progress_bar()


def _load(name: str, folder: Path | None, revision: str | None) -> Encoder:
    if folder is None and not re.fullmatch(_HUB_NAME, name):
        raise ValueError("there is no such folder")
    import torch
    from huggingface_hub import try_to_load_from_cache
    from transformers import AutoModel, AutoTokenizer

    def read(*, offline: bool) -> tuple[Any, Any, Any]:
        source = {"revision": revision, "local_files_only": offline, "trust_remote_code": False}
        network, about = AutoModel.from_pretrained(
            folder or name, dtype=torch.float32, output_loading_info=True, **source
        )
        return AutoTokenizer.from_pretrained(folder or name, **source), network, about

    with _quiet():
        try:
            tokenizer, network, about = read(offline=True)
        except OSError:
            tokenizer, network, about = read(offline=False)
    # The pooler is never used. Any other gap would be filled with random numbers.
    if gaps := sorted(key for key in about["missing_keys"] if "pooler" not in key):
        raise ValueError(f"its weights lack {listing(gaps, 2)}")
    vocabulary = tokenizer.get_vocab()
    if len(vocabulary) <= len(tokenizer.all_special_tokens):
        raise ValueError("it has no vocabulary")
    if folder is None:  # The cache keeps each commit's files in a folder of its name.
        revision = Path(
            str(try_to_load_from_cache(name, "config.json", revision=revision))
        ).parent.name
    network = network.get_encoder() if network.config.is_encoder_decoder else network
    behaviour = tokenizer(_PROBE)["input_ids"], getattr(network.config, "num_attention_heads", 0)
    digest = hashlib.sha256(json.dumps([sorted(vocabulary.items()), behaviour]).encode())
    own = (
        p.detach().contiguous().numpy()
        for key, p in network.named_parameters()
        if "pooler" not in key
    )
    # Sorted by content, so that a library's renaming or reordering changes nothing.
    digest.update(b"".join(sorted(hashlib.sha256(values).digest() for values in own)))
    return Encoder(
        name, revision, digest.hexdigest(), tokenizer, network.eval().requires_grad_(False)
    )
