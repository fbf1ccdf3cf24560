"""Names, rare values and exact personal values, planted in every kind of column."""

import json
import re
import zipfile

import numpy as np
import pandas as pd
import pytest
from safetensors import numpy as tensors

import rarebird


def surnames(rng, n):
    return ["Qz" + "".join(rng.choice(list("bdfgklmnprst"), 6)) for _ in range(n)]


def shared_text(folder):
    """All the text of the files that a user might pass on."""
    text = "".join((folder / name).read_text("utf-8") for name in ("report.html", "report.json"))
    if (folder / "model.rarebird").exists():
        with zipfile.ZipFile(folder / "model.rarebird") as model:
            text += "".join(model.read(name).decode("latin-1") for name in model.namelist())
    return text


def planted_in(text):
    return set(re.findall("qz[bdfgklmnprst]{6}", text.lower()))


def stored_numbers(folder):
    with zipfile.ZipFile(folder / "model.rarebird") as model:
        arrays = tensors.load(model.read("arrays.safetensors")).values()
        fields = [v for r in json.loads(model.read("manifest.json"))["records"] for v in r.values()]
    floats = [array.ravel() for array in arrays if array.dtype == np.float64]
    return np.concatenate([*floats, [value for value in fields if isinstance(value, float)]])


@pytest.fixture
def people(clinic):
    rng = np.random.default_rng(0)
    staff, others = np.array(surnames(rng, 8)), surnames(rng, 300)
    return clinic.assign(
        remark=[
            f"told {others[i]}" if i < 4 else f"told {others[0].upper()}" if i == 4 else "seen"
            for i in range(300)
        ],
        nurse=rng.choice(staff, 300),
        seen_with=rng.choice([f"Dr {name}" for name in staff], 300),
        escort=rng.choice([f"{a} {b}" for a, b in zip(staff, others, strict=False)], 300),
        street=rng.choice(others[:120], 300),
        born=np.datetime64("1940-01-01") + rng.choice(20_000, 300, replace=False).astype("m8[D]"),
        income=rng.lognormal(10, 1, 300).round(2) + 0.003,
    )


def test_no_planted_value_is_in_the_model_or_the_report(people, tmp_path):
    result = rarebird.fit(
        people, target="outcome", output=tmp_path, keep=list(people.columns.drop("outcome"))
    )
    assert len(result.report.columns) == people.shape[1] - 1
    assert not planted_in(shared_text(tmp_path))
    born = people.born.to_numpy("datetime64[s]").astype(float)
    numbers = stored_numbers(tmp_path)
    assert not np.isin(numbers, people.income).any()
    # A rounded date is now and then somebody's by chance.
    assert np.isin(numbers // 86_400, born // 86_400).sum() <= 2


def test_hidden_levels_still_predict_whatever_their_spelling(people, quick, found, tmp_path):
    people["outcome"] = np.where(
        people.nurse.isin(people.nurse.unique()[:2]) & (people.marker > 4), "ill", "well"
    )
    quick(people, use="nurse,marker", output=tmp_path)
    plain, shouted = (
        rarebird.predict(tmp_path, f)
        for f in (people, people.assign(nurse=people.nurse.str.upper()))
    )
    assert (plain.prediction == people.outcome).mean() > 0.85
    pd.testing.assert_frame_equal(plain, shouted)
    assert not found(shouted, "unseen-categories")
    assert found(rarebird.predict(tmp_path, people.assign(nurse="other")), "unseen-categories") == [
        "nurse"
    ]


def test_ordinary_levels_are_still_spelt_out(people, quick):
    levels = {c.name: c.levels for c in quick(people).model.model_.schema.columns}
    assert levels["ward"] == ("Saint-André", "north", "south")
    assert levels["remark"] == ("seen",)


def test_values_that_a_finding_quotes_stay_out_of_reports(people, quick, tmp_path):
    new = people.assign(
        ward=people.ward.where(people.index > 0, "Qzbbbbbb"),
        outcome=people.outcome.where(people.index != 1, "Qzdddddd"),
    )
    result = rarebird.evaluate(quick(people).model, new, output=tmp_path)
    assert planted_in(" ".join(f.message for f in result.report.findings)) >= {
        "qzbbbbbb",
        "qzdddddd",
    }
    assert not planted_in(shared_text(tmp_path))


def test_the_value_labels_of_a_statistics_file(people, quick, tmp_path):
    import pyreadstat

    codes, names = pd.factorize(people.street)
    frame = people[["marker", "outcome"]].assign(street=codes)
    pyreadstat.write_sav(
        frame, tmp_path / "a.sav", variable_value_labels={"street": dict(enumerate(names))}
    )
    quick(tmp_path / "a.sav", keep="street", output=tmp_path / "run")
    assert not planted_in(shared_text(tmp_path / "run"))


@pytest.mark.parametrize(
    "template", ["Mr {} {}", "{} {}", "spoke to {} who {}", "seen by {} and {}"]
)
@pytest.mark.parametrize("case", [str, str.lower, str.upper])
def test_no_name_is_a_telling_word(template, case, quick, tmp_path):
    rng = np.random.default_rng(0)
    words = re.findall(
        r"\w+", "came for review of tablets feels better than last month sleeps badly"
    )
    rows = [
        {
            "note": case(
                template.format(name, " ".join([*rng.choice(words, 7), "breathless" * (i < 9)]))
            ),
            "outcome": "ill" if i < 9 else "well",
        }
        for i, name in enumerate(surnames(rng, 50))
        for _ in range(8)
    ]
    result = quick(pd.DataFrame(rows), output=tmp_path, groups="none")
    assert not planted_in(shared_text(tmp_path))
    assert "breathless" in [word.word for word in result.report.words[0].words]


def test_file_names_of_photos(photos, tiny, tmp_path):
    (photos / "spot" / "Qzbbbbbb.png").write_bytes(b"damaged")
    (photos / "spot" / "Qzdddddd.gif").write_bytes(b"GIF89a")
    (photos / "clear" / "Qzffffff.png").write_bytes((photos / "spot" / "0-0.png").read_bytes())
    result = rarebird.fit(photos, encode=tiny, output=tmp_path / "run")
    assert len(planted_in(" ".join(f.message for f in result.report.findings))) == 3
    assert not planted_in(shared_text(tmp_path / "run"))


def test_a_group_of_one_and_a_remark_among_the_labels(clinic, quick, tmp_path):
    clinic.loc[0, "ward"], clinic.loc[1, "outcome"] = "Qzbbbbbb", "ring Qzdddddd about the biopsy"
    result = quick(clinic, sensitive="ward", output=tmp_path)
    assert not planted_in(shared_text(tmp_path))
    assert "(rare)" in [group.name for group in result.report.fairness.views[0].groups]
