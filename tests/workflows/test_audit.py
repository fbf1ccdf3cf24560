import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

import rarebird
from rarebird import RarebirdError


def decisions(n=2000, seed=0, bias=0.0):
    rng = np.random.default_rng(seed)
    sex, y = rng.choice(list("fm"), n), (rng.random(n) < 0.4).astype(int)
    p = 1 / (1 + np.exp(1 - 2 * y - bias * (sex == "m") + rng.normal(size=n)))
    return pd.DataFrame(
        {"sex": sex, "age": rng.integers(18, 80, n), "y": y, "said": (p > 0.5) * 1, "p": p}
    )


def audit(table, **flags):
    return rarebird.audit(table, **{"target": "y", "predicted": "said", "sensitive": "sex"} | flags)


@given(st.integers(0, 99))
def test_rates_are_scikit_learns_in_every_intersection(seed):
    table = decisions(300, seed)
    found = audit(table, sensitive="sex,age:50", score="p").to_frame().set_index("group")
    for (sex, old), own in table.groupby(["sex", table.age >= 50]):
        line = found.loc[f"{sex}, {'50 and over' if old else 'under 50'}"]
        assert (line.rows, line.events, line.predicted) == (len(own), own.y.sum(), own.said.sum())
        assert line.recall == pytest.approx(metrics.recall_score(own.y, own.said))
        assert line.precision == pytest.approx(metrics.precision_score(own.y, own.said))
        assert line.false_positive_rate == pytest.approx(own.said[own.y == 0].mean())
        assert line.roc_auc == pytest.approx(metrics.roc_auc_score(own.y, own.p))
        assert line.calibration == pytest.approx(own.p.mean() - own.y.mean())
        assert line.recall_low < line.recall <= line.recall_high


@pytest.mark.parametrize(
    ("n", "bias", "verdict", "words"),
    [
        (8000, 0, "none", "no gap was found"),
        (60, 0, "unclear", "too few rows"),
        (2000, 1, "gap", "differ"),
    ],
)
def test_no_gap_is_told_apart_from_too_few_rows(n, bias, verdict, words):
    result = audit(decisions(n, bias=bias))
    assert result.fairness.views[0].gaps["recall"].verdict == verdict
    assert words in result.summary[0]


def test_chance_gaps_among_many_small_groups_are_seldom_claimed():
    tables = (decisions(400, seed).assign(sex=np.arange(400) % 10) for seed in range(40))
    gaps = [audit(t, kind="sex=category").fairness.views[0].gaps["recall"] for t in tables]
    assert sum(gap.verdict == "gap" for gap in gaps) <= 4


def test_a_group_with_no_events_has_no_recall_and_a_blank_is_a_group():
    table = decisions().eval("said = y")
    table.loc[table.index[table.y == 0][:30], "sex"] = None
    (view,) = audit(table).fairness.views
    assert [(g.name, g.rates["recall"].value) for g in view.groups] == [
        ("f", 1),
        ("m", 1),
        ("(blank)", None),
    ]
    assert view.gaps["recall"].value == 0


def test_scores_conditions_and_stand_ins(write, tmp_path, command):
    table = decisions().assign(decile=lambda t: np.ceil(10 * t.p), sex=lambda t: "<b>" + t.sex)
    table["title"] = table.sex.map({"<b>f": "Ms", "<b>m": "Mr"})
    line = "audit", write(table), "--target", "y", "--sensitive", "sex", "-o", tmp_path, "--force"
    reports = []
    for flags in (["decile>=6"], ["decile", "--threshold", 6], ["p"], ["said"]):
        assert command(*line, "--predicted", *flags)[0] == 0
        reports.append(json.loads((tmp_path / "report.json").read_text()))
    assert len({own["metrics"]["accuracy"]["value"] for own in reports}) == 1
    assert ["roc_auc" in own["metrics"] for own in reports] == [True, True, True, False]
    assert [own["column"] for own in reports[0]["fairness"]["proxies"]] == ["title"]
    assert "<b>f" not in (tmp_path / "report.html").read_text()
    with pytest.raises(RarebirdError, match="but the classes are"):
        audit(table, predicted="title")


def test_several_classes_go_one_against_the_rest():
    table = decisions().assign(y=lambda t: t.age % 3, said=lambda t: t.age % 3 % 2)
    recalls = {v.label: v.groups[0].rates["recall"].value for v in audit(table).fairness.views}
    assert recalls == {"0": 1, "1": 1, "2": 0}


def test_a_sensitive_column_is_audited_but_no_feature(pupils, quick):
    result = quick(pupils, sensitive="sex")
    assert "sex" not in result.report.columns
    assert result.report.fairness.proxies[0].column == "club"
    assert len(rarebird.predict(result.model, pupils.drop(columns="sex"))) == 600
    assert rarebird.evaluate(result.model, pupils).report.fairness.views[0].columns == ["sex"]
    again = rarebird.evaluate(result.model, pupils, sensitive="school").report
    assert [own.name for own in again.fairness.views[0].groups] == ["A", "B"]
    assert "sex" in quick(pupils, sensitive="sex", use="sex,math_s1").report.columns


def test_a_score_may_run_the_other_way():
    table = decisions().eval("grade = 100 - 100 * p")
    auc = audit(table, predicted="p").metrics["roc_auc"].value
    assert audit(table, predicted="grade<50").metrics["roc_auc"].value == pytest.approx(auc)
    assert "worse than chance" in audit(table, predicted="grade", threshold=50).summary[0]
    assert (
        audit(table.astype({"said": bool})).metrics["accuracy"].value
        == (table.y == table.said).mean()
    )


def test_a_gap_that_only_an_intersection_shows_reaches_the_summary():
    table = decisions(4000).assign(old=lambda t: t.age % 2)
    table["said"] = table.y * ((table.sex == "m") == table.old)
    assert (
        audit(table, sensitive="sex,old").summary[2].startswith("By sex × old, the groups differ")
    )
