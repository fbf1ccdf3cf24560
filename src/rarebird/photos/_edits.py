"""Changes to a photo's pixels. Saved models name the segmenters, so those cannot change."""

import io
from collections.abc import Callable
from typing import Any

import numpy as np

from rarebird.arrays import Array, Flags
from rarebird.extras import require_extra


def _grey(image: Array) -> Array:
    if image.shape[2] != 3:
        return image.mean(axis=2) / 255
    return image @ np.array([0.299, 0.587, 0.114]) / 255


def _border(values: Array) -> Array:
    return np.concatenate([values[0], values[-1], values[:, 0], values[:, -1]])


def _threshold(image: Array) -> Flags:
    """Otsu's cut. The side that has less of the border is kept."""
    from skimage.filters import threshold_otsu

    bright = _grey(image) > threshold_otsu(_grey(image))
    return ~bright if _border(bright).mean() > 0.5 else bright


def _edge(image: Array, sigma: float) -> Flags:
    from scipy import ndimage
    from skimage.feature import canny

    return ndimage.binary_fill_holes(
        ndimage.binary_closing(canny(_grey(image), sigma), iterations=2)
    )


def _region(image: Array, tolerance: float) -> Flags:
    """What can be reached from the centre within a tolerance of its grey."""
    from scipy import ndimage
    from skimage.segmentation import flood

    grey = ndimage.median_filter(_grey(image), 3)
    return flood(grey, (len(grey) // 2, len(grey) // 2), tolerance=tolerance)


def _mean_shift(image: Array, bandwidth: float) -> Array:
    """Each pixel takes the colour of its mode, in colour and position together."""
    from scipy.spatial import KDTree
    from sklearn.cluster import MeanShift

    points = np.dstack([image / 255, *np.indices(image.shape[:2]) / len(image) / 4])
    step = max(1, len(image) // 20)
    few = points[::step, ::step].reshape(-1, points.shape[2])
    modes = (
        MeanShift(bandwidth=bandwidth, seeds=few[:: 1 + len(few) // 25], max_iter=20)
        .fit(few)
        .cluster_centers_
    )
    return (255 * modes[KDTree(modes).query(points)[1], :-2]).round()


def _masked(find: Callable[..., Flags]) -> Callable[..., Array]:
    def edit(image: Array, *numbers: float) -> Array:
        require_extra("skimage", "Segmentation")
        mask = find(image, *numbers)
        return image * mask[..., None] if mask.any() else image

    return edit


SEGMENTERS: dict[str, Callable[..., Array]] = {
    "seg-threshold": _masked(_threshold),
    "seg-edge": _masked(_edge),
    "seg-region": _masked(_region),
    "seg-meanshift": _mean_shift,
}
#: Each severity's blur as a share of the side, noise's deviation, brightness, and JPEG quality.
CORRUPTIONS = {
    "blur": (0.004, 0.008, 0.013, 0.018, 0.027),
    "noise": (0.02, 0.05, 0.08, 0.12, 0.18),
    "darker": (0.8, 0.6, 0.45, 0.3, 0.2),
    "brighter": (1.2, 1.5, 1.8, 2.2, 2.7),
    "jpeg": (40, 25, 15, 10, 6),
}


def _warped(image: Array, matrix: Array) -> Array:
    """Each pixel comes from the place, (across, down) from the centre, that `matrix` gives it."""
    from scipy import ndimage

    whole, centre = np.eye(3), np.array([len(image) - 1, len(image) - 1, 0]) / 2
    whole[:2, :2] = matrix[::-1, ::-1]
    return ndimage.affine_transform(image, whole, centre - whole @ centre, order=1, mode="nearest")


def _changed(image: Array, name: str, numbers: list[float], digest: bytes) -> Any:
    from PIL import Image, ImageFilter

    if name in SEGMENTERS:
        return SEGMENTERS[name](image, *numbers)
    if name == "hide":  # a square, by its top, left and side, under the photo's mean colour
        (top, left, side), hidden = (round(own * len(image)) for own in numbers), image.copy()
        hidden[top : top + side, left : left + side] = image.mean(axis=(0, 1))
        return hidden
    if name == "crop":  # the same square, enlarged to the whole
        down, across = (
            own * len(image) + numbers[2] * np.arange(len(image)) for own in numbers[:2]
        )
        return image[down.astype(int)][:, across.astype(int)]
    if name == "warp":
        return _warped(image, np.reshape(numbers, (2, 2)))
    if name in ("blur", "jpeg") and image.ndim == 3 and image.shape[2] != 3:
        return np.dstack(
            [_changed(band, name, numbers, digest) for band in image.transpose(2, 0, 1)]
        )
    if name == "blur":
        return Image.fromarray(image).filter(ImageFilter.GaussianBlur(numbers[0] * len(image)))
    if name == "noise":
        return image + np.random.default_rng(list(digest)).normal(0, 255 * numbers[0], image.shape)
    if name == "jpeg":
        Image.fromarray(image).save(packed := io.BytesIO(), "JPEG", quality=int(numbers[0]))
        return Image.open(packed)
    return image * numbers[0]


def apply_edit(image: Array, edit: str, digest: bytes) -> Array:
    name, *numbers = edit.split(":")
    changed = _changed(image, name, [float(own) for own in numbers], digest)
    return np.asarray(changed).clip(0, 255).astype(np.uint8)
