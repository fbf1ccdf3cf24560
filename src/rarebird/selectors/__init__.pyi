# Written by `make generated`.
from rarebird.selectors._base import Selector as Selector
from rarebird.selectors._filters import Anova as Anova
from rarebird.selectors._filters import ChiSquared as ChiSquared
from rarebird.selectors._filters import GainRatio as GainRatio
from rarebird.selectors._filters import InfoGain as InfoGain
from rarebird.selectors._relieff import ReliefF as ReliefF
from rarebird.selectors._weights import Embedded as Embedded
from rarebird.selectors._weights import RecursiveElimination as RecursiveElimination
from rarebird.selectors._wrappers import Backward as Backward
from rarebird.selectors._wrappers import Forward as Forward
