"""Classifiers. Each is a scikit-learn estimator whose `form_` makes its predictions."""

from rarebird.learners._adaboost import AdaBoost, RusBoost, SmoteBoost
from rarebird.learners._adac import AdaC1, AdaC2, AdaC3
from rarebird.learners._base import Learner, TableLearner
from rarebird.learners._bayes import NaiveBayes
from rarebird.learners._boosting import BoostedTrees
from rarebird.learners._cnn import (
    AlexNet,
    DenseNet121,
    GoogLeNet,
    InceptionV2,
    InceptionV3,
    InceptionV4,
    LeNet5,
    OverFeat,
    PcaCnn,
    PhotoNetwork,
    PsoriasisCnn,
    ResNet18,
    ResNet50,
    SmoteCnnBoost,
    SwinT,
    Vgg16,
    Vgg19,
    ZfNet,
)
from rarebird.learners._discriminant import Discriminant
from rarebird.learners._forests import BalancedForest, ExtraTrees, ObliqueForest, RandomForest
from rarebird.learners._kernel import FourierKernel
from rarebird.learners._linear import Logistic
from rarebird.learners._neighbours import NearestNeighbours
from rarebird.learners._neural import NeuralLearner, OwnClassifier
from rarebird.learners._perceptron import Perceptron
from rarebird.learners._recurrent import Gru, Lstm
from rarebird.learners._reptree import RepTree, WekaBagging
from rarebird.learners._smote_bagging import SmoteBagging
from rarebird.learners._svm import SupportVectors
from rarebird.learners._text import FineTunedEncoder, LexiconRule
from rarebird.learners._tree import DecisionTree
from rarebird.learners._weka import WekaForest, WekaIbk, WekaNaiveBayes, WekaSmo

__all__ = [
    "AdaBoost",
    "AdaC1",
    "AdaC2",
    "AdaC3",
    "AlexNet",
    "BalancedForest",
    "BoostedTrees",
    "DecisionTree",
    "DenseNet121",
    "Discriminant",
    "ExtraTrees",
    "FineTunedEncoder",
    "FourierKernel",
    "GoogLeNet",
    "Gru",
    "InceptionV2",
    "InceptionV3",
    "InceptionV4",
    "LeNet5",
    "Learner",
    "LexiconRule",
    "Logistic",
    "Lstm",
    "NaiveBayes",
    "NearestNeighbours",
    "NeuralLearner",
    "ObliqueForest",
    "OverFeat",
    "OwnClassifier",
    "PcaCnn",
    "Perceptron",
    "PhotoNetwork",
    "PsoriasisCnn",
    "RandomForest",
    "RepTree",
    "ResNet18",
    "ResNet50",
    "RusBoost",
    "SmoteBagging",
    "SmoteBoost",
    "SmoteCnnBoost",
    "SupportVectors",
    "SwinT",
    "TableLearner",
    "Vgg16",
    "Vgg19",
    "WekaBagging",
    "WekaForest",
    "WekaIbk",
    "WekaNaiveBayes",
    "WekaSmo",
    "ZfNet",
]
