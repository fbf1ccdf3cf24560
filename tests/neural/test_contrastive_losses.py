"""Each loss beside its definition, written out row by row, or a case worked by hand."""

import math

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.nn.functional import cross_entropy, normalize

from rarebird.neural import losses

close = torch.testing.assert_close
SEEDS = st.integers(0, 1_000)


def unit(rows, seed=0, width=5):
    return normalize(torch.randn(rows, width, generator=torch.Generator().manual_seed(seed)))


def labels(rows, seed):
    return torch.randint(4, (rows,), generator=torch.Generator().manual_seed(seed))


def chances(z, i, temperature):
    raised = {a: math.exp(z[i] @ z[a] / temperature) for a in range(len(z)) if a != i}
    return {a: value / sum(raised.values()) for a, value in raised.items()}


def test_info_nce_is_cross_entropy_over_the_similarities():
    q, k, others = unit(6), unit(6, 1), unit(9, 2)
    scores = torch.cat([(q * k).sum(1, keepdim=True), q @ others.T], 1) / 0.2
    close(losses.info_nce(q, k, others), cross_entropy(scores, torch.zeros(6).long()))
    same = torch.ones(7, 1)
    assert float(losses.info_nce(same, same, same)) == pytest.approx(math.log(8))


@given(SEEDS)
def test_supcon_takes_the_mean_outside_the_log(seed):
    z, y = unit(10, seed), labels(10, seed)
    each = [
        [-math.log(p) for j, p in chances(z, i, 0.1).items() if y[j] == y[i]] for i in range(10)
    ]
    expected = np.mean([np.mean(own) for own in each if own])
    assert float(losses.supcon(z, y)) == pytest.approx(expected, rel=1e-4)


def test_simclr_is_supcon_with_a_label_for_each_row_and_moves_both_views():
    a, b = unit(6).requires_grad_(), unit(6, 1).requires_grad_()
    close(loss := losses.nt_xent(a, b), losses.supcon(torch.cat([a, b]), torch.arange(12) % 6, 0.5))
    loss.backward()
    assert a.grad.any(1).all() & b.grad.any(1).all()
    # One row has no negative, and an anchor is not its own candidate.
    assert losses.nt_xent(a[:1], b[:1]) == 0


def test_negative_cosine_ignores_other_rows_and_stops_the_gradient():
    p, z = (3 * unit(4)).requires_grad_(), unit(4, 1).requires_grad_()
    each = [losses.negative_cosine(p[n : n + 1], z[n : n + 1]) for n in range(4)]
    close(loss := losses.negative_cosine(p, z), sum(each) / 4)
    close(each[0], -(p[0] @ z[0]) / 3)
    loss.backward()
    assert z.grad is None


@given(SEEDS, st.floats(0, 4), st.floats(0, 300))
def test_asymmetric_focal_loss(seed, gamma, eta):
    z, y, total = unit(9, seed), labels(9, seed), 0
    for i in range(9):
        p = chances(z, i, 0.5)
        pull = [(1 - p[j]) ** gamma * math.log(p[j]) for j in p if y[j] == y[i]]
        push = [math.log(1 - p[j]) for j in p if y[j] != y[i]]
        total -= np.mean(pull or [0]) + eta * np.mean(push or [0])
    assert float(losses.asymmetric(z, y, 0.5, gamma, eta)) == pytest.approx(total / 9, rel=1e-3)


def test_only_the_asymmetric_term_moves_rows_that_have_no_positive():
    z, y = unit(8), torch.arange(8) % 4
    close(losses.asymmetric(z, y, 0.1), losses.supcon(z, y, 0.1))
    for eta in (0, 1):
        own = z.clone().requires_grad_()
        losses.asymmetric(own, torch.arange(8), 0.5, eta=eta).backward()
        assert own.grad.any() == bool(eta)


@given(SEEDS)
def test_bcl_averages_each_class_in_the_denominator(seed):
    z, y, prototypes, each = unit(9, seed), labels(9, seed), unit(4, seed + 1), []
    for i in range(9):
        by_class = [
            [
                float(z[i] @ own / 0.07)
                for own in [prototypes[k], *z[(y == k) & (torch.arange(9) != i)]]
            ]
            for k in range(4)
        ]
        each.append(math.log(sum(np.exp(own).mean() for own in by_class)) - np.mean(by_class[y[i]]))
    assert float(losses.balanced_contrastive(z, y, prototypes)) == pytest.approx(
        np.mean(each), rel=1e-4
    )


def test_bcl_ignores_the_size_of_a_class_that_sits_on_its_prototype():
    prototypes = unit(2)
    few, many = (torch.tensor([0, 0] + [1] * size) for size in (1, 50))
    close(*(losses.balanced_contrastive(prototypes[y], y, prototypes, 0.5) for y in (few, many)))


def test_kcl_caps_the_positives_and_draws_them_at_random():
    queued = torch.tensor([0] * 50 + [1] * 2 + [-1] * 3)
    flags = losses.k_positives(torch.tensor([0, 0, 1, 2]), queued, 6, torch.Generator())
    assert flags.sum(1).tolist() == [7, 7, 3, 1]
    assert flags[:, 0].all()
    assert (queued[flags[0, 1:]] == 0).all()
    assert (flags[0] != flags[1]).any()


@pytest.mark.parametrize(("classes", "width"), [(2, 128), (10, 128), (4, 3), (6, 5)])
def test_targets_form_a_simplex(classes, width):
    targets = losses.uniform_targets(unit(classes, width=width))
    cosines = (targets @ targets.T)[~torch.eye(classes, dtype=bool)]
    close(cosines, torch.full_like(cosines, -1 / (classes - 1)), atol=0.02, rtol=0)


def test_isd_is_the_teachers_divergence_from_the_student():
    student, teacher, anchors = unit(4), unit(4, 1), unit(20, 2)
    assert abs(losses.similarity_divergence(teacher, teacher, anchors)) < 1e-6
    p, q = ((z @ anchors.T / 0.5).softmax(1) for z in (teacher, student))
    close(
        losses.similarity_divergence(student, teacher, anchors, 0.5),
        (p * (p / q).log()).sum(1).mean(),
    )


def test_gnt_xent_leaves_the_positive_out_of_the_denominator():
    # Two rows at right angles to each other: each anchor has 2 negatives of cosine 0.
    for cosine in (0.1, 0.9):
        view = torch.tensor([[cosine, math.sqrt(1 - cosine**2)], [1, 0]])
        a, b = (torch.block_diag(own, own) for own in view)
        assert float(losses.gnt_xent(a, b, temperature=1)) == pytest.approx(math.log(2) - cosine)


@pytest.mark.parametrize("form", ["fl", "gc"])
def test_submodular_loss_ignores_a_classs_own_entries_and_falls_as_classes_part(form):
    def loss(within, across):
        cosines = torch.full((4, 4), across) + torch.block_diag(
            *[torch.full((2, 2), within - across)] * 2
        )
        return losses.submodular(
            torch.linalg.cholesky(cosines.fill_diagonal_(1)), torch.tensor([0, 0, 1, 1]), form, 1
        )

    close(loss(0.9, 0.3), loss(0.5, 0.3))
    assert loss(0.5, 0.1) < loss(0.5, 0.3)
    assert float(loss(0.5, 0.3)) == pytest.approx({"fl": 0.3 + math.log(2), "gc": 0.6}[form])


def test_log_determinant_by_hand():
    # Each class's block has eigenvalues 2.5 and 0.5, and the whole 2.5 ± 1.2, 0.5 and 0.5.
    z = torch.tensor([[1, 0], [1, 0], [0.6, 0.8], [0.6, 0.8]])
    found = losses.submodular(z, torch.tensor([0, 0, 1, 1]), "logdet")
    assert float(found) == pytest.approx(math.log(2.5**2 / (3.7 * 1.3)), rel=1e-5)


@given(SEEDS)
def test_multilabel_loss(seed):
    rows, prototypes, each = unit(10, seed), unit(3, seed + 1), []
    y = (torch.rand(10, 3, generator=torch.Generator().manual_seed(seed)) < 0.4).float()
    for i in (i for i in range(4) if y[i].any()):
        s, to = rows @ rows[i] / 0.1, prototypes @ rows[i] / 0.1
        log_all = math.log(0.1 * sum(s[j].exp() for j in range(10) if j != i) + to.exp().sum())
        by_label = []
        for k in y[i].nonzero()[:, 0]:
            pairs = [(s[j], 1 / (y[i] + y[j] > 0).sum()) for j in range(10) if j != i and y[j, k]]
            values, weights = zip(*pairs, (to[k], 1), strict=True)
            by_label.append(log_all - np.average(values, weights=weights))
        each.append(np.mean(by_label))
    found = losses.multilabel_supcon(rows[:4], y[:4], rows[4:], y[4:], prototypes)
    assert float(found) == pytest.approx(np.mean(each or [0]), rel=1e-3, abs=1e-4)


def test_a_label_that_appears_nowhere_else_pulls_to_its_prototype():
    z, prototypes = unit(1).requires_grad_(), unit(2, 1)
    others = torch.tensor([[0.0, 1]] * 5)
    losses.multilabel_supcon(
        z, torch.tensor([[1.0, 0]]), unit(5, 2), others, prototypes, 1
    ).backward()
    assert -z.grad[0] @ prototypes[0] > 0


def test_negatives_of_the_same_cluster_weigh_least():
    prototypes, q = unit(3), unit(3)
    weights = losses.prototype_weights(q, prototypes.repeat(2, 1), prototypes)
    assert weights.argmin(1).tolist() == [0, 1, 2]
    close(weights.mean(1), torch.ones(3))
    close(losses.info_nce(q, q, unit(6), 0.2, torch.ones(3, 6)), losses.info_nce(q, q, unit(6)))
    assert losses.info_nce(q, q, prototypes.repeat(2, 1), 0.2, weights) < losses.info_nce(
        q, q, prototypes.repeat(2, 1)
    )


@pytest.mark.parametrize("sign", [1, -1])
def test_each_mix_is_harder_than_its_key(sign):
    z, queued, among = unit(6), unit(30, 1), torch.arange(30).expand(6, -1) < 20
    mixes, counted = losses.proto_instances(z, queued, among, sign * z, sign, 4, torch.Generator())
    assert counted.all()
    assert (sign * mixes > (sign * z @ queued[:20].T).topk(4).values).all()
    assert not losses.proto_instances(z, queued, among, -sign * z, sign, 4, torch.Generator())[
        1
    ].any()


def test_proto_loss_by_hand():
    scores, positives = torch.tensor([[2.0, 1, 0, -1]]), torch.tensor([[True, True, False, False]])
    expected = math.log(1 + (1 + math.exp(-1)) * (math.exp(-2) + math.exp(-1)))
    assert float(losses.proto_loss(scores, positives, ~positives)) == pytest.approx(expected)
