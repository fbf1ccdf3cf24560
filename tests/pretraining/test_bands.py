import numpy as np
import pytest
import tifffile
import torch
from PIL import Image
from sklearn.metrics import silhouette_score

import rarebird
from rarebird import RarebirdError
from rarebird.catalog import make_method
from rarebird.neural import losses
from rarebird.photos import Bands, Unreadable, examine, pixels

CUBE = np.random.default_rng(0).integers(1_000, 9_000, (9, 9, 6)).astype(np.uint16)


def draw_cubes(folder, n=48, bands=12, seed=0):
    """One in three has a dip in one band, which no mean of bands shows."""
    rng, paths = np.random.default_rng(seed), []
    for i in range(n):
        cube = rng.normal(4_000, 300, (8, 8, bands))
        cube[..., :2] += np.array([-250, 250]) * (i % 3 == 0)
        paths.append(folder / ("healthy" if i % 3 else "ill") / f"{seed}-{i}.npy")
        paths[-1].parent.mkdir(parents=True, exist_ok=True)
        np.save(paths[-1], cube.astype(np.float32))
    return paths


def pillow_pages(path):
    first, *rest = (Image.fromarray(band) for band in CUBE.transpose(2, 0, 1))
    first.save(path, save_all=True, append_images=rest)


@pytest.mark.parametrize(
    ("name", "save"),
    [
        ("last.npy", lambda path: np.save(path, CUBE)),
        ("first.npy", lambda path: np.save(path, CUBE.transpose(2, 0, 1))),
        ("fortran.npy", lambda path: np.save(path, np.asfortranarray(CUBE, ">f8"))),
        (
            "pages.tif",
            lambda path: tifffile.imwrite(path, CUBE.transpose(2, 0, 1), photometric="minisblack"),
        ),
        ("pillow.TIFF", pillow_pages),
        (
            "samples.tif",
            lambda path: tifffile.imwrite(
                path, CUBE, photometric="minisblack", planarconfig="contig"
            ),
        ),
        (
            "planes.tif",
            lambda path: tifffile.imwrite(
                path,
                CUBE.transpose(2, 0, 1),
                photometric="minisblack",
                planarconfig="separate",
                compression="zlib",
            ),
        ),
    ],
)
def test_every_way_of_saving_bands_gives_the_same_values(name, save, tmp_path):
    save(tmp_path / name)
    photo = examine("", str(tmp_path / name))
    bands = Bands.of([photo])
    assert bands.counts == (6,)
    expected = 255.0 * (CUBE - CUBE.min((0, 1))) / np.ptp(CUBE, (0, 1))
    np.testing.assert_allclose(pixels(photo, 9, bands), expected, atol=0.51)
    assert pixels(photo, 16, bands).shape == (16, 16, 6)
    assert pixels(photo, 16).shape == (16, 16, 3)


@pytest.mark.parametrize(
    "values",
    [np.arange(5), np.zeros((2, 2, 2, 2)), np.array([[{}]]), np.zeros((0, 4)), np.array([["a"]])],
)
def test_an_array_that_is_no_image_is_refused(values, tmp_path):
    np.save(tmp_path / "a.npy", values)
    with pytest.raises(Unreadable, match="no photo"):
        examine("", str(tmp_path / "a.npy"))


def test_gaps_and_dead_bands_do_no_harm(tmp_path):
    cube = CUBE.astype(float)
    cube[0, 0], cube[1, 1, 0], cube[..., 1], cube[..., 2] = np.nan, np.inf, 7, np.nan
    np.save(tmp_path / "a.npy", cube)
    photo = examine("", str(tmp_path / "a.npy"))
    image = pixels(photo, 9, Bands.of([photo]))
    assert np.ptp(image[..., 0]) == 255
    assert not np.ptp(image[1:, :, 1:3], (0, 1)).any()


def test_masks_beside_photos_are_not_photos(photos):
    for path in [*photos.glob("*/*.png")]:
        np.save(path.with_suffix(".npy"), np.zeros((4, 4)))
    assert len(rarebird.read(photos)) == 60


@pytest.mark.parametrize(
    "flags",
    [
        {"pretrain": "sscl:model=resnet8,epochs=10"},
        {"pretrain": "sscl:epochs=2", "learner": "cnn:model=resnet8,epochs=12,batch=8,rate=0.003"},
        {"learner": "cnn:model=resnet8,epochs=12,batch=8,rate=0.003"},
    ],
)
def test_a_model_uses_every_band_and_refuses_another_sensor(flags, tmp_path):
    draw_cubes(tmp_path / "fit")
    result = rarebird.fit(tmp_path / "fit", folds=2, output=tmp_path / "run", **flags)
    assert result.report.metrics["roc_auc"].value > 0.9
    draw_cubes(tmp_path / "new", 9, seed=1)
    found = rarebird.predict(tmp_path / "run", tmp_path / "new")
    assert found.p_ill[6:].min() > found.p_ill[:6].max()
    draw_cubes(tmp_path / "other", 3, bands=5)
    with pytest.raises(RarebirdError, match=r"has 5 bands.* with '12'"):
        rarebird.predict(tmp_path / "run", tmp_path / "other")


def test_a_stray_stack_among_photos_is_a_photo(photos):
    pillow_pages(photos / "spot" / "pages.tif")
    assert Bands.of([examine("", str(path)) for path in photos.glob("*/*")]) is None


def test_a_model_with_bands_is_corrupted_and_explained(tmp_path):
    draw_cubes(tmp_path, 12)
    model = rarebird.fit(tmp_path, folds=2, pretrain="sscl:model=resnet8,epochs=1").model
    assert len(rarebird.evaluate(model, tmp_path, robustness=True).report.robustness) == 5
    assert "data:image/jpeg" in rarebird.explain(model, tmp_path, rows=1).to_html()


def test_a_frozen_network_says_that_it_saw_three_bands(tmp_path, tiny):
    draw_cubes(tmp_path)
    assert "--pretrain sscl" in str(rarebird.fit(tmp_path, encode=tiny, folds=2).report.findings)


def test_sensors_train_together_each_through_its_own_stem(tmp_path, monkeypatch):
    paths = draw_cubes(tmp_path, 24) + draw_cubes(tmp_path, 24, bands=5, seed=1)
    seen, supcon = [], losses.supcon
    monkeypatch.setattr(
        losses, "supcon", lambda z, labels, t: seen.append(labels) or supcon(z, labels, t)
    )

    def fitted(**settings):
        method = make_method("xdomain", model="resnet8", batch=16, random_state=0, **settings)
        z = method.fit_transform(paths)[:24]
        return method, silhouette_score(z, np.arange(24) % 3 == 0, metric="cosine")

    (method, trained), (_, untrained) = fitted(epochs=10), fitted(epochs=3, rate=1e-12)
    assert trained > untrained
    assert all(labels.unique(return_counts=True)[1].tolist() == [4] * 16 for labels in seen)
    backbone = method.backbone_
    assert backbone.band_counts == (5, 12)
    network = backbone.build().eval()
    x = torch.tensor(pixels(examine("", str(paths[0])), 8, backbone.bands)).permute(2, 0, 1) / 255
    network(x[None]).sum().backward()
    by_band = network.body[0].weight.grad.abs().sum((0, 2, 3))
    assert by_band[:5].max() < 1e-4 < by_band[5:].min()
