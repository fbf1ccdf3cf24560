import numpy as np
import pandas as pd
import pytest

import rarebird


@pytest.fixture
def rng():
    return np.random.default_rng(1)


@pytest.fixture
def cohort(clinic_of):
    return clinic_of(1500)


def left_out(frame, target="outcome"):
    findings = rarebird.read(frame, target=target).attrs["findings"]
    return {f.column: f.code for f in findings if f.leaves_out_column}


@pytest.mark.parametrize(
    ("value", "otherwise"),
    [(None, 0), (None, np.nan), (1, 0), ("ja", "nein"), ("IV", "keine"), (None, -1)],
)
def test_a_value_for_most_of_one_class_and_nobody_else(value, otherwise, cohort, rng):
    treated = (cohort.outcome == "ill") & (rng.random(1500) < 0.6)
    treated[(cohort.outcome == "well").idxmax()] = True  # One slip does not hide it.
    column = np.where(treated, rng.lognormal(7, 1, 1500) if value is None else value, otherwise)
    assert left_out(cohort.assign(extra=column)) == {"extra": "leak-blanks"}


def test_a_strong_sign_that_others_have_too_stays(cohort, rng):
    fever = rng.random(1500) < np.where(cohort.outcome == "ill", 0.8, 0.05)
    male = (cohort.outcome == "well") & (rng.random(1500) < 0.6)
    assert left_out(cohort.assign(fever=fever + 0, male=male + 0)) == {}


@pytest.mark.parametrize("form", ["small steps", "large steps", "falling", "dates"])
def test_a_reference_that_runs_through_a_sorted_file(form, cohort, rng):
    steps = np.cumsum(rng.integers(1, 9 if form == "small steps" else 5000, 1500))
    ref = {
        "falling": 10**7 - steps,
        "dates": np.datetime64("2020-01-01T00:00") + steps.astype("m8[m]"),
    }.get(form, steps)
    frame = cohort.sort_values("outcome").assign(ref=ref)
    assert list(left_out(pd.concat([frame, frame.head(2), frame.tail(1)]))) == ["ref"]


def test_a_file_sorted_by_a_measurement_keeps_it(cohort):
    assert left_out(cohort.sort_values("marker")) == {}


@pytest.mark.parametrize(
    ("name", "earliest", "latest"),
    [
        ("fu_days", 0, 3000),
        ("time", 0, 3000),
        ("days", 300, 3000),
        ("days_to_last_contact", 0, 3000),
        ("zz", 1500, 3000),
        ("zz", 1826, 1826),
    ],
)
def test_follow_up_time_is_left_out(name, earliest, latest, cohort, rng):
    event = rng.exponential(9000 * np.exp(-(cohort.marker - 5) / 3))
    end = rng.uniform(earliest, latest, 1500)
    frame = cohort.assign(outcome=event < end, **{name: np.minimum(event, end).round()})
    assert left_out(frame) == {name: "leak-follow-up"}


def test_durations_and_scores_that_are_lower_in_cases_stay(cohort, rng):
    score, even = rng.uniform(0, 100, 1500).round(), rng.uniform(0, 365, 1500).round()
    ill = score / 20 + even / 60 + rng.logistic(size=1500) < 3
    frame = cohort.assign(
        outcome=ill,
        score=score,
        even=even,
        months_employed=rng.exponential(np.where(ill, 10, 40)).round(),
        days_since_visit=rng.uniform(0, np.where(ill, 200, 400)).round(),
        followup_visits_prior_year=rng.poisson(np.where(ill, 2, 4)),
        reaction_time=rng.normal(np.where(ill, 250, 300), 30).round(),
    )
    assert left_out(frame) == {}


@pytest.mark.parametrize(
    ("target", "honest", "recorded"),
    [
        ("stroke", "stroke_volume", "stroke_type"),
        ("cancer", "cancer_antigen_125", "date_of_cancer_diagnosis"),
        ("fall", "fall_semester_gpa", "FallCause"),
        ("fall", "fall_risk_score", "fall_confidence"),
    ],
)
def test_a_name_drops_only_what_records_the_outcome(target, honest, recorded, cohort, rng):
    frame = cohort.rename(columns={"outcome": target, "marker": honest})
    assert left_out(frame.assign(**{recorded: rng.integers(3, size=1500)}), target) == {
        recorded: "leak-name"
    }


def test_a_column_that_carries_the_skill_is_named_with_the_score_without_it(
    cohort, rng, quick, found
):
    frame = cohort.assign(
        marker=rng.normal(size=1500), stay=rng.normal(2.5 * (cohort.outcome == "ill"))
    )
    result = quick(frame)
    about = result.report.one_column
    assert found(result, "one-column") == [about.column] == ["stay"]
    assert about.roc_auc == result.report.metrics["roc_auc"].value
    dropped = (
        quick(frame, drop="stay", learner=None, effort="quick").report.metrics["roc_auc"].value
    )
    assert about.roc_auc_without == pytest.approx(dropped, abs=0.05)
    assert any(
        "'stay'" in line and f"{about.roc_auc_without:.2f}" in line
        for line in result.report.summary
    )


def test_a_column_that_another_can_replace_is_not_named(cohort, rng, quick, found):
    assert not found(
        quick(cohort.assign(again=cohort.marker + rng.normal(0, 0.5, 1500))), "one-column"
    )


@pytest.mark.parametrize("word", ["unknown", "NA", "Pending review", "?", "sin dato"])
def test_a_few_placeholders_are_unlabelled_rows(word, clinic, quick, write, found):
    clinic.loc[:14, "outcome"] = word
    result = quick(write(clinic))
    assert list(result.model.classes_) == ["ill", "well"]
    assert (result.predictions.fold == "unused").sum() == 15
    assert not found(rarebird.evaluate(result.model, write(clinic)), "unseen-class")
    assert quick(write(clinic), target="outcome=ill").report.validation["rows"] == 285


def test_a_placeholder_that_is_common_or_asked_for_is_a_class(clinic, quick):
    few, many = (
        clinic.assign(outcome=clinic.outcome.where(clinic.index >= n, "unknown")) for n in (15, 60)
    )
    assert "unknown" in quick(many).model.classes_
    assert "unknown" in quick(few, positive="Unknown").model.classes_
    assert "unknown" in quick(few.replace("ill", "well")).model.classes_


@pytest.mark.parametrize("verb", ["fit", "Classifier", "compare"])
def test_every_column_left_out_raises_a_warning(verb, clinic):
    frame = clinic.assign(site="here", line=np.arange(300), copy=clinic.outcome)
    options = {"target": "outcome", "learner": "logistic"}
    calls = {
        "fit": lambda: rarebird.fit(frame, **options),
        "Classifier": lambda: rarebird.Classifier(**options).fit(frame),
        "compare": lambda: rarebird.compare(frame, sampler="none", **options),
    }
    with pytest.warns(rarebird.RarebirdWarning) as caught:
        calls[verb]()
    assert sorted(str(w.message).split("'")[1] for w in caught) == ["copy", "line", "site"]
    assert {w.filename for w in caught} == {__file__}


def test_the_summary_says_that_sensitive_columns_were_not_used(clinic, quick):
    said = "The sensitive column 'ward' was not used as a predictor."
    assert said in quick(clinic, sensitive="ward").report.summary
    assert said not in quick(clinic, sensitive="ward", keep="ward").report.summary


def test_follow_up_as_a_pair_of_dates(cohort, rng):
    event, end = rng.exponential(6000, 1500), rng.uniform(500, 3000, 1500)
    last = pd.to_datetime(cohort.seen) + pd.to_timedelta(np.minimum(event, end).round(), "D")
    assert left_out(cohort.assign(outcome=event < end, last_contact=last)) == {
        "last_contact": "leak-follow-up"
    }
