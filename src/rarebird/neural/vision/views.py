"""Views of a batch of photos, made on its device with each photo's own random parameters."""

import math
from dataclasses import dataclass, replace
from functools import cache

import torch
from torch import Tensor, nn

from rarebird.neural.views import Draw

_TRIES = 6  # at a crop that lies within the photo


@dataclass(frozen=True)
class PhotoViews:
    """From bytes of (rows, side, side, bands) to (rows, bands, side, side) between 0 and 1.

    Examples
    --------
    >>> photos = torch.randint(256, (4, 32, 32, 3), dtype=torch.uint8)
    >>> PHOTO_VIEWS["simclr"](photos, torch.Generator()).shape
    torch.Size([4, 3, 32, 32])
    """

    #: The least and the greatest share of the area that a crop keeps, and its greatest aspect.
    area: tuple[float, float] = (1, 1)
    aspect: float = 1
    #: The longest move, by whole pixels, as a share of the side.
    shift: float = 0
    #: The greatest turn in radians, and the greatest shear.
    turn: float = 0
    shear: float = 0
    #: The chance of being turned and sheared at all.
    warp: float = 1
    #: Whether it may be upside down, as well as mirrored.
    upend: bool = False
    outside: str = "reflection"
    #: The greatest change in brightness, contrast, saturation and hue, and the chance of any.
    colour: tuple[float, float, float, float] = (0, 0, 0, 0)
    jitter: float = 0
    #: The chances of grey, of blur by 0.1 to 2 pixels, of solarising, and of losing each band.
    grey: float = 0
    blur: float = 0
    solarise: float = 0
    lose_band: float = 0
    #: The deviation of the noise on each value, and of the gain of each band.
    noise: float = 0
    #: The side of a square that is greyed out, as a share of the photo's.
    cutout: float = 0

    def __call__(self, photos: Tensor, generator: torch.Generator) -> Tensor:
        draw = Draw(len(photos), generator)
        with torch.autocast(photos.device.type, enabled=False):
            x = self._moved(photos.permute(0, 3, 1, 2) / 255, draw)
            if x.shape[1] == 3 and (self.jitter or self.grey):
                x = self._recoloured(x.flatten(2), draw).view(x.shape)
            if self.solarise:
                above = torch.where(draw.chance(self.solarise), draw.between(0.3, 1), 2)
                x = torch.where(x > above[:, None, None, None], 1 - x, x)
            if self.blur:
                x = _blurred(x, torch.where(draw.chance(self.blur), draw.between(0.1, 2), 0.01))
            if self.noise:
                gain = 1 + self.noise * draw.normal(x.shape[1], 1, 1)
                x = x * gain + self.noise * draw.normal(*x.shape[1:])
            if self.lose_band:
                x = x.masked_fill(draw.chance(self.lose_band, x.shape[1], 1, 1), 0.5)
            if self.cutout:
                places = torch.linspace(0, 1, x.shape[2], device=x.device)
                near = (places - draw.between(0, 1, 2, 1)).abs() < self.cutout / 2
                x = x.masked_fill(near[:, :1, :, None] & near[:, 1:, None, :], 0.5)
        return x.contiguous(memory_format=torch.channels_last)

    def _moved(self, x: Tensor, draw: Draw) -> Tensor:
        side, reach = x.shape[2], math.log(self.aspect) / 2
        stretch = draw.between(-reach, reach, _TRIES).exp()
        tried = torch.stack([stretch, 1 / stretch], 2) * draw.between(*self.area, _TRIES, 1).sqrt()
        first = (tried.amax(2) <= 1).byte().argmax(1)
        size = tried.take_along_dim(first[:, None, None], 1)[:, 0].clamp(max=1)  # across, down
        centre = (1 - size) * draw.between(-1, 1, 2)
        if most := round(self.shift * side):
            centre = centre + draw.between(-most - 0.5, most + 0.5, 2).round() * 2 / side
        flip = 1 - 2 * draw.chance(0.5, 2)
        if not self.upend:
            flip[:, 1].fill_(1)
        matrix = torch.diag_embed(size * flip)
        if self.turn or self.shear:
            amount = draw.between(-1, 1, 2) * draw.chance(self.warp, 1)
            angle, lean = self.turn * amount[:, 0], self.shear * amount[:, 1]
            cos, sin = angle.cos(), angle.sin()
            matrix = torch.stack([cos, lean - sin, sin, cos], 1).view(-1, 2, 2) @ matrix
        places = (torch.arange(side, device=x.device) * 2 + 1) / side - 1
        grid = places[None, :, None] * matrix[:, None, None, :, 0] + (
            places[:, None, None] * matrix[:, None, None, :, 1] + centre[:, None, None]
        )
        return nn.functional.grid_sample(x, grid, padding_mode=self.outside, align_corners=False)

    def _recoloured(self, x: Tensor, draw: Draw) -> Tensor:
        """Each change is a 3 × 3 matrix, so a round makes whichever is next for each photo."""
        same, luma, even, spin = _colour_matrices(x.device)
        amount = draw.between(-1, 1, 4, 1, 1) * draw.chance(self.jitter, 1, 1, 1)
        bright, contrast, vivid, hue = (amount[:, n] * most for n, most in enumerate(self.colour))
        cos, sin = (2 * math.pi * hue).cos(), (2 * math.pi * hue).sin()
        changes = [
            (1 + bright) * same,
            (1 + contrast) * same,
            (1 + vivid) * same - vivid * luma,
            cos * same + (1 - cos) * even + sin * spin,  # a turn about the grey axis
        ]
        order = draw.between(0, 1, 4, 1, 1).argsort(1)
        matrices = torch.stack(changes, 1).take_along_dim(order, 1)
        of_mean = (order == 1) * -contrast[:, None] * luma
        for n in range(4 if self.jitter else 0):
            x = torch.baddbmm(of_mean[:, n] @ x.mean(2, keepdim=True), matrices[:, n], x).clamp_(
                0, 1
            )
        return torch.where(draw.chance(self.grey, 1, 1), luma, same) @ x if self.grey else x


@cache
def _colour_matrices(device: torch.device) -> tuple[Tensor, ...]:
    luma = torch.tensor([0.299, 0.587, 0.114]).repeat(3, 1)
    spin = torch.tensor([[0, -1, 1], [1, 0, -1], [-1, 1, 0]]) / math.sqrt(3)
    return torch.stack([torch.eye(3), luma, torch.ones(3, 3) / 3, spin]).to(device).unbind()


def _blurred(x: Tensor, deviations: Tensor) -> Tensor:
    places = torch.arange(x.shape[2], device=x.device)
    scores = (places - places[:, None]) ** 2 / (-2 * deviations[:, None, None] ** 2)
    # Far weights are cut, since a processor is very slow with numbers that are nearly 0.
    weights = scores.masked_fill_(scores < -8, -torch.inf).softmax(2)
    return weights[:, None] @ (x.flatten(1, 2) @ weights.mT).view(x.shape)


_USUAL = PhotoViews(area=(0.2, 1), aspect=4 / 3, colour=(0.4, 0.4, 0.4, 0.1), jitter=0.8, grey=0.2)
_SHIFTED = PhotoViews(shift=0.125, outside="zeros")
_HEAVY = replace(_SHIFTED, turn=0.4, shear=0.25, warp=0.4, colour=(0.7, 0.8, 0.9, 0.03), jitter=0.7)
PHOTO_VIEWS = {
    "usual": _USUAL,
    "moco": replace(_USUAL, blur=0.5),
    "simclr": replace(_USUAL, area=(0.08, 1), colour=(0.8, 0.8, 0.8, 0.2), blur=0.5),
    "weak": PhotoViews(area=(0.2, 1), aspect=4 / 3),
    "crop-flip": _SHIFTED,
    "gentle": PhotoViews(area=(0.56, 1), turn=0.2, colour=(0.15, 0.15, 0, 0), jitter=1),
    "heavy": replace(_HEAVY, solarise=0.2, cutout=0.5),
    "x-ray": PhotoViews(turn=math.radians(10), outside="zeros"),
    "spectral": PhotoViews(area=(0.4, 1), upend=True, noise=0.03, lose_band=0.1),
    "region": PhotoViews(area=(0.5, 1)),
    "patch": PhotoViews(area=(0.2, 0.5), upend=True),
}


def photo_views(name: str, *, banded: bool) -> PhotoViews:
    """Where the bands are not colours, changes of colour give way to noise in the bands."""
    own, spectral = PHOTO_VIEWS[name], PHOTO_VIEWS["spectral"]
    if not (banded and own.jitter):
        return own
    plain = replace(own, jitter=0, grey=0, solarise=0, blur=0)
    return replace(plain, noise=spectral.noise, lose_band=spectral.lose_band)
