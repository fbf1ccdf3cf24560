"""Whatever is done to a file or an argument, it is read or it is refused in plain words."""

import os
import random
import re
from contextlib import suppress
from pathlib import Path

import pytest

import rarebird
from rarebird import RarebirdError
from rarebird.catalog import Step, list_methods, make_method
from rarebird.study.recipe import Recipe
from rarebird.workflows._study_file import read_study

ROUNDS = int(os.environ.get("RAREBIRD_FUZZ", "150"))
ARFF = """% A comment
@relation 'trial: -C 1'
@attribute outcome {ill,'not ill'}
@attribute 'dose mg' numeric
@attribute seen date "yyyy-MM-dd HH:mm"
@attribute note string
@attribute age integer [0, 99]
@inputs age
@outputs outcome
@data
ill,1.5,"2020-01-02 10:00",'it\\'s',?
'not ill',2,?,b,4,{2}
{0 ill, 1 3, 3 "c d"}
"""
PIECES = [
    *"{}[]()'\"\\,=:+%@?#.\n\0 -",
    "{}",
    "[]",
    "''",
    "1e999",
    "-1",
    "0",
    "nan",
    "true",
    "none",
]
PIECES += ["9" * 30, "9" * 5_000, "é", "members=", "date", "relational", "../", "1979-05-27", "²"]


def mutations(text, seed):
    rng = random.Random(seed)
    for _ in range(ROUNDS):
        parts = re.findall(r"\w+|\W", text)
        for _ in range(rng.randint(1, 3)):
            at, new = rng.randrange(len(parts)), rng.choice(rng.choice([PIECES, parts]))
            parts[at : at + rng.choice([0, 1, 1, 3])] = [rng.choice([new, new, ""])]
        yield "".join(parts)


def survives(read, texts):
    """Some must be refused and some read, or the mutations test nothing."""
    accepted = []
    for text in texts:
        accepted.append(False)
        try:
            with suppress(RarebirdError):
                read(text)
                accepted[-1] = True
        except Exception as error:
            raise AssertionError(f"{error!r:.200} for {text!r:.1500}") from error
    return 0 < sum(accepted) < len(accepted)


def test_arff(write):
    assert survives(lambda text: rarebird.read(write(text, "a.arff")), mutations(ARFF, 0))


@pytest.mark.parametrize("name", ["stem-bias", "airline-tweets", "psoriasis"])
def test_study_file(name, write):
    text = (Path(__file__).parents[1] / "studies" / f"{name}.toml").read_text("utf-8")
    bare = re.sub(r"(?m)^#.*\n", "", text)
    assert survives(lambda own: read_study(write(own, "s.toml")), mutations(bare, name))


def test_recipe():
    text = "chi2:k=3 + smote:k=2,ratio=0.5 + stacking:members=svm:c=2+(rus + knn),folds=3"
    assert survives(Recipe.parse, mutations(text, 0))


@pytest.mark.parametrize("slot", ["encode", "select", "sampler", "loss", "learner"])
def test_every_argument(slot):
    rng = random.Random(slot)
    keys = [(name, key) for name in list_methods(slot) for key in make_method(name).get_params()]
    texts = (
        "{}:{}={}".format(*rng.choice(keys), rng.choice([*PIECES, "2"])) for _ in range(ROUNDS)
    )
    assert survives(lambda text: Step.parse(text, slot).make(), texts)


def test_a_study_file_with_an_endless_number(write):
    with pytest.raises(RarebirdError, match="digits"):
        read_study(write(f"seed = {'9' * 5_000}", "s.toml"))
