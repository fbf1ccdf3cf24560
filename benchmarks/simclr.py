"""Images a second through SimCLR, beside lightly's recipe: ResNet-18, 32 pixels, batch 512.

Both train the same network on cifar10-lt in bfloat16, with the photos decoded beforehand. It also
measures how much each one's views change a photo. It needs `pip install lightly`.
"""

import argparse
import os
import time

import numpy as np
import torch
from common import cifar
from lightly.loss import NTXentLoss
from lightly.models.modules import SimCLRProjectionHead
from lightly.transforms import SimCLRTransform
from PIL import Image

from rarebird.neural.device import chosen_device, reduced_precision
from rarebird.neural.vision.network import Vision
from rarebird.neural.vision.views import PHOTO_VIEWS
from rarebird.parallel import run_all
from rarebird.photos import photos_in, pixels
from rarebird.pretraining import SimClr

BATCH = 512


def ours(X, model, epochs, compiled):
    """Over whole epochs after the first two, whose ends wait for the device."""
    starts, steps = {}, len(X) // BATCH

    def note(stage, done, total):
        if stage.startswith("Pretraining") and not done % steps:
            starts[done // steps] = time.perf_counter()

    method = SimClr(
        model=model, side=32, batch=BATCH, epochs=epochs + 3, compile=compiled, optimiser="sgd"
    )
    run_all(lambda _: method.learn(X), [0], None, note)
    return epochs * len(X) / (starts[epochs + 2] - starts[2]), starts[2] - starts[0]


class Views(torch.utils.data.Dataset):
    def __init__(self, images, length, **settings):
        self.images, self.length = [Image.fromarray(own) for own in images], length
        self.transform = SimCLRTransform(input_size=32, **settings)

    def __len__(self):
        return self.length

    def __getitem__(self, n):
        return self.transform(self.images[n % len(self.images)])


def lightly(images, model, steps, workers):
    device, warm = chosen_device(), 2 * workers + 2
    torch.backends.cudnn.benchmark = True
    body = Vision(model, 32, None)
    network = torch.nn.Sequential(
        body.body, SimCLRProjectionHead(body.width, max(body.width, 128), 128)
    )
    network.to(device, memory_format=torch.channels_last).train()
    optimiser, criterion = torch.optim.SGD(network.parameters(), 0.06, 0.9), NTXentLoss()
    views = Views(images, (warm + steps) * BATCH)
    loader = torch.utils.data.DataLoader(
        views, BATCH, num_workers=workers, pin_memory=device.type == "cuda"
    )
    for n, pair in enumerate(loader):
        x = torch.cat([own.to(device, non_blocking=True) for own in pair])
        with reduced_precision(device):
            loss = criterion(*network(x.contiguous(memory_format=torch.channels_last)).chunk(2))
        loss.backward()
        optimiser.step()
        optimiser.zero_grad()
        if n == warm - 1:
            loss.item()
            start = time.perf_counter()
    loss.item()
    return steps * BATCH / (time.perf_counter() - start)


def strength(images):
    theirs = Views(images, len(images), normalize=None)
    photos, generator = torch.tensor(images), torch.Generator().manual_seed(0)
    pairs = {
        "lightly": [
            torch.stack(own) for own in zip(*(theirs[n] for n in range(len(images))), strict=True)
        ],
        "rarebird": [PHOTO_VIEWS["simclr"](photos, generator) for _ in range(2)],
    }
    for name, (a, b) in pairs.items():
        apart, changed = (a - b).abs().mean(), (a - photos.permute(0, 3, 1, 2) / 255).abs().mean()
        hue = (a.mean((2, 3)).diff() - b.mean((2, 3)).diff()).abs().mean()
        print(
            f"{name}: views differ by {apart:.3f}, in colour by {hue:.3f}, and from the photo by "
            f"{changed:.3f}; detail left {a.diff().abs().mean():.4f}"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="resnet18-3x3")
    parser.add_argument("--batches", type=int, default=24, help="in an epoch")
    parser.add_argument("--epochs", type=int, default=10)
    given = parser.parse_args()
    X = cifar()[0][0].sample(given.batches * BATCH, random_state=0)
    images, device = np.array([pixels(own, 32) for own in photos_in(X.photo)]), chosen_device()
    print(torch.cuda.get_device_name() if device.type == "cuda" else device, torch.__version__)
    strength(images[:4_096])
    choices = {os.cpu_count() - 1} if device.type == "cuda" else {0, 1, os.cpu_count()}
    peer = max(lightly(images, given.model, given.epochs * given.batches, n) for n in choices)
    print(f"lightly: {peer:,.0f} images a second", flush=True)
    for compiled in [False, True][: 1 + (device.type == "cuda")]:
        speed, start = ours(X, given.model, given.epochs, compiled)
        print(
            f"rarebird, compile={compiled}: {speed:,.0f}, or {speed / peer:.2f} times lightly; "
            f"{start:.0f} s for the first two epochs",
            flush=True,
        )
