"""The networks that neither timm nor torchvision has. Each ends with its classifying layer."""

import torch
from torch import Tensor, nn


def _conv(inputs: int, outputs: int, size: int, stride: int = 1, padding: int = 0) -> nn.Module:
    return nn.Sequential(nn.Conv2d(inputs, outputs, size, stride, padding), nn.ReLU())


def _dense(inputs: int, outputs: int) -> nn.Module:
    return nn.Sequential(nn.Linear(inputs, outputs), nn.ReLU(), nn.Dropout())


class _Grey(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        return x.mean(dim=1, keepdim=True)


def lenet5(classes: int = 10) -> nn.Sequential:
    """LeCun et al. (1998), fully connected, for 32 × 32 in grey."""
    return nn.Sequential(
        _Grey(),
        *(nn.Conv2d(1, 6, 5), nn.Tanh(), nn.AvgPool2d(2)),
        *(nn.Conv2d(6, 16, 5), nn.Tanh(), nn.AvgPool2d(2)),
        *(nn.Flatten(), nn.Linear(400, 120), nn.Tanh(), nn.Linear(120, 84), nn.Tanh()),
        nn.Linear(84, classes),
    )


def zfnet(classes: int = 1000) -> nn.Sequential:
    """Zeiler and Fergus (2014), for 224 × 224, without their contrast normalisation."""
    return nn.Sequential(
        *(
            _conv(3, 96, 7, 2, 1),
            nn.MaxPool2d(3, 2, 1),
            _conv(96, 256, 5, 2),
            nn.MaxPool2d(3, 2, 1),
        ),
        *(
            _conv(256, 384, 3, 1, 1),
            _conv(384, 384, 3, 1, 1),
            _conv(384, 256, 3, 1, 1),
            nn.MaxPool2d(3, 2),
        ),
        *(nn.Flatten(), _dense(256 * 6 * 6, 4096), _dense(4096, 4096)),
        nn.Linear(4096, classes),
    )


def overfeat(classes: int = 1000) -> nn.Sequential:
    """The fast model of Sermanet et al. (2014). A photo larger than 231 × 231 gives a map."""
    return nn.Sequential(
        *(_conv(3, 96, 11, 4), nn.MaxPool2d(2), _conv(96, 256, 5), nn.MaxPool2d(2)),
        *(
            _conv(256, 512, 3, 1, 1),
            _conv(512, 1024, 3, 1, 1),
            _conv(1024, 1024, 3, 1, 1),
            nn.MaxPool2d(2),
        ),
        *(_conv(1024, 3072, 6), nn.Dropout(), _conv(3072, 4096, 1), nn.Dropout()),
        nn.Conv2d(4096, classes, 1),
    )


def psoriasis_cnn(classes: int = 2) -> nn.Sequential:
    """After Roslan et al. (2020), for 160 × 160. The paper gives no widths, so these are ours."""
    return nn.Sequential(
        *(_conv(3, 32, 3), nn.MaxPool2d(2), _conv(32, 64, 3), nn.MaxPool2d(2)),
        *(nn.Flatten(), nn.Linear(64 * 38 * 38, 128), nn.ReLU()),
        nn.Linear(128, classes),
    )


def _normed(inputs: int, outputs: int, size: int, stride: int = 1) -> nn.Module:
    convolution = nn.Conv2d(inputs, outputs, size, stride, size // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU())


class _Inception(nn.Module):
    """With `one` at 0, it halves the map and passes its pooled input on."""

    def __init__(
        self, inputs: int, one: int, narrow: int, three: int, thin: int, twice: int, pooled: int
    ) -> None:
        super().__init__()
        stride, pool = 1 if one else 2, nn.AvgPool2d if one else nn.MaxPool2d
        self.branches = nn.ModuleList(
            [
                *([_normed(inputs, one, 1)] if one else []),
                nn.Sequential(_normed(inputs, narrow, 1), _normed(narrow, three, 3, stride)),
                nn.Sequential(
                    _normed(inputs, thin, 1),
                    _normed(thin, twice, 3),
                    _normed(twice, twice, 3, stride),
                ),
                nn.Sequential(
                    pool(3, stride, 1), _normed(inputs, pooled, 1) if one else nn.Identity()
                ),
            ]
        )

    def forward(self, x: Tensor) -> Tensor:
        return torch.cat([branch(x) for branch in self.branches], dim=1)


_BLOCKS = [
    (192, 64, 64, 64, 64, 96, 32),
    (256, 64, 64, 96, 64, 96, 64),
    (320, 0, 128, 160, 64, 96, 0),
    (576, 224, 64, 96, 96, 128, 128),
    (576, 192, 96, 128, 96, 128, 128),
    (576, 160, 128, 160, 128, 160, 96),
    (576, 96, 128, 192, 160, 192, 96),
    (576, 0, 128, 192, 192, 256, 0),
    (1024, 352, 192, 320, 160, 224, 128),
    (1024, 352, 192, 320, 192, 224, 128),
]


def inception_v2(classes: int = 1000) -> nn.Sequential:
    """After Ioffe and Szegedy (2015): GoogLeNet with batch norm, and two 3 × 3 for each 5 × 5."""
    return nn.Sequential(
        *(
            _normed(3, 64, 7, 2),
            nn.MaxPool2d(3, 2, 1),
            _normed(64, 64, 1),
            _normed(64, 192, 3),
            nn.MaxPool2d(3, 2, 1),
        ),
        *(_Inception(*widths) for widths in _BLOCKS),
        *(nn.AdaptiveAvgPool2d(1), nn.Flatten()),
        nn.Linear(1024, classes),
    )


def _residual(bands: int, widths: tuple[int, ...], depth: int, classes: int) -> nn.Sequential:
    """He et al. (2016) for small images: a 3 × 3 stem, and no pooling after it."""
    layers = [
        nn.Conv2d(bands, widths[0], 3, 1, 1, bias=False),
        nn.BatchNorm2d(widths[0]),
        nn.ReLU(),
    ]
    each = [width for width in widths for _ in range(depth)]
    layers += [_Block(*pair) for pair in zip([widths[0], *each], each, strict=False)]
    return nn.Sequential(*layers, _Mean(), nn.Linear(widths[-1], classes))


class _Mean(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        return x.mean(dim=(2, 3))


class _Block(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()

        def normed(inputs: int, size: int, stride: int) -> list[nn.Module]:
            convolution = nn.Conv2d(inputs, outputs, size, stride, size // 2, bias=False)
            return [convolution, nn.BatchNorm2d(outputs)]

        stride = outputs // inputs
        self.main = nn.Sequential(*normed(inputs, 3, stride), nn.ReLU(True), *normed(outputs, 3, 1))
        self.skip = nn.Sequential(*(normed(inputs, 1, stride) if stride > 1 else []))

    def forward(self, x: Tensor) -> Tensor:
        return (self.main(x) + self.skip(x)).relu_()


def resnet8(classes: int = 10, bands: int = 3) -> nn.Sequential:
    return _residual(bands, (16, 32, 64), 1, classes)


def resnet18_3x3(classes: int = 10, bands: int = 3) -> nn.Sequential:
    return _residual(bands, (64, 128, 256, 512), 2, classes)
