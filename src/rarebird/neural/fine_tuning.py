"""Training a pretrained text encoder further, under a linear head."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from rarebird.arrays import Floats, Ints
from rarebird.neural.device import chosen_device, threads
from rarebird.neural.loop import train
from rarebird.neural.text import own_network, pooled, tokenize
from rarebird.neural.weights import Encoder
from rarebird.parallel import current_jobs

_HEAD_RATE = 2e-3


def fine_tune(
    encoder: Encoder,
    texts: Sequence[str],
    y: Ints,
    weights: Floats,
    rng: np.random.Generator,
    *,
    classes: int,
    tokens: int,
    epochs: int,
    rate: float,
    batch: int,
    frozen: float,
) -> tuple[dict[str, Floats], Floats, Floats]:
    """The change in each trained weight, and the head's weights and bias."""
    device, ids = chosen_device(), tokenize(encoder, texts, tokens)
    lengths, network = np.array([len(own) for own in ids]), own_network(encoder).to(device)
    if device.type == "cpu":  # where the fused attention's backward pass is far slower
        network.set_attn_implementation("eager")
    layers = max((m for m in network.modules() if isinstance(m, nn.ModuleList)), key=len)
    layers[min(int(frozen * len(layers)), len(layers) - 1) :].requires_grad_(True)
    head = nn.utils.skip_init(nn.Linear, network.config.hidden_size, classes, device=device)
    for values in head.parameters():
        nn.init.zeros_(values)
    labels, mass = (
        torch.tensor(y, device=device),
        torch.tensor(weights, dtype=torch.float32).to(device),
    )

    def batches() -> list[Ints]:
        # Texts of much the same length go together, so that little is spent on padding.
        order = np.argsort(np.log(lengths) + 0.05 * rng.standard_normal(len(ids)))
        parts = np.array_split(order, -(-len(ids) // batch))
        return [parts[n] for n in rng.permutation(len(parts))]

    def loss_of(rows: Ints) -> Tensor:
        scores = head(pooled(network, [ids[i] for i in rows], 1)).float()
        return (
            nn.functional.cross_entropy(scores, labels[rows], reduction="none") * mass[rows]
        ).mean()

    # The network stays out of training mode: dropout draws from a generator that threads share.
    with threads(max(1, current_jobs() // 2)):
        rates = [(network, rate), (head, _HEAD_RATE)]
        train(head, rates, batches, loss_of, epochs, stage="Fine-tuning")
    changes = {
        name: (values.detach().cpu() - encoder.network.get_parameter(name)).half().numpy()
        for name, values in network.named_parameters()
        if values.requires_grad
    }
    return changes, head.weight.detach().cpu().numpy().T, head.bias.detach().cpu().numpy()
