"""What is timed: each verb on each kind of data that it takes, and each catalogued method."""

from dataclasses import dataclass, field

from inputs import FORMATS, KINDS

from rarebird.catalog import ENTRIES, NETWORKS, ON_PHOTOS, ON_TEXT, Trait


@dataclass(frozen=True)
class Case:
    name: str
    verb: str
    data: str
    #: "{pool}" stands for a folder of further photos.
    flags: dict = field(default_factory=dict)
    #: A function in peers.py.
    peer: str | None = None
    #: For a catalogued method.
    slot: str | None = None


_TABLES = ("mixed", "tall", "wide", "classes", "categories")
_GRID = {"sampler": ["none", "rus", "smote"], "learner": ["logistic", "decision-tree:depth=6"]}


def verbs():
    for kind in KINDS:
        peer = "autogluon" if kind in _TABLES else "tf_idf" if "text" in kind else None
        yield Case(f"fit {kind}", "fit", kind, peer=peer)
        for verb in ("predict", "evaluate", "explain"):
            flags = {"rows": "1-8"} | ({"target": "label 0"} if kind == "labels" else {})
            yield Case(f"{verb} {kind}", verb, kind, flags if verb == "explain" else {})
        peer = "pipelines" if kind in _TABLES else None
        yield Case(f"compare {kind}", "compare", kind, _GRID, peer)
        if "photos" in kind:
            yield Case(f"pretrain {kind}", "pretrain", kind, {"method": f"simclr:{_SMALL}"})
        elif "text" not in kind:
            flags = {"sampler": "mlsmote" if kind == "labels" else "smote"}
            yield Case(f"resample {kind}", "resample", kind, flags, peer and "smote_file")
    fair = {"effort": "quick", "sensitive": "sex", "fair": "equalized-odds"}
    yield Case("fit --fair tall", "fit", "tall", fair)
    yield Case("compare, usual remedies", "compare", "plain")
    groups = {"predicted": "x1>0", "sensitive": ["sex", "region"]}
    yield Case("audit mixed", "audit", "mixed", groups, "fairlearn")
    yield Case("audit tall", "audit", "tall", groups)
    yield Case("label tall", "label", "tall", {"column": "degree"})
    yield Case("threshold tall", "threshold", "tall", {"set": 0.2})
    yield Case("serve tall", "serve", "tall")
    for name in FORMATS:
        yield Case(f"read {name}", "read", name, peer="reader")


_SMALL = "model=resnet8,side=32,epochs=1"
#: The side in pixels for the networks that cannot work at 64.
_SIDES = {"lenet5": 32, "inception-v3": 96, "inception-v4": 96, "swin-t": 224}
_SIDES |= {"zfnet": 224, "overfeat": 231, "psoriasis-cnn": 160}


def methods():
    """Each as the one step of a `fit` in two folds that is not the cheapest of its slot."""
    for entry in ENTRIES:
        name, data, flags = entry.name, "plain", {"folds": 2, "jobs": 1}
        step = name
        if name in ON_PHOTOS or entry.slot == "pretrain" or name == "own-classifier":
            data = "thumbnails"
        elif name in ON_TEXT or name in ("ngrams", "useful-columns"):
            data = "texts"
        elif Trait.SEQUENCES in entry.traits:
            data = "terms"
        elif name == "reweighing":
            data, flags = "mixed", flags | {"sensitive": "sex"}
        if name in NETWORKS:
            step += f":epochs=1,pretrained=false,side={_SIDES.get(name, 64)}"
        elif name in ("cnn", "pca-cnn", "smote-cnn-boost") or entry.slot == "pretrain":
            step += f":{_SMALL}" + ",pretrained=false" + ",teacher=resnet18" * (name == "disco")
        elif name == "fine-tune":
            step += ":epochs=1,tokens=12"
        elif name.startswith("seg-"):
            step += " + photos:model=resnet18,side=64"
        elif name == "own-classifier":
            flags["pretrain"] = f"bcl:{_SMALL}"
        flags |= {"unlabelled": "{pool}"} if name == "mak" else {}
        flags |= {"learner": "logistic"} if entry.slot in ("encode", "select", "sampler") else {}
        yield Case(
            f"{entry.slot} {name}", "fit", data, flags | {entry.slot: step}, name, entry.slot
        )
