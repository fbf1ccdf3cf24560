from typing import NamedTuple

#: The usual order of a recipe's steps. Each slot is also a flag.
SLOTS = ("encode", "sampler", "learner")


class Entry(NamedTuple):
    name: str
    slot: str
    target: str  # module:class
    summary: str
    citation: str = ""


def _slot(slot: str, package: str, *lines: tuple[str, str, str, str]) -> list[Entry]:
    return [Entry(name, slot, f"rarebird.{package}:{cls}", *rest) for name, cls, *rest in lines]


# fmt: off
ENTRIES = (
    *_slot(
        "encode", "encoders",
        ("columns", "ColumnEncoder", "Numbers, categories, dates and blanks, scaled alike", ""),
        ("ngrams", "NgramEncoder", "The same, with word and character n-grams of text", ""),
    ),
    *_slot(
        "sampler", "samplers",
        ("thin", "ThinSampler", "Cap the rows of a large table, keeping rare classes whole", ""),
    ),
    *_slot(
        "learner", "learners",
        ("logistic", "Logistic", "Logistic regression with a ridge penalty", ""),
        ("discriminant", "Discriminant", "Regularised discriminant analysis, good with tiny classes", "after Friedman 1989"),
        ("fourier-kernel", "FourierKernel", "Kernel logistic regression with a learned metric", "after Rahimi 2007 and Radhakrishnan 2024"),
        ("mlp", "Perceptron", "A neural network with one hidden layer", ""),
        ("lightgbm", "BoostedTrees", "Gradient-boosted trees, sized to the data", "Ke 2017"),
        ("random-forest", "RandomForest", "Trees on bootstrap samples", "Breiman 2001"),
        ("extra-trees", "ExtraTrees", "Trees with random cut points", "Geurts 2006"),
        ("oblique-forest", "ObliqueForest", "Extra trees that also cut along linear combinations", ""),
        ("balanced-forest", "BalancedForest", "Trees that each see equal numbers of every class", "Chen 2004"),
    ),
)
# fmt: on
