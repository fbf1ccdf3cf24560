import re

import numpy as np
import pytest

import rarebird


def test_page_is_one_offline_file_with_the_summary_first(run):
    result, folder = run
    page = (folder / "report.html").read_text(encoding="utf-8")
    assert not re.search(r"https?:|<script|<link|<img|src=", page)
    assert page.count("<svg") == 4
    assert page.index("Of 100") < page.index("Findings") < page.index("Balanced accuracy")
    assert "prevalence of ill is 1%" in page
    assert result.report.data_hash in page
    ids = re.findall(r' id="([^"]+)"', page)
    assert len(ids) == len(set(ids))


def test_summary_states_the_confusion_matrix(run):
    report = run[0].report
    (found, missed), (alarms, spared) = report.confusion
    assert f"finds {100 * found / (found + missed):.0f} " in report.summary[0]
    assert f"for {100 * alarms / (alarms + spared):.0f} of 100" in report.summary[1]
    assert "Always guessing 'well' finds none" in "".join(report.summary)


@pytest.mark.parametrize("aim", ["balanced-accuracy", "f1", "specificity@recall=0.9"])
@pytest.mark.parametrize("holdout", [None, 0.3])
def test_curves_pass_through_the_saved_threshold(clinic, quick, aim, holdout):
    result = quick(clinic, optimize=aim, holdout=holdout)
    report, threshold = result.report, result.model.threshold_
    (curve,) = report.curves.ranking
    assert curve.decisions in zip(
        curve.recall, curve.precision, curve.false_positive_rate, strict=True
    )
    assert curve.decisions[0] == report.classes[0]["sensitivity"].value
    (found, _), (alarms, _) = report.confusion
    benefit = (found - alarms * threshold / (1 - threshold)) / np.sum(report.confusion)
    assert report.curves.decision.at_saved_threshold == pytest.approx(benefit)


def test_users_text_stays_text(clinic, quick):
    hostile = "<script>alert(1)</script> $\\oops{$ {{7*7}}"
    frame = clinic.replace({"outcome": {"ill": hostile}, "ward": {"south": hostile}})
    frame = frame.rename(columns={"marker": "<img src=x>"})
    result = quick(frame)
    for page in (result.report.to_html(), rarebird.explain(result.model, frame[:9]).to_html()):
        assert not re.search("<script|<img", page)
        assert "&lt;script&gt;" in page


def test_no_row_is_in_the_report(clinic, quick):
    frame = clinic.assign(who=[f"canary{i}" for i in range(300)], income=clinic.income + 777_000)
    report = quick(frame, id="who").report
    for view in (report.to_html(), report.to_json()):
        assert "canary" not in view
        assert not any(str(value) in view for value in frame.income)
