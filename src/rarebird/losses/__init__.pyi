# Written by `make generated`.
from rarebird.losses._methods import BalancedSampling as BalancedSampling
from rarebird.losses._methods import ClassBalancedFocal as ClassBalancedFocal
from rarebird.losses._methods import CrossEntropy as CrossEntropy
from rarebird.losses._methods import Focal as Focal
from rarebird.losses._methods import LogitAdjust as LogitAdjust
from rarebird.losses._methods import ProgressiveMargin as ProgressiveMargin
from rarebird.losses._methods import RetrainClassifier as RetrainClassifier
