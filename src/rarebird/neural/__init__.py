"""PyTorch parts. Importing this package, `device` or `weights` does not import PyTorch."""

from dataclasses import dataclass, field


@dataclass
class Losses:
    """The mean loss after each epoch."""

    training: list[float] = field(default_factory=list)
    validation: list[float] = field(default_factory=list)
