"""The choices for --pretrain: transformers that learn an embedding. They need PyTorch."""

from rarebird.pretraining._base import Pretrainer
from rarebird.pretraining._cases import MedAug, Micle
from rarebird.pretraining._hcle import Hcle
from rarebird.pretraining._labelled_queue import Kcl, Msc, Proco, Tsc
from rarebird.pretraining._mak import Mak
from rarebird.pretraining._momentum import Byol, Disco, Isd, Moco, MocoCxr, Procl
from rarebird.pretraining._sdclr import Sdclr
from rarebird.pretraining._shared import Aag, CrossDomain, SimClr, SimSiam, Sscl
from rarebird.pretraining._supervised import Afcl, Bcl, Cl, Fcl, Score, SupCon

__all__ = [
    "Aag",
    "Afcl",
    "Bcl",
    "Byol",
    "Cl",
    "CrossDomain",
    "Disco",
    "Fcl",
    "Hcle",
    "Isd",
    "Kcl",
    "Mak",
    "MedAug",
    "Micle",
    "Moco",
    "MocoCxr",
    "Msc",
    "Pretrainer",
    "Procl",
    "Proco",
    "Score",
    "Sdclr",
    "SimClr",
    "SimSiam",
    "Sscl",
    "SupCon",
    "Tsc",
]
