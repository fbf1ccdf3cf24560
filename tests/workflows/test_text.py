import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from safetensors import numpy as tensors

import rarebird
from rarebird import RarebirdError
from rarebird.neural import text as neural_text
from rarebird.study import training

TINY = Path(os.environ["RAREBIRD_WEIGHTS"]) / "e5-small-v2"


def test_standard_embeds_each_text_once_and_names_its_encoder(reviews_of, monkeypatch):
    seen, pooled = [], neural_text.pooled
    monkeypatch.setattr(
        neural_text, "pooled", lambda n, ids, d: seen.extend(ids) or pooled(n, ids, d)
    )
    table = reviews_of(seed=77)
    table.loc[:9, "review"] = [*table.review[10:15], "", None, " ", "", ""]
    report = rarebird.fit(table, target="outcome").report
    assert len(seen) == 230
    assert "encoder intfloat/e5-small-v2" in " ".join(report.summary)
    assert report.metrics["roc_auc"].value > 0.95
    complaint = next(own for own in report.words if own.label == "complaint")
    assert {own.word for own in complaint.words[:2]} == {"awful", "rude"}


def test_a_row_scores_the_same_alone_as_in_a_batch(reviews, reviews_of):
    model = rarebird.Classifier(learner="logistic", encode="sentences").fit(
        reviews.review, reviews.outcome
    )
    new = reviews_of(30, seed=5).review
    together = model.predict_proba(new)
    neural_text._EMBEDDERS.clear()
    np.testing.assert_allclose(
        np.vstack([model.predict_proba([text]) for text in new]), together, atol=1e-3
    )


def test_only_columns_that_add_something_are_required(reviews_of, found):
    table, rng = reviews_of(1200), np.random.default_rng(1)
    table["delay"] = rng.normal(size=1200)
    table["gate"] = rng.choice(list("ABC"), 1200)
    table["echo"] = table.delay > 2
    table.loc[table.delay > 1, "outcome"] = "complaint"
    result = rarebird.fit(table, target="outcome", effort="quick", folds=3)
    assert found(result, "adds-nothing") == ["gate", "echo"]
    assert result.report.metrics["accuracy"].value > 0.95
    assert len(rarebird.predict(result.model, table[["review", "delay"]])) == 1200
    assert found(rarebird.evaluate(result.model, table), "seen-in-training")
    kept = rarebird.Classifier(target="outcome", effort="quick", folds=2, keep="gate").fit(table)
    assert list(kept.report().columns) == ["review", "delay", "gate"]


def test_text_that_the_encoder_cannot_read_gets_the_ngram_model(reviews):
    reviews["review"] = reviews.review.map(
        lambda t: t.translate({c: c + 975 for c in range(97, 123)})
    )
    standard, quick = (
        rarebird.fit(reviews, target="outcome", effort=e) for e in ("standard", "quick")
    )
    assert "multilingual" in str(standard.report.findings)
    pd.testing.assert_frame_equal(standard.predictions, quick.predictions)


def test_a_model_never_predicts_with_other_weights(reviews, quick, write, tmp_path, monkeypatch):
    monkeypatch.delenv("RAREBIRD_WEIGHTS")
    folder = shutil.copytree(TINY, tmp_path / "my encoder, v2+")
    quick(reviews, encode=str(folder), output=tmp_path / "run")
    line = [sys.executable, "-m", "rarebird", "predict", "run", write(reviews), "-o", "p.csv"]

    def predict(**variables):
        return subprocess.run(
            line, cwd=tmp_path, env=os.environ | variables, capture_output=True, text=True
        )

    moved = shutil.copytree(folder, tmp_path / "moved" / folder.name)
    weights = tensors.load((folder / "model.safetensors").read_bytes())
    tensors.save_file(
        {key: values * 1.01 for key, values in weights.items()}, folder / "model.safetensors"
    )
    refused = predict()
    assert refused.returncode == 2
    assert "other weights" in refused.stderr
    assert predict(RAREBIRD_WEIGHTS=str(moved.parent)).returncode == 0


def test_weights_that_cannot_be_had_are_explained(reviews, quick):
    with pytest.raises(RarebirdError, match=r"hf download nobody/nothing.*RAREBIRD_WEIGHTS"):
        quick(reviews, encode="nobody/nothing")
    with pytest.raises(RarebirdError, match="--device"):
        quick(reviews, device="cuda:99")


def test_thorough_trains_its_network_for_one_fold(reviews_of, monkeypatch):
    monkeypatch.setitem(training._AFFORDABLE, "fine-tune", 100)
    result = rarebird.fit(reviews_of(300), target="outcome", effort="thorough")
    assert result.report.validation["kind"] == "one-fold"
    assert result.report.validation["rows"] == (result.predictions.fold == "1").sum() < 70
    assert "fine-tune" in [line["recipe"] for line in result.report.leaderboard]
    assert (result.predictions.prediction == result.predictions.actual).mean() > 0.95


def test_without_the_deep_extra_text_gets_ngrams(reviews, write, tmp_path):
    hidden = "import sys; sys.modules['transformers'] = None; from rarebird.cli import main; main()"
    line = [
        sys.executable,
        "-c",
        hidden,
        "fit",
        write(reviews),
        "--target",
        "outcome",
        "-o",
        tmp_path,
    ]
    done = subprocess.run(line, capture_output=True, text=True)
    assert done.returncode == 0
    assert '".[deep]"' in done.stdout


def test_explain_marks_the_word_that_decides(reviews, quick, tmp_path):
    model, text = quick(reviews).model, "the <b>crew</b> was awful today"
    result = rarebird.explain(model, pd.DataFrame({"review": [text, ""]}), output=tmp_path)
    spans = result.cases[0].words["review"]
    assert "".join(span.text for span in spans) == text
    assert max(spans, key=lambda span: span.effect).text == "awful"
    assert ">awful</mark>" in result.to_html()
    assert "<b>" not in result.to_html()
    assert pd.read_csv(tmp_path / "words.csv").nlargest(1, "effect").word.item() == "awful"


def test_the_tweet_study_spans_its_grid_beside_the_published_figures(reviews_of):
    table = reviews_of(60).set_axis(["text", "airline_sentiment"], axis=1)
    study = Path(__file__).parents[2] / "studies" / "airline-tweets.toml"
    result = rarebird.compare(study, data=table, learner=["NB", "reptree"])
    assert sum("accuracy" in own.metrics for own in result.references) == 176
    (line,) = (r for r in result.results if result.name(r) == "words + chi2:k=500 + NB (plain)")
    assert result.published(line) == {"accuracy": 0.748179}
    assert result.to_frame().published_accuracy.count() == 32
    assert result.to_html().count("Features kept") == 2


def test_short_distinct_texts_are_pointed_to_kind(reviews, quick):
    with pytest.raises(RarebirdError, match="--kind 'review=text'"):
        quick(reviews.assign(review=[f"note no{n}" for n in range(240)]))


def test_addresses_are_never_telling_words(reviews, quick):
    reviews["review"] += np.where(reviews.outcome == "praise", "", " ann.lee@acme.org acme.org/lee")
    shown = {word.word for own in quick(reviews).report.words for word in own.words}
    assert shown == {"awful", "rude", "great", "kind"}


def test_a_file_of_one_text_column_needs_no_quotation_marks(reviews, quick, write):
    path = write("review\nrude crew, awful food\ngreat, thanks\nkind, ok\n")
    assert rarebird.predict(quick(reviews).model, path).prediction.tolist() == [
        "complaint",
        "praise",
        "praise",
    ]
