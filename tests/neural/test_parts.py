from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch import nn

from rarebird.neural import health, loop
from rarebird.neural.memory import Follower, Queue, in_halves
from rarebird.neural.small import dense, flattened
from rarebird.neural.views import RowViews
from rarebird.neural.vision.views import PHOTO_VIEWS, PhotoViews, photo_views
from rarebird.parallel import run_all
from rarebird.pretraining._subjects import as_form

close = torch.testing.assert_close


def seeded(seed=0):
    return torch.Generator().manual_seed(seed)


@pytest.mark.parametrize("kind", PHOTO_VIEWS)
@pytest.mark.parametrize("bands", [3, 7])
def test_each_photo_gets_a_view_of_its_own(kind, bands):
    photos = torch.randint(256, (1, 16, 16, bands), generator=seeded()).byte().expand(9, -1, -1, -1)
    view = photo_views(kind, banded=bands != 3)
    views = view(photos, seeded())
    assert views.shape == (9, bands, 16, 16)
    assert len(views.flatten(1).unique(dim=0)) > 6
    assert -0.3 < views.min() <= views.max() < 1.3
    close(views, view(photos, seeded()))


def test_a_view_with_no_settings_only_mirrors():
    photos = torch.randint(256, (40, 8, 8, 3), generator=seeded()).byte()
    views, x = PhotoViews()(photos, seeded()), photos.permute(0, 3, 1, 2) / 255
    same, mirrored = ((views - own).abs().flatten(1).amax(1) < 1e-5 for own in (x, x.flip(3)))
    assert (same ^ mirrored).all()
    assert 10 < same.sum() < 30


def test_x_ray_views_keep_the_colours_the_scale_and_the_edges():
    photos = torch.tensor([200, 90, 40], dtype=torch.uint8).repeat(50, 32, 32, 1)
    photos[:, 12:20, 12:20] = 255
    views = 255 * PHOTO_VIEWS["x-ray"](photos, seeded())
    close(views[:, :, 6, 16], photos[:, 6, 16].float())
    area = (views[:, 2, 8:24, 8:24] - 40).sum((1, 2)) / 215
    assert (area - 64).abs().max() < 1
    assert ((views[:, 2] > 254).sum((1, 2)) >= 48).all()


@pytest.mark.parametrize("n", range(3))
def test_colour_changes_are_torchvisions(n):
    from torchvision.transforms.v2 import functional

    photo = torch.randint(90, 160, (1, 1, 8, 3), generator=seeded()).byte()
    photo = torch.cat([photo, photo.flip(2)], 2).expand(1, 16, -1, -1)  # its own mirror image
    view = PhotoViews(colour=tuple(0.5 * (at == n) for at in range(4)), jitter=1)(photo, seeded(3))
    change = (
        functional.adjust_brightness,
        functional.adjust_contrast,
        functional.adjust_saturation,
    )[n]
    x = photo.permute(0, 3, 1, 2) / 255
    assert min((change(x, by) - view).abs().max() for by in np.linspace(0.5, 1.5, 501)) < 2e-3
    assert (x - view).abs().max() > 5e-3


def test_crops_lie_within_the_photo_and_cover_the_range_of_areas():
    ramp = torch.linspace(0, 255, 64)
    photo = torch.stack(torch.broadcast_tensors(ramp, ramp[:, None], ramp), 2).expand(
        500, -1, -1, -1
    )
    views = replace(PHOTO_VIEWS["simclr"], jitter=0, grey=0, blur=0, outside="zeros")(
        photo, seeded()
    )
    across, down = views[:, 0, 32, [8, 55]].diff().abs(), views[:, 1, [8, 55], 32].diff()
    areas = across * down * (63 / 47) ** 2
    assert 0.075 < areas.min() < 0.1 < 0.9 < areas.max() < 1.01
    assert 0.74 < (across / down).min() < (across / down).max() < 1.34


def test_corrupted_values_come_from_their_own_column():
    x = torch.arange(2_000.0).view(500, 4)
    view = RowViews(0.3)(x, seeded())
    assert (view % 4 == x % 4).all()
    assert 0.25 < (view != x).float().mean() < 0.35


def test_the_slow_copy_takes_the_exact_step_and_no_gradient():
    leader = nn.Linear(3, 2)
    slow, before = Follower(leader), leader.weight.detach().clone()
    leader.weight.data += 1
    slow.follow(0.999)
    close(slow.copies[0].weight, 0.999 * before + 0.001 * leader.weight)
    assert not any(own.requires_grad for own in slow.parameters())


def test_keys_keep_their_order_but_not_the_batchs_statistics():
    x, norm = torch.randn(9, 2, generator=seeded()), nn.BatchNorm1d(2)
    close(in_halves(nn.Identity(), x), x)
    assert (in_halves(norm, x) - norm(x)).abs().max() > 0.1


@given(st.lists(st.integers(1, 9), min_size=1, max_size=6))
def test_the_oldest_keys_leave_the_queue_first(sizes):
    queue, every = Queue(5, 1), torch.arange(sum(sizes))
    for part in every.split(sizes):
        queue.push(part[:, None].float(), part)
    assert queue.labels.tolist() == ([-1] * 5 + every.tolist())[-5:]
    assert queue.keys[-1] == every[-1]


@given(st.integers(1, 500), st.integers(1, 64))
def test_batches_are_of_one_size_and_lose_less_than_a_row_each(rows, most):
    batches = loop.in_batches(np.arange(rows), most)
    assert len({len(own) for own in batches}) == 1
    assert len(batches[0]) <= most
    assert rows - len(batches) < len(np.unique(batches)) == np.size(batches)


def test_dense_layers_become_forms():
    network, x = dense(4, 6, 3), torch.randn(20, 4, generator=seeded())
    network(3 * x + 1)
    assert [link for *_, link in flattened(network)] == ["relu", "identity"]
    expected = nn.functional.normalize(network.eval()(x)).detach()
    np.testing.assert_allclose(as_form(network, "unit").apply(x.numpy()), expected, atol=1e-5)


def test_collapse_is_told_from_a_healthy_embedding():
    spread, trace = np.random.default_rng(0).normal(size=(100, 32)), health.Trace([1], [0.3], [-3])
    assert health.collapse(spread, trace, labelled=False) is None
    assert "nearly the same" in health.collapse(1 + spread / 1e4, trace, labelled=True)
    line = np.outer(spread[:, 0], spread[0])
    assert "only 1.0 of its 32" in health.collapse(line, trace, labelled=False)
    assert health.collapse(line, trace, labelled=True) is None


def test_a_long_run_on_a_cpu_says_how_long_it_will_take(monkeypatch):
    clock, stages, network = iter(range(0, 10**6, 3)), [], nn.Linear(1, 1)
    monkeypatch.setattr(loop, "monotonic", lambda: next(clock))

    def work(_):
        batches = [torch.ones(1, 1)] * 50
        loop.train(
            network,
            [(network, 0.1)],
            lambda _: batches,
            lambda x: network(x).sum(),
            4,
            stage="Work",
        )

    run_all(work, [0], 1, lambda stage, *_: stages.append(stage))
    assert stages[3] == "Work, which will take about 10 minutes on this CPU"
