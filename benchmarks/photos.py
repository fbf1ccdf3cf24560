"""The whole `fit` command on folders of photos, beside a fine-tuned ResNet-18."""

import argparse
import os
import tempfile
import time
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
from common import command, data_folder
from sklearn.metrics import balanced_accuracy_score, recall_score
from sklearn.model_selection import GroupShuffleSplit, train_test_split


def unpack(name, folder, by_lesion):
    """Into folder/fit and folder/new, by the set's own split if it has one."""
    with zipfile.ZipFile(data_folder() / "images" / f"{name}.zip") as archive:
        files = sorted(file for file in archive.namelist() if file.endswith(".jpg"))
        labels = [file.split("/")[-2] for file in files]
        new = [file for file in files if "/test/" in file]
        if by_lesion:
            about = pd.read_csv(archive.open(f"{name}/metadata.csv")).set_index("image_id")
            lesions = about.lesion_id[[Path(file).stem for file in files]]
            splits = GroupShuffleSplit(test_size=0.3, random_state=0).split(files, labels, lesions)
            new = np.array(files)[next(splits)[1]].tolist()
        new = set(new or train_test_split(files, test_size=0.3, stratify=labels, random_state=0)[1])
        for file, label in zip(files, labels, strict=True):
            path = folder / ("new" if file in new else "fit") / label / Path(file).name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(archive.read(file))


def resnet(folder):
    """The usual script: 160 pixels, 8 epochs of AdamW in one cycle, flips and class weights."""
    import timm
    import torch
    from torchvision import datasets, transforms

    start = time.perf_counter()
    steps = [
        transforms.Resize((160, 160)),
        transforms.ToTensor(),
        transforms.Normalize(0.45, 0.225),
    ]
    train = datasets.ImageFolder(
        folder / "fit", transforms.Compose([transforms.RandomHorizontalFlip(), *steps])
    )
    loader = torch.utils.data.DataLoader(train, 32, shuffle=True)
    sizes = torch.tensor(train.targets).bincount()
    network = timm.create_model("resnet18.a1_in1k", pretrained=True, num_classes=len(sizes))
    optimiser = torch.optim.AdamW(network.parameters())
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 1e-3, total_steps=8 * len(loader))
    for _ in range(8):
        for x, y in loader:
            torch.nn.functional.cross_entropy(network(x), y, weight=1 / sizes).backward()
            optimiser.step()
            schedule.step()
            optimiser.zero_grad()
    seconds = time.perf_counter() - start
    new = datasets.ImageFolder(folder / "new", transforms.Compose(steps))
    with torch.no_grad():
        said = [network.eval()(x).argmax(1) for x, _ in torch.utils.data.DataLoader(new, 64)]
    return f"{balanced_accuracy_score(new.targets, torch.cat(said)):.3f}, {seconds:.0f} s"


def own(folder, effort):
    os.environ["RAREBIRD_CACHE"] = str(folder / f"cache-{effort}")
    fit = "fit", folder / "fit", "--effort", effort, "-o", folder
    costs = [command(*fit) for _ in range(1 + (effort == "standard"))]
    command("predict", folder, folder / "new", "-o", folder / "out.csv")
    table = pd.read_csv(folder / "out.csv")
    recalls = recall_score(table.file.str.split("/").str[0], table.prediction, average=None)
    scores = f"{recalls.mean():.3f} {recalls.round(3)}, {table.unfamiliar.mean():.1%} unfamiliar"
    return f"{scores}; {'; again '.join(costs)}"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "sets", nargs="*", default=["psoriasis", "trashnet", "ham10000-mel-nv", "cifar10-lt"]
    )
    parser.add_argument("--runs", nargs="+", default=["standard"], help="efforts, or resnet")
    parser.add_argument("--by-lesion", action="store_true", help="for ham10000-mel-nv")
    args = parser.parse_args()
    for name in args.sets:
        with tempfile.TemporaryDirectory() as scratch:
            unpack(name, Path(scratch), args.by_lesion)
            for run in args.runs:
                print(
                    name,
                    run,
                    resnet(Path(scratch)) if run == "resnet" else own(Path(scratch), run),
                    flush=True,
                )
