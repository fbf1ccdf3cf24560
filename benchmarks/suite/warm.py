"""Imports what any case may need, for rarebird and its peers alike, before the clock starts."""

import pkgutil
from importlib import import_module

import rarebird

LIBRARIES = "inputs", "peers", "fairlearn.metrics", "lightgbm", "matplotlib.figure", "timm"
OWN = (own.name for own in pkgutil.walk_packages(rarebird.__path__, "rarebird."))

for name in (*LIBRARIES, "transformers.models.bert.modeling_bert", *OWN):
    if not name.endswith("__main__"):
        import_module(name)
