"""Texts through a pretrained encoder."""

from collections.abc import Mapping, Sequence
from copy import deepcopy
from itertools import islice
from threading import Lock
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import torch
from torch import Tensor

from rarebird.arrays import Floats, Ints
from rarebird.neural.device import chosen_device, fast_precision, threads
from rarebird.neural.weights import Encoder
from rarebird.parallel import current_jobs, run_all, tick

_BATCH = {"cpu": 1_024}  # tokens; about what a core's cache holds
_LARGE_BATCH = 32_768
_REMEMBERED = 100_000  # texts, or twice the most that were asked for at once
_LOCK = Lock()


def tokenize(encoder: Encoder, texts: Sequence[str], most: int) -> list[list[int]]:
    """Each text's first `most` tokens, or as many as the network takes."""
    room = getattr(encoder.network.config, "max_position_embeddings", most + 2) - 2
    ids: list[list[int]] = []
    for start in range(0, len(texts), 5_000):
        part = [text[: 20 * most] for text in texts[start : start + 5_000]]
        with _LOCK:  # Truncation is a setting of the tokenizer, which threads share.
            ids += encoder.tokenizer(part, truncation=True, max_length=min(most, room))["input_ids"]
    return [own or [0] for own in ids]


def pooled(network: Any, ids: Sequence[Sequence[int]], depths: int) -> Tensor:
    """The mean over each text's tokens, at `depths` evenly spaced layers that end with the last."""
    lengths = np.array([len(own) for own in ids])
    present = np.arange(lengths.max()) < lengths[:, None]
    padded = np.zeros(present.shape, np.int64)
    padded[present] = np.concatenate(ids)
    tokens, mask = (torch.from_numpy(cells).to(network.device) for cells in (padded, present))
    given = None if present.all() else mask.long()
    states = network(
        input_ids=tokens, attention_mask=given, output_hidden_states=True
    ).hidden_states
    share = (mask / mask.sum(dim=1, keepdim=True))[..., None]
    layers = (-(-n * (len(states) - 1) // depths) for n in range(1, depths + 1))
    return torch.cat([(states[layer].float() * share).sum(dim=1) for layer in layers], dim=1)


def own_network(encoder: Encoder, changes: Mapping[str, Floats] = {}) -> Any:
    """A copy of the network to train or to alter, with `changes` added to its weights."""
    network = deepcopy(encoder.network)
    for name, change in changes.items():
        network.get_parameter(name).add_(torch.tensor(change))
    return network


class Embedder:
    """Embeds each distinct text once, however many folds and recipes ask for it."""

    def __init__(self, network: Any, tokens: int, depths: int) -> None:
        self._device = chosen_device()
        self._network = network.to(self._device, fast_precision(self._device))
        self._tokens, self._depths, self._lock = tokens, depths, Lock()
        self._known: dict[str, Floats] = {}
        self._room = _REMEMBERED

    def __call__(self, encoder: Encoder, texts: Sequence[str]) -> Floats:
        with self._lock:
            self._room = max(self._room, 2 * len(texts))
            new = [text for text in dict.fromkeys(texts) if text not in self._known]
            alike: dict[tuple[int, ...], list[str]] = {}  # Long texts may begin the same.
            for text, own in zip(new, tokenize(encoder, new, self._tokens), strict=True):
                alike.setdefault(tuple(own), []).append(text)
            ids = list(alike)
            batches = _of_equal_length(ids, _BATCH.get(self._device.type, _LARGE_BATCH))
            jobs = current_jobs() if self._device.type == "cpu" else 1

            def embed(rows: Ints) -> None:
                with threads(1), torch.inference_mode():
                    found = pooled(self._network, [ids[i] for i in rows], self._depths)
                # Half precision holds more than a bfloat16 network gives, in half the memory.
                found = found.clamp(-6e4, 6e4).half().cpu()
                for i, vector in zip(rows, found.numpy(), strict=True):
                    self._known.update(dict.fromkeys(alike[ids[i]], vector))

            if batches:
                run_all(embed, batches, jobs, tick, "Reading the texts")
            vectors = np.array([self._known[text] for text in texts])
            for text in list(islice(self._known, max(len(self._known) - self._room, 0))):
                del self._known[text]
            return vectors


def _of_equal_length(ids: Sequence[Sequence[int]], tokens: int) -> list[Ints]:
    """Batches that need no padding, so that a text's vector does not depend on its company."""
    lengths = np.array([len(own) for own in ids], int)
    runs = ((np.flatnonzero(lengths == length), length) for length in np.unique(lengths)[::-1])
    return [
        part
        for rows, length in runs
        for part in np.array_split(rows, min(len(rows), 1 + len(rows) * length // tokens))
    ]


_EMBEDDERS: WeakKeyDictionary[Any, dict[object, Embedder]] = WeakKeyDictionary()


def embed(
    encoder: Encoder,
    texts: Sequence[str],
    tokens: int,
    depths: int,
    owner: object = None,
    changes: Mapping[str, Floats] = {},
) -> Floats:
    """A vector for each text. The network with `changes` is kept for as long as `owner` is."""
    with _LOCK:
        own, key = _EMBEDDERS.setdefault(owner or encoder, {}), (tokens, depths, chosen_device())
        if key not in own:
            own[key] = Embedder(own_network(encoder, changes), tokens, depths)
    return own[key](encoder, texts)
