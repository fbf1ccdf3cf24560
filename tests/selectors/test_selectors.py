import numpy as np
import pytest
from scipy import sparse, stats

from rarebird.catalog import Step, list_methods, make_method


@pytest.mark.parametrize(
    "name", [*list_methods("select"), "rfe:model=trees", "embedded:model=trees"]
)
@pytest.mark.parametrize(
    "form", [lambda X: X * [1, 1e-6, 1, 1, 1, 1, 1] + [0, 0, 0, 0, 1e9, 0, 0], sparse.csr_matrix]
)
def test_planted_signal_survives(name, form):
    X = np.random.default_rng(0).normal(size=(300, 7))
    selector = Step.parse(name).with_default("k", 2).make().fit(form(X), X[:, 1] - X[:, 4] > 1)
    assert selector.get_support(indices=True).tolist() == [1, 4]


def test_a_weak_word_scores_nothing_and_a_strong_one_matches_scipy():
    y = np.arange(300) % 3
    weak, strong = np.isin(np.arange(300), [0, 3, 4]), (y == 0) ^ (np.arange(300) < 40)
    X, table = np.c_[weak, strong].astype(float), stats.contingency.crosstab(strong, y).count
    sizes = table.sum(axis=1)
    gain = np.log2(3) - stats.entropy(table, base=2, axis=1) @ sizes / 300
    for name, score in [
        ("chi2", stats.chi2_contingency(table, correction=False).statistic),
        ("infogain", gain),
        ("gain-ratio", gain / stats.entropy(sizes, base=2)),
    ]:
        assert make_method(name).fit(X, y).scores_.tolist() == [0, pytest.approx(score)]


def test_bins_are_cut_again_while_it_pays():
    x = np.arange(90.0)[:, None]
    scores = make_method("infogain").fit(x, np.arange(90) // 30).scores_
    assert scores[0] == pytest.approx(np.log2(3))


def test_relieff_finds_features_that_matter_only_together():
    X = np.random.default_rng(0).normal(size=(400, 8))
    selector = make_method("relieff", k=2).fit(X, X[:, 3] * X[:, 6] > 0)
    assert selector.get_support(indices=True).tolist() == [3, 6]


def test_rfe_refits_so_that_copies_do_not_sink_a_feature():
    rng = np.random.default_rng(0)
    strong, weak = rng.normal(size=(2, 600))
    X, y = np.c_[weak, strong, strong, strong, strong], 2 * strong + weak > rng.logistic(size=600)
    assert make_method("embedded", k=1, model="ridge").fit(X, y).get_support()[0]
    assert not make_method("rfe", k=1).fit(X, y).get_support()[0]
