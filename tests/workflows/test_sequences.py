import numpy as np
import pandas as pd
import pytest

import rarebird
from rarebird import RarebirdError
from rarebird.catalog import make_method
from rarebird.data.sequences import recognise
from rarebird.forms import Sequences
from rarebird.learners import Gru
from rarebird.samplers import Smote


@pytest.mark.parametrize(
    ("names", "measures"),
    [
        ("gpa_s1,gpa_s2,gpa_s10,sat", ["gpa"]),
        ("nilai_fisika_s3,nilai_fisika_s4,nilai_rata", ["nilai fisika"]),
        ("G1,G2", ["g"]),
        ("Year 1 Sem 1 GPA,Year 1 Sem 2 GPA,Year 2 Sem 1 GPA,art_y1s1,art_y1s2", ["gpa", "art"]),
        ("Grade 10 Math,Grade 11 Math,IPA Semester I,IPA Semester II", ["math", "ipa"]),
        ("vitamin_d2,vitamin_d3,area_m2,area_m3", []),
        ("Sem 1 Math,Sem 2 Math,Sem 1 Art,Sem 2 Art", ["math", "art"]),
        ("Units 1st sem (grade),Units 2nd sem (grade)", ["units grade"]),
        ("mathSem1,mathSem2,income_2019,income_2020", ["math", "income"]),
        ("Q1,Q2,Q3,item_1,item_2,phq_q1,phq_q2,V1,V2,x1,x2,s1,s2,T3,T4,vitamin_b6,vitamin_b12", []),
    ],
)
def test_recognising_wide_columns(names, measures):
    assert list(Sequences.of(recognise(names.split(","))).measures) == measures


def test_sequences_are_shown_and_can_be_overridden(pupils, quick, found):
    result = rarebird.fit(pupils, target="outcome", effort="quick")
    assert found(result, "sequences")
    assert result.report.columns["math_s2"] == "sequence"
    assert "trends" in result.report.leaderboard[1]["recipe"]
    assert "sequence" not in quick(pupils, sequence="none").report.columns.values()
    pupils.columns = ["fall", "winter", "spring", "summer", *pupils.columns[4:]]
    with pytest.raises(RarebirdError, match="--sequence"):
        quick(pupils, learner="gru")
    named = quick(pupils, learner="gru", sequence="math=fall,winter,spring,summer", folds=2).report
    assert (named.metrics["roc_auc"].value > 0.75, len(named.losses)) == (True, 2)
    assert "Loss curves" in named.to_html()


def long_form(pupils):
    table = pd.wide_to_long(
        pupils.rename_axis("pupil").reset_index(), "math", "pupil", "term", sep="_s"
    )
    return table.reset_index().sample(frac=0.85, random_state=0)


@pytest.mark.parametrize("time", ["number", "label", "date"])
def test_a_long_file_with_gaps(time, pupils, quick, write, tmp_path):
    table = long_form(pupils)
    if time == "label":
        table["term"] = "Sem " + table.term.astype(str)
    elif time == "date":
        table["term"] = pd.Timestamp("2020") + pd.to_timedelta(table.pupil + 180 * table.term, "D")
    result = quick(write(table), id="pupil", time="term", output=tmp_path)
    assert result.report.validation["rows"] == table.pupil.nunique()
    assert result.report.metrics["roc_auc"].value > 0.75
    new = table.drop(columns="outcome")
    every, one = (
        rarebird.predict(tmp_path, own).set_index("pupil") for own in (new, new[new.pupil == 7])
    )
    pd.testing.assert_frame_equal(one, every.loc[["7"]])


def test_calendar_periods_keep_their_order_and_serve_the_next_cohort(pupils, quick):
    table = long_form(pupils)

    def cohort(year):
        names = {n: f"Sem {2 - n % 2} {year + (n > 2)}" for n in range(1, 5)}
        return table.assign(term=table.term.map(names))

    wide = rarebird.read(cohort(2019), target="outcome", id="pupil", time="term").dropna()
    np.testing.assert_array_equal(
        wide.filter(like="math"), pupils.filter(like="math").loc[wide.pupil]
    )
    model = quick(cohort(2019), id="pupil", time="term").model
    np.testing.assert_allclose(*(model.predict_proba(cohort(y)) for y in (2019, 2023)), atol=1e-5)


def test_an_ambiguous_long_file_is_refused(pupils, quick):
    table = long_form(pupils)
    with pytest.raises(RarebirdError, match="same --id and 'term'"):
        quick(pd.concat([table, table[:1]]), id="pupil", time="term")
    with pytest.raises(RarebirdError, match="'outcome' changes within"):
        quick(table.assign(outcome=table.term % 2), id="pupil", time="term")
    with pytest.raises(RarebirdError, match="order of the periods"):
        quick(table.assign(term=table.term.map(dict(enumerate("-abcd")))), id="pupil", time="term")


@pytest.mark.parametrize("name", ["gru", "lstm"])
def test_the_saved_network_is_pytorchs_and_minds_the_order(name, monkeypatch):
    from rarebird.neural import shallow

    rng, seen, real = np.random.default_rng(0), [], shallow._teach
    X = rng.normal(size=(400, 4, 2))
    y = X[:, 3, 0] > X[:, 0, 0]
    X[::5, 1], X[0], X[1, 2:] = np.nan, np.nan, np.nan
    monkeypatch.setattr(shallow, "_teach", lambda *a, **k: seen.append(a[3]) or real(*a, **k))
    model = make_method(name, random_state=0)
    frame = pd.DataFrame(
        X.reshape(400, -1), columns=[f"{m}_s{t}" for t in range(4) for m in ("aa", "bb")]
    )
    model.fit(frame, y, validation=(frame, y))
    features = seen[0](np.arange(400)).detach().numpy()
    np.testing.assert_allclose(
        model.predict_proba(frame), model.form_.steps[-1].apply(features), atol=1e-5
    )
    model = make_method(name, random_state=0).fit(X, y)
    assert model.score(X, y) > 0.9 > 0.2 > model.score(X[:, ::-1], y)


def test_early_stopping_rows_are_real_and_no_parents(pupils, quick, monkeypatch):
    parents, resample, fit, checked = [], Smote.resample, Gru.fit, []
    monkeypatch.setattr(
        Smote, "resample", lambda self, X, *a: parents.append(set(X.index)) or resample(self, X, *a)
    )

    def spy(self, X, y, weights, **more):
        rows = set(more["validation"][0].index)
        checked.append(rows <= parents[-2] and rows.isdisjoint(parents[-1]))
        return fit(self, X, y, weights, **more)

    monkeypatch.setattr(Gru, "fit", spy)
    quick(pupils, sampler="smote", learner="gru:epochs=1", folds=2, jobs=1)
    assert checked == [True] * 3


def test_shifting_one_schools_grades_changes_nothing(pupils):
    X, grades = pupils.drop(columns="outcome"), pupils.filter(like="math").columns
    shifted, step = X.copy(), make_method("group-zscore")
    shifted.loc[X.school == "A", grades] = 2 * X[grades] + 9
    pd.testing.assert_frame_equal(step.fit_transform(shifted), step.fit_transform(X))
    unseen = step.transform(X.assign(school="C"))[grades]
    np.testing.assert_allclose(unseen, (X[grades] - X[grades].mean()) / X[grades].std(ddof=0))


def test_the_stem_study_has_the_papers_tables(pupils, request):
    study, table = (
        request.config.rootpath / "studies" / "stem-bias.toml",
        pupils.rename(columns={"outcome": "class"}),
    )
    result = rarebird.compare(study, data=table[:300], folds=2)
    frame, page = result.to_frame(), result.to_html()
    assert (frame.recipe.nunique(), frame.published_accuracy.count()) == (6, 4)
    assert frame[["precision", "f1", "accuracy[sex=f]"]].notna().all(axis=None)
    assert all(words in page for words in ("Loss curves", "Confusion matrices", "true counts"))
