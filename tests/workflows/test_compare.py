import json
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import rarebird
from rarebird import RarebirdError
from rarebird.catalog import list_methods
from rarebird.encoders import ColumnEncoder
from rarebird.extras import installed
from rarebird.samplers import Smote
from rarebird.study.outcomes import Cache

GRID = {"target": "outcome", "sampler": ["smote", "rus"], "learner": ["logistic", "knn"]}


def test_default_is_one_of_each_family_against_no_remedy(clinic, tmp_path):
    result = rarebird.compare(clinic, target="outcome", folds=3, output=tmp_path)
    table = pd.read_csv(tmp_path / "results.csv")
    assert result.baseline.recipe == "lightgbm"
    assert {"smote + lightgbm", "lightgbm:balance=1", "adac2", "balanced-forest"} < {*table.recipe}
    assert table.balanced_accuracy.is_monotonic_decreasing
    assert result.summary[0].startswith("Nothing beat the baseline")
    assert json.loads((tmp_path / "report.json").read_text())["metrics"]["mcc"]["low"] > 0


def test_a_real_difference_is_found(clinic_of):
    learners = ["decision-tree:depth=1,leaf=400", "logistic"]
    result = rarebird.compare(clinic_of(600), target="outcome", learner=learners)
    assert [line.verdict for line in result.results] == ["better", "baseline"]


@pytest.mark.parametrize(
    "flags", [[], ["--holdout", "0.3"], ["--split-by", "seen"], ["--test", "new rows.csv"]]
)
def test_the_printed_command_gives_the_winners_figures(
    flags, clinic, clinic_of, tmp_path, monkeypatch, command
):
    monkeypatch.chdir(tmp_path)
    clinic.to_csv("it's.csv", index=False)
    clinic_of(90, seed=1).to_csv("new rows.csv", index=False)
    grid = "--target outcome --sampler smote:k=3 --select anova:k=2 --learner knn --seed 4 -o out"
    code, out, _ = command("compare", "it's.csv", *grid.split(), *flags)
    assert code == command(*shlex.split(out.split("To train the first: rarebird")[1]))[0] == 0
    first, again = (json.loads(Path(d, "report.json").read_text()) for d in ("out", "best"))
    for name in ("balanced_accuracy", "brier"):
        assert first["metrics"][name]["value"] == pytest.approx(again["metrics"][name]["value"])


def test_shared_steps_run_once_and_jobs_change_nothing(clinic, monkeypatch):
    alone, calls = rarebird.compare(clinic, **GRID, jobs=1).to_frame(), []
    for owner, name in (Smote, "resample"), (ColumnEncoder, "fit_transform"):
        real = getattr(owner, name)
        monkeypatch.setattr(owner, name, lambda *a, f=real: calls.append(f.__name__) or f(*a))
    pd.testing.assert_frame_equal(rarebird.compare(clinic, **GRID, jobs=3).to_frame(), alone)
    assert sorted(calls) == ["fit_transform"] * 5 + ["resample"] * 5


def test_plain_decisions_are_the_papers(clinic):
    table = rarebird.compare(
        clinic, target="outcome", learner="logistic", sampler="none", decisions=["plain", "tuned"]
    ).to_frame()
    plain, tuned = (table[table.decisions == kind].iloc[0] for kind in ("plain", "tuned"))
    assert plain.accuracy > tuned.accuracy
    assert plain.balanced_accuracy < tuned.balanced_accuracy


def test_a_failing_recipe_is_listed_and_the_rest_go_on(clinic):
    flags = {"target": "outcome", "use": "ward,marker", "learner": "logistic"}
    result = rarebird.compare(clinic, **flags, sampler=["nras:least=6", "ros"])
    assert [line.verdict for line in result.results].count("failed") == 1
    assert "Lower `least`" in result.findings[0].message
    assert result.to_frame().balanced_accuracy.notna().sum() == 2


def test_a_stopped_run_resumes_and_nothing_stale_is_reused(clinic, tmp_path, monkeypatch):
    real = Cache.write

    def write(self, task, outcome):
        if len(list(tmp_path.glob(".fits/*.fit"))) == 7:
            raise KeyboardInterrupt
        real(self, task, outcome)

    with monkeypatch.context() as patch:
        patch.setattr(Cache, "write", write)
        with pytest.raises(KeyboardInterrupt):
            rarebird.compare(clinic, **GRID, output=tmp_path, jobs=1)
    next(tmp_path.glob(".fits/*.fit")).write_bytes(b"PK cut short")
    resumed = rarebird.compare(clinic, **GRID, output=tmp_path)
    assert resumed.fits == {"all": 30, "reused": 6}
    pd.testing.assert_frame_equal(resumed.to_frame(), rarebird.compare(clinic, **GRID).to_frame())
    clinic.loc[0, "marker"] += 0.01
    for seed in (0, 1):
        again = rarebird.compare(clinic, **GRID, output=tmp_path, force=True, seed=seed)
        assert again.fits["reused"] == 0


def test_shuffled_labels_score_at_chance_after_every_sampler_and_selector():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(400, 6))).add_prefix("x").assign(y=rng.random(400) < 0.3)
    steps = [name + ":tries=5" * ("rbo" in name) for name in list_methods("sampler")]
    steps = ["cvae:steps=50", "smote:by=group", *(name for name in steps if name != "cvae")]
    frame["sex"] = rng.choice(list("fm"), 400)
    steps += [f"{name}:k=4" for name in list_methods("select")]
    result = rarebird.compare(
        frame,
        target="y",
        sensitive="sex",
        folds=3,
        recipe=[f"{step} + knn" for step in steps if "cvae" not in step or installed("torch")],
        decisions="plain",
    )
    assert result.to_frame().balanced_accuracy.between(0.42, 0.58).all()
    assert "better" not in {line.verdict for line in result.results}


def test_costs_rank_lowest_first(clinic, write):
    costs = write("actual,ill,well\nill,0,9\nwell,1,0\n")
    assert (
        rarebird.compare(clinic, **GRID, optimize=f"cost={costs}")
        .to_frame()
        .cost.is_monotonic_increasing
    )


def test_a_title_stays_text(clinic):
    result = rarebird.compare(clinic, **GRID, folds=2, title=r"<b>50% \input{x}")
    assert r"50\% \textbackslash{}input\{x\}" in result.to_latex()
    assert "<b>50" not in result.to_html()


def test_a_wrapper_cannot_follow_a_sampler(clinic):
    with pytest.raises(RarebirdError, match="must come before the sampler"):
        rarebird.compare(clinic, target="outcome", recipe="smote + forward + logistic")


@pytest.mark.parametrize(
    "path", sorted(Path(__file__).parents[1].glob("store/saved/*/*.toml")), ids=lambda p: p.stem
)
def test_study_files_of_earlier_releases_span_the_same_grid(path, clinic):
    recipes = set(rarebird.compare(path, data=clinic).to_frame().recipe)
    assert recipes == set(path.with_suffix(".txt").read_text().splitlines())


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('samplr = "smote"', "Did you mean 'sampler'"),
        ('sampler = "smot"', "Did you mean 'smote'"),
        ('folds = "five"', "whole number"),
        ('scheduler = "tcp://localhost:1"', "cannot be set in a study file"),
        ("title = “curly”", "straight quotes"),
        ('data = "gone.csv"', "Give the table with --data"),
    ],
)
def test_a_bad_study_is_explained(line, message, write):
    with pytest.raises(RarebirdError, match=message):
        rarebird.compare(write(f'target = "outcome"\n{line}\n', "study.toml"))


def test_the_difference_is_the_gap_between_the_scores(clinic):
    clinic["site"] = np.where(clinic.outcome == "ill", clinic.index % 3, clinic.index % 5)
    result = rarebird.compare(clinic, **GRID, groups="site", optimize="recall@precision=0.9")
    table, base = result.to_frame(), result.baseline.metrics["average_precision"].value
    table = table[table.verdict != "baseline"]
    np.testing.assert_allclose(table.difference, table.average_precision - base)
    assert result.after_picking >= table.average_precision.min()
