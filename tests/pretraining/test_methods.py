from copy import deepcopy

import numpy as np
import pandas as pd
import pytest
import torch
from sklearn.metrics import roc_auc_score, silhouette_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from torch.utils._python_dispatch import TorchDispatchMode

from rarebird import RarebirdError
from rarebird.catalog import list_methods, make_method
from rarebird.data.frames import with_photos
from rarebird.neural import loop
from rarebird.neural.health import unit
from rarebird.neural.small import dense
from rarebird.pretraining import Pretrainer, _mak, _sdclr
from rarebird.pretraining._cases import Partners

METHODS = list_methods("pretrain")
ON_ROWS = [name for name in METHODS if not make_method(name).only_photos]
SMALL = {"model": "resnet8", "batch": 16, "random_state": 0}
UNTRAINED = {"rate": 1e-12, "epochs": 3}


def clusters(n, seed):
    """Three skewed classes that move 12 columns together, beside 24 columns of noise."""
    rng, centres = np.random.default_rng(seed), np.random.default_rng(9).normal(size=(3, 12))
    y = rng.choice(3, n, p=[0.55, 0.3, 0.15])
    return np.hstack([centres[y] + 0.4 * rng.normal(size=(n, 12)), rng.normal(size=(n, 24))]), y


@pytest.fixture
def students(monkeypatch):
    """Each student, with its run, as its training ends."""
    seen, train = [], Pretrainer._train
    monkeypatch.setattr(
        Pretrainer, "_train", lambda m, run: seen.append((train(m, run), run)) or seen[-1][0]
    )
    return seen


@pytest.mark.parametrize("name", [*ON_ROWS, "score:gc", "score:logdet"])
def test_embedding_of_rows_parts_the_classes_better_than_the_untrained_networks(name):
    (X, y), (new, truth), (name, _, form) = clusters(256, 0), clusters(200, 1), name.partition(":")
    more = {"groups": np.arange(256), "unlabelled": clusters(64, 2)[0]}

    def parting(name, **settings):
        method = make_method(name, batch=64, random_state=0, **settings).fit(X, y, **more)
        assert not any("collapse" in note for note in method.notes_)
        return silhouette_score(method.transform(new), truth, metric="cosine")

    trained = parting(name, epochs=30, **({"form": form} if form else {}))
    assert trained > parting("simclr", **UNTRAINED) + 0.03


@pytest.mark.parametrize("name", ["moco-cxr", "medaug", "sscl", "aag", "bcl"])
def test_embedding_of_photos_beats_the_untrained_networks(name, weaves, woven):
    def score(name, **settings):
        z = make_method(name, **SMALL, **settings).fit_transform(
            woven, weaves.outcome, groups=weaves.patient
        )
        return (
            KNeighborsClassifier(3)
            .fit(z[:24], weaves.outcome[:24])
            .score(z[24:], weaves.outcome[24:])
        )

    assert score(name, epochs=20) > score("simclr", **UNTRAINED) + 0.05


@pytest.mark.parametrize("name", METHODS)
def test_method_takes_photos_in_a_pipeline_and_repeats_itself(name, weaves):
    def fitted():
        method = make_method(
            name, **SMALL, epochs=2, **({"teacher": "test_vit.random"} if name == "disco" else {})
        )
        steps = make_pipeline(method, make_method("logistic"))
        more = {"groups": weaves.patient[:36], "unlabelled": weaves[["photo"]][36:48]}
        more = {f"{steps.steps[0][0]}__{key}": value for key, value in more.items()}
        return steps.fit(weaves[["photo"]][:36], weaves.outcome[:36], **more)

    first, again = (fitted().predict_proba(weaves[["photo"]][-5:]) for _ in range(2))
    np.testing.assert_array_equal(first, again)
    assert np.ptp(first[:, 0]) > 0


@pytest.mark.parametrize("name", ON_ROWS)
def test_method_takes_sequences_and_awkward_rows(name, pupils):
    table = pupils[:60].drop(columns="outcome").assign(math_s2=lambda t: t.math_s2.mask(t.club > 1))
    rng = np.random.default_rng(0)
    for X, y in [
        (table, pupils.outcome[:60]),
        (rng.normal(size=(5, 1)), [0, 0, 0, 0, 1]),
        (np.repeat(rng.normal(size=(2, 3)), 20, axis=0), np.arange(40) % 20),
    ]:
        z = make_method(name, epochs=2).fit_transform(
            X, y, groups=np.arange(len(y)) // 2, unlabelled=X[:3]
        )
        assert len(z) == len(y)
        assert np.isfinite(z).all()


@pytest.mark.parametrize("name", [name for name in ON_ROWS if not make_method(name).labelled])
def test_self_supervised_method_reads_no_label(name):
    X, y = clusters(40, 0)
    more = {"groups": np.arange(40) // 2, "unlabelled": X[:8] + 1}
    first, other = (
        make_method(name, epochs=2, random_state=0).fit_transform(X, own, **more)
        for own in (y, None)
    )
    np.testing.assert_array_equal(first, other)


def test_simsiam_has_one_set_of_weights_and_byols_copy_moves_by_its_average_alone(students):
    X = clusters(32, 0)[0]
    for name, settings in ("simsiam", {}), ("byol", {"momentum": 1}), ("byol", {"rate": 1e-30}):
        make_method(name, epochs=2, random_state=0, **settings).fit(X)
    (simsiam, _), (byol, _), (untrained, _) = students
    assert {name.partition(".")[0] for name, _ in simsiam.named_parameters()} == {
        "encoder",
        "head",
        "predictor",
    }
    torch.testing.assert_close(byol.slow.copies[0][0].weight, untrained.encoder[0].weight)
    assert not torch.equal(byol.encoder[0].weight, untrained.encoder[0].weight)


def test_tsc_matches_classes_and_targets_one_to_one_and_keeps_a_short_queue(students):
    make_method("tsc", epochs=30, random_state=0).fit(*clusters(128, 0))
    ((s, _),) = students
    assert sorted(s.matched.tolist()) == [0, 1, 2]
    assert (s.centroids @ s.targets.T).argmax(1).tolist() == s.matched.tolist()
    assert len(s.queue.keys) == 64


def test_sdclr_prunes_a_twin_afresh_each_epoch_and_leaves_the_network_dense(monkeypatch):
    network, x = dense(20, 50, 10), torch.randn(8, 20)
    twin, before = _sdclr.PrunedTwin(network), deepcopy(network.state_dict())
    twin.prune(0.9)
    assert sum(mask.sum() for mask in twin.masks) == 150
    twin(x).square().sum().backward()
    torch.testing.assert_close(network.state_dict(), before)  # its batch norm's statistics too
    assert ((network[0].weight.grad != 0) <= twin.masks[0]).all()
    assert network[1].weight.grad is None is not twin.twin[1].weight.grad
    masks, prune = [], _sdclr.PrunedTwin.prune
    monkeypatch.setattr(
        _sdclr.PrunedTwin,
        "prune",
        lambda t, share: prune(t, share) or masks.append(t.masks[0].clone()),
    )
    make_method("sdclr", epochs=3).fit(clusters(64, 0)[0])
    assert len(torch.stack(masks).unique(dim=0)) == 3


def test_mak_prefers_hard_rows_and_skips_outliers_and_copies():
    rng = np.random.default_rng(0)
    seeds, pool = (unit(rng.normal([1, 0, 0], 0.1, (n, 3))) for n in (50, 40))
    pool[:4], pool[5] = -pool[:4], pool[4]
    difficulty = np.r_[np.full(4, 1.0), np.full(10, 1.0), np.zeros(26)]
    chosen = _mak.choose(seeds, pool, difficulty, 6)
    assert len(chosen) == 6
    assert {*chosen} < {*range(4, 14)}
    assert not {4, 5} <= {*chosen}


def test_partners_obey_their_filter_and_differ_where_they_can():
    rng = np.random.default_rng(0)
    groups, side = rng.integers(40, size=100), rng.integers(-1, 2, size=(100, 1))
    rows = np.tile(np.arange(100), 20)
    found = Partners(groups, side).draw(rows, rng)
    able = np.array(
        [((groups == groups[n]) & (side[:, 0] == 1 - side[n]) & (side[n] >= 0)).any() for n in rows]
    )
    assert ((found != rows) == able).all()
    assert (groups[found] == groups[rows]).all()
    assert (side[found] + side[rows] == 1)[able].all()
    assert len({*zip(rows[able], found[able], strict=True)}) > able[:100].sum()


def test_medaug_pairs_by_patient_and_metadata(weaves, woven, students):
    about = pd.DataFrame({"Study": np.arange(96) // 48, "side": ["left"] * 24 + ["right"] * 72})
    method = make_method("medaug", **SMALL, epochs=1, same="study", different="side")
    method.fit(woven, groups=weaves.patient, metadata=about)
    ((s, run),) = students
    assert method._partners(s, run, np.array([1, 25, 50])).tolist() == [25, 1, 50]
    with pytest.raises(RarebirdError, match="needs --groups"):
        method.fit(woven)


def test_micle_ends_with_one_pair_of_different_rows_from_each_case(students):
    groups = np.r_[np.arange(60) // 3, 20, 21]
    method = make_method("micle", epochs=2, batch=64).fit(clusters(62, 0)[0], groups=groups)
    ((s, run),) = students
    (rows,) = method._batches(run, np.random.default_rng(0), 0.75)
    partners = method._partners(s, run, rows)
    assert sorted(groups[rows]) == [*range(22)]
    assert (groups[partners] == groups[rows]).all()
    assert ((partners == rows) == (rows >= 60)).all()


def test_disco_draws_near_a_teacher_that_never_changes(woven, students):
    method = make_method("disco", **SMALL, epochs=10, teacher="test_vit.random").fit(woven)
    ((s, run),) = students
    teacher, side = s.outside
    fresh = make_method("photos", model="test_vit.random", side=side).start().network
    torch.testing.assert_close(teacher.state_dict(), fresh.state_dict())
    (x,) = s.views("none", run.rows)
    taught = teacher(
        torch.nn.functional.interpolate(x, side, mode="bilinear").to(teacher.mean.dtype)
    )
    assert torch.cosine_similarity(s.embed(x)[0], taught).mean() > 0.5
    assert method.trace_.loss[-1] < method.trace_.loss[0]


def test_hcle_scores_the_rare_class_without_learning_from_it(photos_of, tmp_path):
    def scores(seed):
        paths = [
            *sorted(photos_of(tmp_path / "a").glob("clear/*")),
            *sorted(photos_of(tmp_path / str(seed), 30, seed).glob("spot/*")),
        ]
        method = make_method("hcle", **SMALL, epochs=15).fit(
            paths, [own.parent.name for own in paths]
        )
        return method.novelty_.apply(with_photos(new))

    new = sorted(photos_of(tmp_path / "new", 30, 5).glob("*/*"))
    np.testing.assert_array_equal(first := scores(1), scores(2))
    assert roc_auc_score([own.parent.name == "spot" for own in new], first) > 0.9


class NoWaiting(TorchDispatchMode):
    """Fails at whatever would make the host wait for a GPU: a value read, or a shape by content."""

    WAITS = (
        "_local_scalar_dense",
        "nonzero",
        "masked_select",
        "unique",
        "bincount",
        "check_errors",
    )

    def __torch_dispatch__(self, operation, types, arguments=(), keywords=None):
        name = operation.__name__
        assert not any(word in name for word in self.WAITS), name
        if name.startswith(("index.", "index_put")):
            assert all(own is None or own.dtype != torch.bool for own in arguments[1]), name
        return operation(*arguments, **(keywords or {}))


@pytest.mark.parametrize("name", [*METHODS, *list_methods("loss")])
def test_a_step_never_waits_for_the_device(name, weaves, woven, monkeypatch):
    steps = []
    monkeypatch.setattr(loop, "_FEW_STEPS", 0)  # What follows a short run is no step.

    def train(network, rates, batches, loss_of, *more, **settings):
        def watched(batch):
            with NoWaiting():
                steps.append(loss_of(batch))
            return steps[-1]

        return loop.train(network, rates, batches, watched, *more, **settings)

    for module in ("pretraining._base", "neural.classifier"):
        monkeypatch.setattr(f"rarebird.{module}.train", train)
    X, y = woven[:16], weaves.outcome[:16]
    if name in METHODS:
        teacher = {"teacher": "test_vit.random"} if name == "disco" else {}
        method = make_method(name, **SMALL, epochs=2, **teacher)
        method.learn(X, y, groups=np.arange(16) // 2, unlabelled=woven[16:24])
    else:
        make_method("cnn", **SMALL, side=16, epochs=2, loss=name).fit(X, y)
    assert steps


def test_a_setting_with_no_effect_is_reported():
    rows = np.random.default_rng(0).normal(size=(32, 4))
    method = make_method("byol", epochs=1, temperature=0.3, model="resnet50").fit(rows)
    assert "no use for 'temperature', 'model'" in method.notes_[0]
