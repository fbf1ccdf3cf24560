"""Training a pretrained text encoder further, under a linear head."""

from collections.abc import Sequence

import numpy as np
from torch import nn

from rarebird.arrays import Floats, Ints
from rarebird.neural.classifier import Head, Lesson
from rarebird.neural.device import chosen_device, threads
from rarebird.neural.text import own_network, pooled, tokenize
from rarebird.neural.weights import Encoder
from rarebird.parallel import current_jobs


def fine_tune(
    encoder: Encoder,
    texts: Sequence[str],
    lesson: Lesson,
    *,
    tokens: int,
    epochs: int,
    rate: float,
    batch: int,
    frozen: float,
) -> tuple[dict[str, Floats], Head]:
    """The change in each trained weight, and the head."""
    device, ids = chosen_device(), tokenize(encoder, texts, tokens)
    lengths, network = np.array([len(own) for own in ids]), own_network(encoder).to(device)
    if device.type == "cpu":  # where the fused attention's backward pass is far slower
        network.set_attn_implementation("eager")
    layers = max((m for m in network.modules() if isinstance(m, nn.ModuleList)), key=len)
    layers[min(int(frozen * len(layers)), len(layers) - 1) :].requires_grad_(True)

    def cut(rows: Ints) -> list[Ints]:
        # Texts of much the same length go together, so that little is spent on padding.
        order = np.argsort(np.log(lengths[rows]) + 0.05 * lesson.rng.standard_normal(len(rows)))
        parts = np.array_split(rows[order], -(-len(rows) // batch))
        return [parts[n] for n in lesson.rng.permutation(len(parts))]

    with threads(max(1, current_jobs() // 2)):
        head = lesson.teach(
            # The network stays out of training mode: dropout draws from a generator that threads
            # share.
            nn.ParameterList(network.parameters()),
            network.config.hidden_size,
            lambda rows: pooled(network, [ids[i] for i in rows], 1),
            cut,
            rate=rate,
            epochs=epochs,
            stage="Fine-tuning",
        )
    changes = {
        name: (values.detach().cpu() - encoder.network.get_parameter(name)).half().numpy()
        for name, values in network.named_parameters()
        if values.requires_grad
    }
    return changes, head
