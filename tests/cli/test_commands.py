import inspect
import json
import re
import subprocess
import sys

import pandas as pd
import pytest

from rarebird import Classifier
from rarebird.cli import _commands


def test_fit_predict_evaluate_explain(command, clinic, write, tmp_path):
    data, run = write(clinic.assign(ref=range(300))), tmp_path / "run"
    code, out, err = command(
        "fit", data, "--target", "outcome", "--id", "ref", "--effort", "quick", "-o", run
    )
    assert code == 0
    assert out.startswith("Of 100 'ill' cases")
    assert "Cross-validating" in err
    model = run / "model.rarebird"
    assert command("predict", model, data, "-o", tmp_path / "p.csv")[0] == 0
    written = pd.read_csv(tmp_path / "p.csv")
    assert list(written) == ["ref", "prediction", "p_ill", "p_well"]
    assert written.ref.tolist() == list(range(300))
    assert "[seen-in-training]" in command("evaluate", model, data, "-o", tmp_path / "e")[1]
    assert (
        "Explained 2 of 300"
        in command("explain", model, data, "--rows", "1,2", "-o", tmp_path / "x")[1]
    )


def test_nothing_is_overwritten_unasked(command, clinic, write, tmp_path):
    data = write(clinic)
    fit = "fit", data, "--target", "outcome", "--learner", "logistic", "-o", tmp_path
    assert command(*fit, "--test", data)[0] == 0
    before = (tmp_path / "model.rarebird").read_bytes()
    code, _, err = command(*fit, "--seed", "1")
    assert (code, "--force" in err, (tmp_path / "model.rarebird").read_bytes()) == (2, True, before)
    assert command(*fit, "--seed", "1", "--force")[0] == 0
    assert not (tmp_path / "test-predictions.csv").exists()
    code, _, err = command("predict", tmp_path / "model.rarebird", data, "-o", data, "--force")
    assert (code, "own input" in err) == (2, True)


@pytest.mark.parametrize(
    "arguments",
    [
        ("fit", "absent.csv", "--target", "y"),
        ("predict", "absent", "a.csv"),
        ("fit", "a.csv", "--folds", "x"),
    ],
)
def test_a_mistake_exits_with_2(command, tmp_path, arguments):
    code, out, err = command(*arguments, "-o", tmp_path / "out")
    assert (code, out, err.count("Error:")) == (2, "", 1)


def test_methods(command):
    lines = json.loads(command("methods", "--json")[1])
    assert all(set(line) == {"name", "slot", "summary"} for line in lines)
    assert all(line["name"] in command("methods")[1] for line in lines)


def test_demo(command, tmp_path):
    assert "Of 100 'malignant' cases" in command("demo", "-o", tmp_path)[1]


def test_classifier_takes_every_flag_of_fit():
    flags = inspect.signature(_commands.fit).parameters
    shared = {
        name: p.default for name, p in flags.items() if name not in ("data", "output", "force")
    }
    assert shared == Classifier().get_params()


def test_predict_needs_none_of_the_libraries_that_fitted(run):
    script = (
        "import sys, rarebird; rarebird.predict(sys.argv[1], sys.argv[1] + '/clinic.csv')\n"
        "print({'sklearn', 'lightgbm', 'matplotlib'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script, run[1]], text=True) == "set()\n"


def test_help_and_the_catalogue_load_nothing_heavy():
    script = (
        "import sys; from rarebird.cli import app\n"
        "for words in (['--help'], ['fit', '--help'], ['methods']):\n"
        "    app(words, standalone_mode=False)\n"
        "print({'numpy', 'pandas', 'sklearn', 'matplotlib', 'rich'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).endswith("set()\n")


def test_methods_describes_one(command):
    code, said, _ = command("methods", "SMOTE")
    assert (code, "rarebird.samplers.Smote" in said, "Chawla" in said) == (0, True, True)
    assert re.search(r"k=5 +The neighbours", said)
    assert "Did you mean 'smote'" in command("methods", "smoet")[2]
