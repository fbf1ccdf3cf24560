import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageEnhance, ImageOps

import rarebird
from rarebird.data.dependence._sets import closest_sets
from rarebird.neighbours import nearby_blocks
from rarebird.photos import examine, pixels, turned_back


@pytest.mark.parametrize(
    ("rows", "columns", "spread"),
    [(250, 8, 0.03), (250, 30, 0.25), (1500, 6, 0.02), (400, 3, 0.02)],
)
def test_near_copies_of_rows_stay_together(
    rows, columns, spread, noise, jitter, forest, auc, found, split_share
):
    source = np.arange(rows).repeat(4)
    result = forest(jitter(noise(rows, columns).iloc[source], spread))
    assert found(result, "near-copies") == [None]
    assert split_share(result, source) < 0.05
    assert auc(result) < 0.62


def test_copies_that_overlap_do_not_flatter(noise, jitter, forest, auc):
    frame = jitter(noise(600, 3, share=0.3).iloc[np.arange(600).repeat(4)], 0.06)
    assert auc(forest(frame)) < 0.65 < 0.8 < auc(forest(frame, groups="none"))


def test_a_small_class_apart_from_the_rest_is_no_set_of_copies(noise, forest, auc):
    frame = noise(600, share=0.03)
    frame.loc[frame.outcome == "ill", "x0":"x5"] = (
        frame.loc[frame.outcome == "ill", "x0":"x5"] / 20 + 6
    )
    result = forest(frame.round(3))
    assert result.report.validation["kept_together"] == []
    assert auc(result) > 0.99


def letters(rng, templates, times):
    words = np.array(["".join(rng.choice(list("abdeiklmnorstu"), 6)) for _ in range(3000)])
    texts = rng.choice(words, (templates, 16)).repeat(times, axis=0)
    texts[:, [2, 7, 12]] = rng.choice(words, (len(texts), 3))
    labels = np.where(rng.random(templates) < 0.35, "ill", "well").repeat(times)
    return pd.DataFrame({"letter": [" ".join(text) for text in texts], "outcome": labels})


@pytest.mark.parametrize(("templates", "times"), [(150, 4), (30, 25)])
def test_texts_from_one_template_stay_together(templates, times, rng, quick, found, split_share):
    result = quick(letters(rng, templates, times))
    assert found(result, "near-copies") == ["letter"]
    assert split_share(result, np.arange(templates).repeat(times)) < 0.05


def test_a_header_on_every_text_links_nothing(rng, quick):
    frame = letters(rng, 300, 1)
    header = (
        "dear colleague thank you for referring this patient who was seen in our clinic today and "
    )
    assert (
        quick(frame.assign(letter=header * 2 + frame.letter)).report.validation["kept_together"]
        == []
    )


def pattern(rng):
    return Image.fromarray(rng.integers(30, 225, (4, 4, 3), np.uint8)).resize(
        (48, 48), Image.Resampling.BICUBIC
    )


def save_views(folder, pictures, views):
    for i, picture in enumerate(pictures):
        (place := folder / ("ill" if i % 3 == 0 else "well")).mkdir(parents=True, exist_ok=True)
        for j, view in enumerate(views):
            view(picture).save(place / f"{i}-{j}.png")
    return folder


def cropped(picture):
    return ImageOps.crop(picture, 4)


def paler(picture):
    return ImageEnhance.Color(picture).enhance(0.8)


def test_altered_photos_stay_together(rng, tiny, tmp_path, found, split_share):
    folder = save_views(
        tmp_path, [pattern(rng) for _ in range(60)], [Image.Image.copy, cropped, paler]
    )
    result = rarebird.fit(folder, encode=tiny)
    assert found(result, "near-copies") == ["file"]
    assert split_share(result, result.predictions.file.str.extract(r"(\d+)-\d\.png")[0]) < 0.15


def test_a_missing_network_is_told(photos, found):
    assert found(
        rarebird.fit(photos, learner="cnn:model=resnet8,epochs=1,side=16", folds=2),
        "copies-unchecked",
    )


@pytest.mark.parametrize(
    ("angle", "fill"), [(0, None), (180, None), (-20, "black"), (12, "white"), (35, "black")]
)
@pytest.mark.parametrize("enlarged", [False, True])
def test_a_turn_with_filled_corners_is_undone(angle, fill, enlarged, rng, tmp_path):
    picture = pattern(rng).resize((120, 90))
    picture.rotate(angle, fillcolor=fill, expand=enlarged).save(tmp_path / "a.png")
    restored = turned_back(examine("", str(tmp_path / "a.png")))
    assert bool(restored.edits) == bool(fill)
    if fill:
        middles = (
            ImageOps.crop(picture.resize((100, 100)), cut).resize((48, 48)) for cut in range(22)
        )
        assert min(np.abs(pixels(restored, 48) - np.array(m, float)).mean() for m in middles) < 8


def seen(result):
    return [f.message for f in result.report.findings if f.code == "seen-in-training"]


def test_new_rows_that_nearly_copy_training_rows_are_found(noise, jitter, forest, tmp_path):
    train, fresh = noise(800, 8), noise(200, 8)
    mixed = pd.concat([fresh, jitter(train[:100], 0.03)])
    forest(train, output=tmp_path)
    assert not seen(rarebird.evaluate(tmp_path, fresh))
    compared = rarebird.compare(
        train, target="outcome", learner="logistic", sampler="none", test=mixed
    )
    (told,) = [f.message for f in compared.findings if f.code == "seen-in-training"]
    for message in (
        *seen(rarebird.evaluate(tmp_path, mixed)),
        *seen(forest(train, test=mixed)),
        told,
    ):
        assert 90 <= int(message.split(" of these")[0].split()[-1]) <= 115
        assert "nearly the same measurements" in message


def test_new_rows_of_a_subject_without_an_id_are_found(noise, forest, rng):
    def visit(people):
        return people.assign(pulse=rng.normal(size=len(people)), crp=rng.normal(size=len(people)))

    people = noise(200, 3)
    model = forest(pd.concat([visit(people) for _ in range(3)])).model
    assert seen(rarebird.evaluate(model, visit(people)))[0].startswith("200 of these 200")
    assert not seen(rarebird.evaluate(model, visit(noise(200, 3))))


def test_new_texts_from_a_training_template_are_found(rng, quick):
    frame = letters(rng, 200, 4)
    model = quick(frame[frame.index % 4 > 0]).model
    assert "wording" in seen(rarebird.evaluate(model, frame[::4]))[0]
    assert not seen(rarebird.evaluate(model, letters(rng, 200, 1)))


def test_new_photos_that_alter_training_photos_are_found(rng, tiny, tmp_path):
    pictures = [pattern(rng) for _ in range(180)]
    rarebird.fit(
        save_views(tmp_path / "old", pictures[:120], [Image.Image.copy]),
        encode=tiny,
        output=tmp_path / "run",
    )
    assert seen(
        rarebird.evaluate(tmp_path / "run", save_views(tmp_path / "copies", pictures[:60], [paler]))
    )
    assert not seen(
        rarebird.evaluate(tmp_path / "run", save_views(tmp_path / "new", pictures[120:], [paler]))
    )


@given(st.integers(1, 300), st.integers(2, 40), st.integers(0, 999))
def test_blocks_hold_every_point_once(points, size, seed):
    rng = np.random.default_rng(seed)
    blocks = list(nearby_blocks(rng.normal(size=(points, 3)), size, rng))
    assert sorted(np.concatenate(blocks)) == list(range(points))
    assert max(map(len, blocks)) <= size


@given(st.integers(0, 999))
def test_links_never_chain_into_a_huge_set(seed):
    rng = np.random.default_rng(seed)
    first, second = rng.integers(400, size=(2, 600))
    codes = closest_sets(rng.integers(2, size=400), first, second, rng.random(600), [0, 0.5, 0.9])
    assert np.bincount(codes + 1)[1:].max() <= 50


def test_questionnaires_with_a_few_answers_changed(noise, rng, forest, split_share):
    source = np.arange(250).repeat(4)
    answers = rng.integers(1, 6, (250, 25))[source]
    answers = np.where(rng.random(answers.shape) < 0.08, rng.integers(1, 6, answers.shape), answers)
    frame = (
        pd.DataFrame(answers).add_prefix("q").assign(outcome=noise(250).outcome.to_numpy()[source])
    )
    assert split_share(forest(frame), source) < 0.15


def test_texts_without_spaces(rng, quick, split_share):
    characters = rng.integers(0x4E00, 0x5600, (100, 30)).repeat(4, axis=0)
    characters[:, [5, 20]] = rng.integers(0x4E00, 0x5600, (400, 2))
    frame = pd.DataFrame({"t": ["".join(map(chr, row)) for row in characters]})
    result = quick(frame.assign(outcome=(rng.random(100) < 0.3).repeat(4)))
    assert split_share(result, np.arange(100).repeat(4)) == 0


def test_training_rows_with_one_value_measured_again_are_found(noise, forest, rng):
    train = noise(600)
    again = train[:200].assign(x0=rng.normal(size=200))
    assert seen(rarebird.evaluate(forest(train).model, again))[-1].startswith("200 of these 200")


def test_copies_that_keep_some_of_their_whole_numbers(noise, jitter, forest, split_share):
    """Most copies pass for rows of one subject, and the others must not be forgotten."""
    source = np.arange(400).repeat(4)
    frame = jitter(noise(400, 12).iloc[source], 0.03)
    frame.loc[:, "x0":"x11"] = (frame.loc[:, "x0":"x11"] * np.geomspace(3, 30, 12)).round()
    assert split_share(forest(frame), source) < 0.03
