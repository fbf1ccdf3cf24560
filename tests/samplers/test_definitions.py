"""For each sampler, the property that tells it from a look-alike."""

import numpy as np
import pandas as pd
import pytest
from scipy.spatial import Delaunay
from scipy.spatial.distance import cdist

from rarebird.catalog import make_method
from rarebird.samplers._job import Job
from rarebird.samplers._smom import direction_weights
from rarebird.samplers._space import Space

pytestmark = pytest.mark.filterwarnings("ignore::rarebird.RarebirdWarning")


def clouds(rare=30, common=200, apart=1.5):
    X = np.random.default_rng(0).normal(size=(rare + common, 2)) @ [[1, 0.5], [0, 1]]
    X[:rare] += apart
    return X - 1, (np.arange(len(X)) < rare).astype(int)


def grown(name, X, y, **settings):
    """The new rows, and the row that each comes from."""
    method = make_method(name, random_state=0, **settings)
    if "scale" in method.get_params():
        method.set_params(scale=False)
    rows = method.fit_resample(X, y)[0]
    return rows[method.n_real_ :], method.sample_indices_[method.n_real_ :]


def neighbours(X, k):
    return cdist(X, X).argsort(axis=1)[:, 1 : k + 1]


def on_segments(points, X, seeds):
    """Whether each point lies between one of `seeds` and one of its five neighbours in `X`."""
    a, b = X[seeds].repeat(5, axis=0), X[neighbours(X, 5)[seeds].ravel()]
    return (cdist(points, a) + cdist(points, b) - np.linalg.norm(a - b, axis=1)).min(axis=1) < 1e-9


def mahalanobis(points, of):
    return cdist(points, of.mean(axis=0)[None], "mahalanobis", VI=np.linalg.inv(np.cov(of.T)))


@pytest.mark.parametrize(("name", "size"), [("ros", 200), ("rus", 30)])
def test_random_samplers_return_input_rows(name, size):
    X, y = clouds()
    rows, labels = make_method(name).fit_resample(X, y)
    assert np.bincount(labels).tolist() == [size, size]
    assert (cdist(rows, X).min(axis=1) == 0).all()


@pytest.mark.parametrize(
    ("name", "k", "others"),
    [("smote", 5, range(6)), ("borderline-smote", 10, range(5, 10)), ("adasyn", 5, range(1, 6))],
)
def test_smote_family_interpolates_from_its_own_seeds(name, k, others):
    X, y = clouds(apart=2)
    seeds = np.flatnonzero(np.isin((y[neighbours(X, k)] == 0).sum(axis=1)[:30], others))
    assert on_segments(grown(name, X, y)[0], X[:30], seeds).all()
    assert on_segments(grown("smote", X, y)[0], X[:30], seeds).all() == (name == "smote")


def test_borderline_2_also_steps_towards_other_classes():
    X, y = clouds(apart=2)
    new, seeds = grown("borderline-smote", X, y, variant=2)
    assert y[seeds].all()
    assert on_segments(new, X, np.arange(30)).all()
    assert not on_segments(new, X[:30], np.arange(30)).all()


def test_smote_nc_takes_the_neighbours_mode():
    X = pd.DataFrame({"x": np.arange(40.0) ** 1.1, "kind": ["odd", *["usual"] * 39]})
    assert set(grown("smote-nc", X, np.arange(40) < 6)[0].kind) == {"usual"}
    assert "odd" in set(grown("smote", X, np.arange(40) < 6)[0].kind)


def test_safe_level_rows_lie_at_the_safer_end():
    # Of its 2 nearest, each row of the trio has 2 of its class, and the stray at 10 has none.
    X = np.r_[0, 0.1, 0.2, 10, np.linspace(9, 11, 300)][:, None] + 0.003
    assert grown("safe-level-smote", X, np.arange(304) < 4, k=2)[0].max() < 0.21
    # The pair at 10 has 1 each, so a row between it and the trio is in the trio's half.
    X[4] = X[3] + 1e-4
    new = grown("safe-level-smote", X, np.arange(304) < 5, k=2)[0]
    assert ((new > 1) & (new < 5.11)).any()
    assert not ((new > 5.11) & (new < 10)).any()


def test_nras_deletes_a_planted_stray():
    X, y = clouds(apart=5)
    X[0] = X[30:].mean(axis=0)
    rows, labels = make_method("nras").fit_resample(X, y)
    assert cdist(X[:1], rows[labels == 1]).min() > 2
    assert np.bincount(labels).tolist() == [200, 200]


@pytest.mark.parametrize(("name", "label", "settings"), [("swim", 0, {}), ("mdo", 1, {"least": 0})])
def test_new_rows_keep_their_seeds_mahalanobis_distance(name, label, settings):
    X, y = clouds()
    new, seeds = grown(name, X, y, **settings)
    own = X[y == label]
    np.testing.assert_allclose(mahalanobis(new, own), mahalanobis(X[seeds], own))
    assert cdist(new, X).min() > 0


def test_rbo_walks_in_whole_steps_to_a_lower_potential():
    X, y = clouds()
    new, seeds = grown("rbo", X, y, gamma=0.5, step=0.01, tries=60, k=300)

    def potential(points):
        return abs(np.exp(-((cdist(points, X, "cityblock") / 0.5) ** 2)) @ (1 - 2 * y))

    assert (potential(new) <= potential(X[seeds]) + 1e-5).all()
    assert potential(new).mean() < 0.8 * potential(X[seeds]).mean()
    steps = (new - X[seeds]) / 0.01
    np.testing.assert_allclose(steps, steps.round(), atol=1e-6)


def test_ccr_pushes_rows_to_the_surface_and_fills_the_ball():
    X = np.array([[0, 0], [0.25, -0.25], [-3.5, 3.5], [4.5, -4.5], [5.5, 5.5]])
    rows, y = make_method("ccr", scale=False).fit_resample(X, [1, 0, 0, 0, 0])
    # 0.5 of the energy reaches the first row, and the rest buys 0.25 at twice the price.
    np.testing.assert_allclose(rows[:5], [X[0], [0.375, -0.375], *X[2:]])
    assert np.bincount(y).tolist() == [4, 4]
    assert abs(rows[5:]).sum(axis=1).max() <= 0.75


@pytest.mark.parametrize("name", ["mc-rbo", "mc-ccr"])
def test_a_smaller_class_has_no_say_in_a_larger_ones_rows(name):
    X, y = clouds()
    y[:10] = 2
    other = X + 0.2 * (y == 2)[:, None]
    (first, seeds), (second, _) = grown(name, X, y), grown(name, other, y)
    # MC-CCR's smallest class may then push the rows that lie near it.
    clear = (y[seeds] == 1) & (cdist(first, np.r_[X[:10], other[:10]], "cityblock").min(1) > 1)
    assert clear.sum() > 5
    np.testing.assert_array_equal(first[clear], second[clear])


def test_smom_weighs_a_clean_way_over_the_majority_over_another_minority():
    ends = [[0, 0], [1, 0.01], [-1, 0.02], [0.03, 1]]
    X = np.r_[ends, [[-0.5, 0], [0, 0.5]], 9 + np.arange(40).reshape(20, 2)]
    y = np.r_[0, 0, 0, 0, 1, 2, np.ones(20, int)]
    job = Job(y, "abc", np.random.default_rng(0), lambda: Space(X, y, None))
    seed, partners, around = np.array([0]), np.array([[1, 2, 3]]), np.arange(1, 26)[None]
    clean, majority, minority = direction_weights(job, seed, partners, around)[0]
    assert clean == pytest.approx(1 + 0.2 / np.e)
    assert majority == pytest.approx(np.exp(-0.5 / 6) + 0.2 * np.exp(-2 / 3))
    assert minority == pytest.approx(np.exp(-1 / 6) + 0.2 * np.exp(-2 / 3))


def test_somm_leaves_the_hull_but_stays_nearest_to_its_class():
    X, y = clouds()
    new = grown("somm", X, y)[0]
    assert (Delaunay(X[:30]).find_simplex(new) < 0).any()
    assert y[cdist(new, X).argmin(axis=1)].all()


def test_scut_meets_at_the_mean_and_spares_a_small_cluster():
    X, y = clouds(rare=10, common=400)
    X[-6:] += 30
    rows, labels = make_method("scut", random_state=0).fit_resample(X, y)
    assert np.bincount(labels).tolist() == [205, 205]
    assert (rows[:, 0] > 20).sum() == 6


def test_mlsmote_adds_a_row_for_each_carrier_and_votes_its_labels():
    X, labels = clouds()[0][:60], np.zeros((60, 3), int)
    labels[:6, 0] = labels[1:, 1] = labels[0, 2] = labels[20:, 2] = 1
    new = make_method("mlsmote").fit_resample(X, labels)[1]
    assert new[60:].tolist() == [[1, 1, 0]] * 6
