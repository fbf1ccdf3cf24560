"""The small networks for rows and sequences, whose weights become forms that need no PyTorch."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from rarebird.arrays import Floats, Ints


def packed(steps: Floats, lengths: Ints) -> Floats:
    """The periods' inputs, with a further one that is 1 in a row's last period."""
    last = np.arange(steps.shape[1]) == lengths[:, None] - 1
    return np.concatenate([steps, last[..., None]], axis=2, dtype=np.float32)


class LastState(nn.Module):
    """A "gru" or "lstm" layer's state after a row's own periods, from `packed` inputs."""

    def __init__(self, cell: str, inputs: int, width: int) -> None:
        super().__init__()
        self.width = width
        self.layer = {"gru": nn.GRU, "lstm": nn.LSTM}[cell](inputs, width, batch_first=True)

    def forward(self, x: Tensor) -> Tensor:
        return (self.layer(x[..., :-1])[0] * x[..., -1:]).sum(1)

    def arrays(self) -> list[Floats]:
        """The matrices, for `x @ w`, and the biases."""
        return [np.array(own.detach().cpu().numpy().T, np.float64) for own in self.parameters()]

    def set_arrays(self, arrays: Sequence[Floats]) -> None:
        for own, values in zip(self.parameters(), arrays, strict=True):
            own.data.copy_(torch.tensor(values.T))


def dense(*widths: int, last: bool = False) -> nn.Sequential:
    """Linear layers with batch norm and ReLU between them, and with `last` after them too."""
    layers: list[nn.Module] = []
    for inputs, outputs in zip(widths, widths[1:], strict=False):  # noqa: RUF007
        layers += [nn.Linear(inputs, outputs), nn.BatchNorm1d(outputs), nn.ReLU()]
    return nn.Sequential(*(layers if last else layers[:-2]))


def flattened(network: nn.Sequential) -> list[tuple[Floats, Floats, str]]:
    """Each layer's weights, bias and link, with any batch norm folded in."""

    def array(values: Tensor | None) -> Floats:
        assert values is not None
        return values.detach().cpu().numpy().astype(np.float64)

    layers: list[tuple[Floats, Floats, str]] = []
    for part in network:
        if isinstance(part, nn.Linear):
            layers.append((array(part.weight).T, array(part.bias), "identity"))
            continue
        weights, bias, link = layers.pop()
        if isinstance(part, nn.BatchNorm1d):
            scale = array(part.weight) / np.sqrt(array(part.running_var) + part.eps)
            weights = weights * scale
            bias = (bias - array(part.running_mean)) * scale + array(part.bias)
        else:
            link = type(part).__name__.lower()
        layers.append((weights, bias, link))
    return layers
