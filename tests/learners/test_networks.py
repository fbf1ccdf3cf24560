import numpy as np
import pytest
import torch

from rarebird import RarebirdError
from rarebird.catalog import make_method
from rarebird.neural.vision import classic
from rarebird.neural.vision.attacks import attack
from rarebird.neural.vision.network import Vision, usual_side
from rarebird.neural.vision.sources import full_name
from rarebird.neural.vision.views import PHOTO_VIEWS


@pytest.mark.parametrize(
    ("name", "parameters", "width"),
    [
        ("lenet5", 60_856 + 85_000, 84),
        ("alexnet", 61_100_840, 4096),
        ("zfnet", 62_357_608, 4096),
        ("overfeat", 145_920_872, 4096),
        ("googlenet", 6_624_904, 1024),
        ("vgg16", 138_357_544, 4096),
        ("vgg19", 143_667_240, 4096),
        ("resnet18", 11_689_512, 512),
        ("resnet50", 25_557_032, 2048),
        ("inception-v3", 23_834_568, 2048),
        ("inception-v4", 42_679_816, 1536),
        ("densenet121", 7_978_856, 1024),
        ("swin-t", 28_288_354, 768),
    ],
)
def test_each_network_has_its_published_size_at_1000_classes(name, parameters, width):
    with torch.device("meta"):
        network = Vision(full_name(name), usual_side(full_name(name)), None)
    assert network.width == width
    assert sum(own.numel() for own in network.parameters()) + 1000 * (width + 1) == parameters


def test_inception_v2_ends_in_the_papers_1024_features():
    with torch.device("meta"):
        assert Vision(full_name("inception-v2"), 224, None).width == 1024


def test_overfeat_gives_a_map_for_a_larger_photo():
    with torch.device("meta"):
        assert classic.overfeat()(torch.zeros(1, 3, 295, 295)).shape == (1, 1000, 3, 3)


def test_no_weights_means_an_error_and_never_random_ones(photos):
    paths = sorted(photos.rglob("*.png"))
    for method in (
        make_method("resnet18", model="resnet10t.c3_in1k"),
        make_method("lenet5", pretrained=True),
    ):
        with pytest.raises(RarebirdError, match="pretrained weights"):
            method.fit(paths, [path.parent.name for path in paths])


def test_each_photo_of_a_batch_is_augmented_in_its_own_way():
    photo = torch.linspace(0, 255, 3 * 16 * 16).view(1, 16, 16, 3).byte()
    changed = PHOTO_VIEWS["gentle"](photo.expand(8, -1, -1, -1), torch.Generator())
    assert len(changed.flatten(1).unique(dim=0)) == 8
    assert 0 <= changed.min() <= changed.max() <= 1


def test_all_components_give_the_training_photos_back():
    images = np.random.default_rng(0).integers(255, size=(9, 32, 32, 3), dtype=np.uint8)
    axes = make_method("pca-cnn", components=9)._axes(images, np.random.default_rng(0))
    plain, rebuilt = Vision("lenet5", 32, None), Vision("lenet5", 32, None, components=9)
    rebuilt.set_state(axes)
    np.testing.assert_allclose(rebuilt.run(images, False), plain.run(images, False), atol=1e-3)


@pytest.mark.parametrize("steps", [1, 10])
def test_an_attack_goes_to_the_edge_of_its_reach_and_no_further(steps):
    images = np.random.default_rng(0).integers(256, size=(2, 4, 4, 3), dtype=np.uint8)

    def scores(x):
        return torch.stack([0 * x.sum(dim=(1, 2, 3)), x.sum(dim=(1, 2, 3))], dim=1)

    found = attack(scores, images, np.array([0, 1]), 8, steps, "cpu", np.random.default_rng(0))
    np.testing.assert_array_equal(
        found, (images + np.array([8, -8])[:, None, None, None]).clip(0, 255)
    )
