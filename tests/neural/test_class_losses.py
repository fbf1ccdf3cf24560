import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.nn.functional import cross_entropy, one_hot
from torchvision.ops import sigmoid_focal_loss

from rarebird import RarebirdError
from rarebird.neural.losses import (
    ClassBalancedFocalLoss,
    FocalLoss,
    LogitAdjustedLoss,
    ProgressiveMarginLoss,
)

close = torch.testing.assert_close
COUNTS = [90, 9, 1]
LOGITS = 2 * torch.randn(12, 3, generator=torch.Generator().manual_seed(0))
Y = torch.arange(12) % 3


def test_focal_without_gamma_is_weighted_cross_entropy():
    weights = torch.tensor([0.25, 0.25, 0.75])[Y]
    expected = (cross_entropy(LOGITS, Y, reduction="none") * weights).mean()
    close(FocalLoss(COUNTS, gamma=0, alpha=0.75)(LOGITS, Y), expected)


@given(st.floats(0, 5), st.floats(1, 1e4))
def test_focal_gradient_is_finite_however_sure(gamma, scale):
    for loss in (FocalLoss, ClassBalancedFocalLoss):
        logits = (LOGITS * scale).requires_grad_()
        loss(COUNTS, gamma=gamma)(logits, Y).backward()
        assert logits.grad.isfinite().all()


def test_class_balanced_focal_is_torchvisions_sigmoid_form_by_effective_numbers():
    weights = (1 - 0.99) / (1 - 0.99 ** torch.tensor(COUNTS))
    each = sigmoid_focal_loss(LOGITS, one_hot(Y).float(), alpha=-1, gamma=1.5).sum(1)
    expected = (each * (3 * weights / weights.sum())[Y]).mean()
    close(ClassBalancedFocalLoss(COUNTS, beta=0.99, gamma=1.5)(LOGITS, Y), expected)
    np.testing.assert_allclose(ClassBalancedFocalLoss(COUNTS, beta=0).tilt, 1)
    inverse = ClassBalancedFocalLoss(COUNTS, beta=1 - 1e-9).tilt * COUNTS
    np.testing.assert_allclose(inverse, inverse[0], rtol=1e-5)


def test_logit_adjustment_adds_the_log_prior():
    close(LogitAdjustedLoss([5, 5, 5])(LOGITS, Y), cross_entropy(LOGITS, Y))
    prior = torch.tensor(COUNTS) / 100
    close(LogitAdjustedLoss(COUNTS, tau=2)(LOGITS, Y), cross_entropy(LOGITS + 2 * prior.log(), Y))
    with pytest.raises(RarebirdError, match="above 0"):
        LogitAdjustedLoss([3, 0])


def test_progressive_margins_follow_the_features_and_the_order():
    close(
        ProgressiveMarginLoss(COUNTS, 3, margin=0)(LOGITS, Y, None, LOGITS),
        cross_entropy(LOGITS, Y),
    )
    loss = ProgressiveMarginLoss(COUNTS, 3)
    before = loss.margins()
    assert (before.diagonal() == 0).all()
    assert before[0, 2] > before[0, 1] > 0
    for _ in range(20):
        value = loss(LOGITS, Y, None, LOGITS * (Y == 0)[:, None] + one_hot(Y))
    assert not torch.allclose(loss.margins(), before, atol=1e-3)
    value.backward()
    assert all(own.grad.any() for own in (loss.ordinal[0].weight, loss.variational[0].weight))


def test_curricula_nest_from_balanced_to_complete():
    y, rng = np.repeat([0, 1, 2], [90, 20, 5]), np.random.default_rng(0)
    loss = ProgressiveMarginLoss([90, 20, 5], 3, stages=3)
    first, second, last = (loss.rows(y, along, rng) for along in (0.1, 0.5, 0.9))
    assert np.bincount(y[first]).tolist() == [5, 5, 5]
    assert {*first} < {*second} < {*last} == {*range(115)}
