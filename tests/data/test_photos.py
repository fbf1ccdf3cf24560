import io
import zipfile

import numpy as np
import pillow_heif
import pytest
from PIL import Image

import rarebird
from rarebird import RarebirdError
from rarebird.photos import SEGMENTERS, examine, pixels

pillow_heif.register_heif_opener()
SHADES = np.kron([[40, 100], [160, 220]], np.ones((16, 16))).astype(np.uint8)


def turned():
    exif = Image.Exif()
    exif[0x0112] = 6
    return Image.fromarray(np.rot90(SHADES)), {"exif": exif, "quality": 98}


def see_through():
    shade = np.zeros_like(SHADES)
    return Image.fromarray(np.dstack([shade, shade, shade, 255 - SHADES])), {}


@pytest.mark.parametrize(
    ("name", "image", "settings"),
    [
        *(
            (f"a.{ending}", Image.fromarray(SHADES).convert("RGB"), {})
            for ending in ("JPG", "bmp", "Tif", "webp", "HEIC")
        ),
        ("grey.png", Image.fromarray(SHADES), {}),
        ("palette.png", Image.fromarray(SHADES).convert("RGB").quantize(), {}),
        ("cmyk.jpeg", Image.fromarray(SHADES).convert("CMYK"), {}),
        ("deep.png", Image.fromarray(SHADES.astype(np.uint16) * 257), {}),
        ("deep.tiff", Image.fromarray(SHADES.astype(np.uint16) * 16), {}),
        ("turned.jpg", *turned()),
        ("alpha.png", *see_through()),
    ],
    ids=lambda own: own if isinstance(own, str) else "",
)
def test_every_format_gives_the_same_pixels(name, image, settings, tmp_path):
    image.save(tmp_path / name, **settings)
    assert (
        np.abs(pixels(examine("", str(tmp_path / name)), 32) - SHADES[..., None].astype(int)).mean()
        < 3
    )


def test_litter_is_ignored_and_broken_photos_are_named(photos, tmp_path):
    path, huge = tmp_path / "set.zip", io.BytesIO()
    Image.new("1", (10_000, 9_000)).save(huge, "PNG")
    with zipfile.ZipFile(path, "w") as archive:
        for file in photos.rglob("*.png"):
            archive.write(file, f"set/{file.relative_to(photos)}")
        for name in (
            "__MACOSX/set/spot/._1.png",
            "set/spot/.DS_Store",
            "set/Thumbs.db",
            "../../out.png",
        ):
            archive.writestr(name, b"junk")
        archive.writestr("set/spot/cut.png", file.read_bytes()[:200])
        archive.writestr("set/spot/huge.png", huge.getvalue())
    frame = rarebird.read(path)
    assert (len(frame), frame.file.count(), frame.attrs["features"]) == (62, 60, ["file"])
    (message,) = {f.message for f in frame.attrs["findings"] if f.code == "broken-photos"}
    assert "cut.png' is damaged" in message
    assert "huge.png' is over the limit" in message
    assert not list(tmp_path.parent.glob("out.png"))


def test_a_zip_bomb_and_a_flat_folder_are_refused(photos, tmp_path):
    with zipfile.ZipFile(tmp_path / "bomb.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a/1.png", bytes(150_000_000))
    with pytest.raises(RarebirdError, match="unpacks to more"):
        rarebird.read(tmp_path / "bomb.zip")
    with pytest.raises(RarebirdError, match="a folder for each class"):
        rarebird.read(photos / "spot")


def test_segmenters():
    rows, columns = np.indices((64, 64))
    disc, blob = np.hypot(rows - 32, columns - 32) < 14, (rows < 9) & (columns < 9)
    image = np.dstack([np.where(disc | blob, 200, 60)] * 3).astype(np.uint8)
    assert (SEGMENTERS["seg-threshold"](image)[..., 0] > 0).tolist() == (disc | blob).tolist()
    for name, setting in ("seg-edge", 2), ("seg-region", 0.15):
        assert ((SEGMENTERS[name](image, setting)[..., 0] > 0) == disc).mean() > 0.96
    assert not SEGMENTERS["seg-region"](image, 0.15)[blob].any()
    colours = [len(np.unique(SEGMENTERS["seg-meanshift"](image, width))) for width in (0.2, 2)]
    assert colours == [2, 1]
