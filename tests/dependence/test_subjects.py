import numpy as np
import pandas as pd
import pytest

import rarebird


def repeated(people, times):
    who = np.arange(len(people)).repeat(times)
    return people.iloc[who].reset_index(drop=True), who


CODES = {
    "from zero": lambda who, rng: who,
    "long numbers": lambda who, rng: rng.choice(10**7, who.max() + 1, replace=False)[who],
    "text": lambda who, rng: np.array([f"Ж-{n:x}" for n in who * 7919]),
}


@pytest.mark.parametrize("code", CODES)
@pytest.mark.parametrize(("people", "times"), [(250, 4), (40, 30)])
def test_a_code_under_any_name_is_the_group(
    code, people, times, noise, jitter, forest, rng, found, split_share
):
    frame, who = repeated(noise(people, share=0.35), times)
    result = forest(jitter(frame, 0.4).assign(spender=CODES[code](who, rng)))
    assert split_share(result, who) == 0
    assert found(result, "repeating-id") == ["spender"] == [result.report.validation["groups"]]
    assert "spender" not in result.report.columns
    assert "Every split kept together rows with the same 'spender'." in result.report.summary


def test_a_code_whose_rows_share_a_measurement_but_not_their_label(noise, forest, rng, split_share):
    who = np.arange(200).repeat(3)
    frame = noise(600).assign(
        k=[f"k{n}" for n in who], height=rng.normal(170, 9, 200).round(1)[who]
    )
    assert split_share(forest(frame), who) == 0


@pytest.mark.parametrize("options", [{"drop": "spender"}, {"use": "x0,x1,x2"}, {"id": "spender"}])
def test_a_code_that_is_no_feature_still_is_the_group(options, noise, jitter, forest, split_share):
    frame, who = repeated(noise(200), 4)
    assert split_share(forest(jitter(frame, 0.4).assign(spender=who), **options), who) == 0


def test_a_second_name_for_the_subject_is_no_feature(noise, jitter, forest):
    frame, who = repeated(noise(100), 4)
    frame = jitter(frame, 0.4).assign(patient_id=who, alias=[f"a{n}" for n in who])
    assert "alias" not in forest(frame).report.columns


def test_a_useful_code_stays_a_feature(noise, forest, rng):
    shop = rng.integers(300, size=3000)
    ill = rng.logistic(size=3000) + rng.normal(0, 1.2, 300)[shop] > 2
    result = forest(noise(3000).assign(shop=[f"s{n}" for n in shop], outcome=ill))
    assert "shop" in result.report.columns
    assert result.report.validation["kept_together"] == []


def test_a_measurement_that_decides_the_label_is_no_code(noise, forest, rng):
    age = rng.integers(18, 90, 600)
    result = forest(noise(600).assign(age=age, outcome=age > 70))
    assert "age" in result.report.columns
    assert result.report.validation["kept_together"] == []


@pytest.mark.parametrize("people", [300, 8_000])
def test_subjects_without_an_id_are_known_by_their_fixed_values(
    people, noise, rng, forest, found, split_share
):
    fixed = noise(people, 0).assign(
        age=rng.integers(20, 90, people),
        height=rng.normal(170, 9, people).round(),
        weight=rng.normal(75, 12, people).round(),
        sex=rng.choice(["f", "m"], people),
    )
    frame, who = repeated(fixed, rng.integers(1, 6, people))
    frame = frame.join(noise(len(frame), 8).drop(columns="outcome"))
    order = rng.permutation(len(frame))
    result = forest(frame.iloc[order], learner="logistic")
    assert found(result, "repeated-subjects") == [None]
    assert split_share(result, who[order]) == 0
    assert "height" in result.report.columns


def test_a_derived_column_makes_no_subjects(noise, forest, rng):
    height, weight = rng.normal(170, 6, 3000).round(), rng.normal(75, 8, 3000).round()
    bmi = weight / (height / 100) ** 2
    frame = noise(3000, 2).assign(
        height=height, weight=weight, bmi=bmi, outcome=bmi + rng.normal(size=3000) > 30
    )
    assert forest(frame).report.validation["kept_together"] == []


@pytest.mark.parametrize("more", ["redcap_event_name", "Event Name", "visit_complete"])
def test_the_first_field_of_a_redcap_export_is_the_group(more, noise, forest, found, split_share):
    who = np.arange(1, 101).repeat(3)
    frame = pd.concat([pd.DataFrame({"probe": who, more: [0, 1, 2] * 100}), noise(300)], axis=1)
    result = forest(frame)
    assert found(result, "redcap-export") == ["probe"]
    assert split_share(result, who) == 0


def test_a_first_column_of_ages_makes_no_redcap_export(noise, forest, rng, found):
    frame = pd.DataFrame(
        {"age": rng.integers(18, 80, 300), "task_complete": rng.integers(2, size=300)}
    )
    assert not found(forest(frame.join(noise(300))), "redcap-export")


@pytest.mark.parametrize("name", ["patient_id", "spender"])
def test_groups_none_splits_at_random_and_makes_no_id_a_feature(
    name, noise, jitter, forest, split_share
):
    frame, who = repeated(noise(200), 4)
    result = forest(jitter(frame, 0.05).assign(**{name: who}), groups="none")
    assert split_share(result, who) > 0.9
    assert name not in result.report.columns
    assert any("no rows were kept together" in line for line in result.report.summary)


def test_a_column_called_none_can_be_the_group(noise, forest):
    assert (
        forest(noise(200).assign(none=np.arange(200) // 4), groups="none").report.validation[
            "groups"
        ]
        == "none"
    )


def test_compare_keeps_subjects_together(noise, jitter):
    frame, who = repeated(noise(250), 4)
    result = rarebird.compare(
        jitter(frame, 0.2).assign(spender=who), target="outcome", learner="knn", sampler="none"
    )
    assert result.results[0].metrics["roc_auc"].value < 0.62
    assert "Every split kept together rows with the same 'spender'." in result.summary


def test_intervals_count_subjects_and_not_their_rows(noise, forest, rng):
    def width(run):
        return run.report.metrics["roc_auc"].high - run.report.metrics["roc_auc"].low

    people = noise(200)
    visits = repeated(people, 8)[0].assign(pulse=rng.normal(size=1600))
    assert width(forest(visits, learner="logistic")) > 0.7 * width(
        forest(people, learner="logistic")
    )


def test_a_dozen_subjects_with_many_rows(noise, jitter, forest, split_share):
    frame, who = repeated(noise(12).assign(outcome=["ill", "well", "well"] * 4), 60)
    assert split_share(forest(jitter(frame, 0.5).assign(maus=[f"m{n}" for n in who])), who) == 0
    assert split_share(forest(jitter(frame, 1, ["x0", "x1"])), who) == 0


@pytest.mark.parametrize("layout", ["suffix", "first row", "within a site", "decimal"])
def test_an_id_that_a_column_holds_only_in_part(layout, noise, jitter, forest, split_share):
    frame, who = repeated(noise(100, share=0.35), 6)
    visit = np.arange(600) % 6
    ids = {
        "suffix": {"probe": [f"S{n:02}_v{v}" for n, v in zip(who, visit, strict=True)]},
        "first row": {"probe": np.where(visit == 0, [f"S{n}" for n in who], None)},
        "within a site": {"centro": [f"c{n // 20}" for n in who], "numero": who % 20 + 1},
        "decimal": {"probe": who // 20 + (who % 20 + 1) / 100},
    }[layout]
    frame = pd.DataFrame(ids).join(jitter(frame, 0.6))
    order = np.arange(600) if layout == "first row" else np.random.default_rng(1).permutation(600)
    assert split_share(forest(frame.iloc[order]), who[order]) == 0


def test_fixed_answers_of_one_to_five(noise, forest, rng, split_share):
    answers = pd.DataFrame(rng.integers(1, 6, (200, 10))).add_prefix("q").join(noise(200, 0))
    frame, who = repeated(answers, 5)
    assert split_share(forest(frame.join(noise(1000, 2).drop(columns="outcome"))), who) == 0


def test_fixed_measurements_where_the_label_changes_between_visits(noise, forest, rng, split_share):
    frame, who = repeated(noise(200, 4), 8)
    frame["outcome"] = rng.normal(size=200)[who] + rng.logistic(size=1600) > 1.5
    assert split_share(forest(frame.assign(pulse=rng.normal(size=1600))), who) == 0


def test_a_subjects_age_is_not_its_id(noise, forest, rng):
    frame = repeated(noise(150, 3).assign(age=rng.integers(30, 80, 150)), 5)[0]
    assert "age" in forest(frame.assign(pulse=rng.normal(size=750))).report.columns
