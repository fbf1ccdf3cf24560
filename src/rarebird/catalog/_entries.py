from typing import NamedTuple

#: The usual order of a recipe's steps. Each slot is also a flag.
SLOTS = ("encode", "pretrain", "select", "sampler", "loss", "learner")


class Entry(NamedTuple):
    name: str
    slot: str
    target: str  # module:class
    summary: str
    citation: str = ""

    @property
    def remedy(self) -> bool:
        """Whether the method itself does something about imbalance."""
        slots = "pretrain", "sampler", "loss"
        return self.name in _REMEDIES or (self.slot in slots and self.name not in _NO_REMEDIES)

    @property
    def before_encoder(self) -> bool:
        """Whether it takes the table itself: to give another table, or as a learner."""
        return self.name in _ON_TABLES


_ON_TABLES = {"clean", "lexicon", "useful-columns", "lexicon-alone", "fine-tune"}
_ON_TABLES |= {"trends", "group-zscore", "gru", "lstm", "own-classifier"}
NETWORKS = {
    "lenet5",
    "alexnet",
    "zfnet",
    "overfeat",
    "googlenet",
    "vgg16",
    "vgg19",
    "resnet18",
    "resnet50",
    "swin-t",
}
NETWORKS |= {"inception-v2", "inception-v3", "inception-v4", "densenet121", "psoriasis-cnn"}
#: The methods that need a column of photos.
ON_PHOTOS = NETWORKS | {
    "photos",
    "cnn",
    "pca-cnn",
    "smote-cnn-boost",
    "cnn-svm",
    "cnn-knn",
    "cnn-rf",
}
ON_PHOTOS |= {"seg-threshold", "seg-edge", "seg-region", "seg-meanshift"}
_ON_TABLES |= ON_PHOTOS - {"photos"}

_NO_REMEDIES = {"thin", "cross-entropy"}
_REMEDIES = {"balanced-forest", "adac1", "adac2", "adac3", "rusboost", "smoteboost"}
_REMEDIES |= {"smote-bagging", "smote-adaboost", "scut-rfe", "smote-cnn-boost"}


def _slot(slot: str, package: str, *lines: tuple[str, str, str, str]) -> list[Entry]:
    return [Entry(name, slot, f"rarebird.{package}:{cls}", *rest) for name, cls, *rest in lines]


# fmt: off
ENTRIES = (
    *_slot(
        "encode", "encoders",
        ("columns", "ColumnEncoder", "Numbers, categories, dates and blanks, scaled alike", ""),
        ("ngrams", "NgramEncoder", "The same, with word and character n-grams of text", ""),
        ("sentences", "SentenceEncoder", "The same, with text through a frozen pretrained encoder", ""),
        ("weka-bow", "WekaWords", "The same, with each class's commonest words, as in WEKA", "Rani 2021"),
        ("photos", "PhotoEncoder", "The same as ngrams, with photos through a frozen pretrained network", ""),
        ("seg-threshold", "ThresholdSegmenter", "Before an encoder: keep one side of Otsu's cut", "Otsu 1979"),
        ("seg-edge", "EdgeSegmenter", "Before an encoder: keep what Canny's edges enclose", "Canny 1986"),
        ("seg-region", "RegionSegmenter", "Before an encoder: keep the region grown from the centre", ""),
        ("seg-meanshift", "MeanShiftSegmenter", "Before an encoder: paint each segment in its mode's colour", "Comaniciu 2002"),
        ("clean", "CleanText", "Before an encoder: strip links, hashtags, numbers and punctuation", "Rani 2021"),
        ("lexicon", "LexiconScore", "Before an encoder: add each text's mean word polarity", "after Rani 2021"),
        ("useful-columns", "UsefulColumns", "Before an encoder: drop columns that add nothing out of fold", ""),
        ("trends", "SequenceTrends", "Before an encoder: add each sequence's level, trend and spread", ""),
        ("group-zscore", "GroupZScore", "Before an encoder: standardise grades within each school", "Fitrianah 2026"),
    ),
    *_slot(
        "pretrain", "pretraining",
        ("simclr", "SimClr", "Two views of a row find each other in the batch", "Chen 2020"),
        ("moco", "Moco", "A view finds its key among those of a slow copy", "He 2020"),
        ("byol", "Byol", "A view predicts a slow copy's embedding, with no negatives", "Grill 2020"),
        ("simsiam", "SimSiam", "A view predicts the other's embedding, with no slow copy", "Chen 2021"),
        ("sdclr", "Sdclr", "SimCLR against a pruned twin, which stresses rare rows", "Jiang 2021"),
        ("isd", "Isd", "A strong view resembles past rows as a weak one does", "Tejankar 2021"),
        ("mak", "Mak", "SimCLR again after adding the most useful unlabelled rows", "Jiang 2021"),
        ("aag", "Aag", "A third, heavy view, and no positive in the denominator", "after Tu 2020"),
        ("disco", "Disco", "MoCo for a small network that also copies a teacher", "Gao 2022"),
        ("procl", "Procl", "MoCo whose negatives weigh by their cluster's distance", "after Gao 2025"),
        ("moco-cxr", "MocoCxr", "MoCo from pretrained weights, with views fit for X-rays", "Sowrirajan 2021"),
        ("medaug", "MedAug", "MoCo-CXR on pairs of one patient's photos", "Vu 2021"),
        ("micle", "Micle", "SimCLR, then pairs of one case's rows", "after Azizi 2021"),
        ("sscl", "Sscl", "SimCLR for images with any number of bands", "after Hou 2021"),
        ("xdomain", "CrossDomain", "Neighbouring patches, across sensors with different bands", "after Lee 2022"),
        ("supcon", "SupCon", "With labels: the rows of a class draw together", "Khosla 2020"),
        ("cl", "Cl", "With labels: SupCon, drawing each class equally often", "after Marrakchi 2021"),
        ("fcl", "Fcl", "With labels: SupCon that stresses the hard positives", "after Zhang 2021"),
        ("afcl", "Afcl", "With labels: that, and a push on the negatives", "Vito 2022"),
        ("kcl", "Kcl", "With labels: the same number of positives for every class", "Kang 2021"),
        ("tsc", "Tsc", "With labels: KCL towards evenly spread targets", "Li 2022"),
        ("bcl", "Bcl", "With labels: classes weigh alike, beside a logit-adjusted classifier", "Zhu 2022"),
        ("score", "Score", "With labels: submodular losses that part the classes", "Majee 2023"),
        ("msc", "Msc", "With labels: several to a row, each with a prototype", "Audibert 2024"),
        ("proco", "Proco", "With labels: prototypes, and hard pairs mixed from them", "after Yang 2022"),
        ("hcle", "Hcle", "With labels: learns the largest class, and scores what is unlike it", "after Li 2024"),
    ),
    *_slot(
        "select", "selectors",
        ("infogain", "InfoGain", "Information about the class, after cutting each feature into bins", "Fayyad 1993"),
        ("gain-ratio", "GainRatio", "Information gain over the entropy of the bins", "Quinlan 1986"),
        ("chi2", "ChiSquared", "Pearson's statistic on the same bins", ""),
        ("anova", "Anova", "The F statistic of each feature", ""),
        ("relieff", "ReliefF", "Features that tell near rows of different classes apart", "Kononenko 1994"),
        ("forward", "Forward", "Add the feature that helps a learner most, one by one", ""),
        ("backward", "Backward", "Drop the feature that a learner misses least, one by one", ""),
        ("rfe", "RecursiveElimination", "Drop a model's weakest features and refit", "Guyon 2002"),
        ("embedded", "Embedded", "Features with large lasso, ridge or tree weights", ""),
    ),
    *_slot(
        "sampler", "samplers",
        ("ros", "RandomOverSampler", "Repeat random rows of the smaller classes", ""),
        ("rus", "RandomUnderSampler", "Drop random rows of the larger classes", ""),
        ("smote", "Smote", "New rows between a row and a neighbour of its class", "Chawla 2002"),
        ("smote-nc", "SmoteNC", "SMOTE whose neighbours vote on each category", "Chawla 2002"),
        ("borderline-smote", "BorderlineSmote", "SMOTE from the rows on a class's border", "Han 2005"),
        ("adasyn", "Adasyn", "SMOTE, most where other classes crowd in", "He 2008"),
        ("safe-level-smote", "SafeLevelSmote", "SMOTE towards the safer of the two rows", "Bunkhumpornpat 2009"),
        ("nras", "Nras", "Delete a class's stray rows, then SMOTE", "Rivera 2017"),
        ("swim", "Swim", "Jitter rows along the contours of the largest class", "Sharma 2018"),
        ("rbo", "Rbo", "Walk from each seed to where the classes balance", "Koziarski 2019"),
        ("mc-rbo", "MultiClassRbo", "RBO against an even sample of the larger classes", "Krawczyk 2020"),
        ("ccr", "Ccr", "Clear a ball around each rare row, and fill it", "Koziarski 2017"),
        ("mc-ccr", "MultiClassCcr", "CCR against an even sample of the larger classes", "Koziarski 2020"),
        ("mdo", "Mdo", "New rows on the ellipsoids of the class's own spread", "Abdi 2016"),
        ("smom", "Smom", "SMOTE that avoids directions through other classes", "Zhu 2017"),
        ("somm", "Somm", "New rows across the class's whole range", "after Khorshidi 2020"),
        ("scut", "Scut", "Every class to the mean size, by SMOTE or by clusters", "Agrawal 2015"),
        ("mlsmote", "MlSmote", "SMOTE for several labels at once", "Charte 2015"),
        ("cvae", "Cvae", "New rows from a conditional variational autoencoder", "after Sohn 2015"),
        ("reweighing", "Reweighing", "Weigh rows so that class and group are independent", "Kamiran 2012"),
        ("thin", "ThinSampler", "Cap the rows of a large table, keeping rare classes whole", ""),
    ),
    *_slot(
        "loss", "losses",
        ("cross-entropy", "CrossEntropy", "The plain loss of a neural learner", ""),
        ("focal", "Focal", "Less weight on the rows that are already right", "Lin 2017"),
        ("cb-focal", "ClassBalancedFocal", "Focal, with classes weighed by their effective numbers", "Cui 2019"),
        ("logit-adjust", "LogitAdjust", "Wider margins for rare classes, by their log shares", "Menon 2021"),
        ("pml", "ProgressiveMargin", "Learned margins and a curriculum, for ordered classes", "after Deng 2021"),
        ("balanced-sampling", "BalancedSampling", "Cross-entropy, drawing each class equally often", ""),
        ("retrain-classifier", "RetrainClassifier", "Cross-entropy, then the last layer again on balanced draws", "Kang 2020"),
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
        ("svm", "SupportVectors", "A support vector machine, Gaussian or linear", "Cortes 1995"),
        ("knn", "NearestNeighbours", "The classes of the nearest rows", ""),
        ("naive-bayes", "NaiveBayes", "Naive Bayes: Gaussian, or multinomial for sparse text", ""),
        ("decision-tree", "DecisionTree", "One decision tree", "Breiman 1984"),
        ("adaboost", "AdaBoost", "Small trees, each mending the mistakes of the last", "Freund 1997"),
        ("adac1", "AdaC1", "AdaBoost with class costs inside the exponent", "Sun 2007"),
        ("adac2", "AdaC2", "AdaBoost with class costs outside the exponent", "Sun 2007"),
        ("adac3", "AdaC3", "AdaBoost with class costs in both places", "Sun 2007"),
        ("rusboost", "RusBoost", "AdaBoost on a fresh undersample each round", "Seiffert 2010"),
        ("smoteboost", "SmoteBoost", "AdaBoost.M2 with fresh SMOTE rows each round", "Chawla 2003"),
        ("smote-bagging", "SmoteBagging", "Trees on bags with varying shares of SMOTE rows", "Wang 2009"),
        ("gru", "Gru", "A gated recurrent network over the periods, beside the other columns", "Cho 2014"),
        ("lstm", "Lstm", "A long short-term memory network, likewise", "Hochreiter 1997"),
        ("fine-tune", "FineTunedEncoder", "A pretrained text encoder, trained further on the labels", ""),
        ("cnn", "PhotoNetwork", "Any timm or torchvision network, fine-tuned or from scratch", ""),
        ("lenet5", "LeNet5", "That network for photos, from scratch", "LeCun 1998"),
        ("alexnet", "AlexNet", "That network for photos, fine-tuned", "Krizhevsky 2012"),
        ("zfnet", "ZfNet", "That network for photos, from scratch", "Zeiler 2014"),
        ("overfeat", "OverFeat", "That network for photos, from scratch", "Sermanet 2014"),
        ("googlenet", "GoogLeNet", "That network for photos, fine-tuned", "Szegedy 2015"),
        ("vgg16", "Vgg16", "That network for photos, fine-tuned", "Simonyan 2015"),
        ("vgg19", "Vgg19", "That network for photos, fine-tuned", "Simonyan 2015"),
        ("resnet18", "ResNet18", "That network for photos, fine-tuned", "He 2016"),
        ("resnet50", "ResNet50", "That network for photos, fine-tuned", "He 2016"),
        ("inception-v2", "InceptionV2", "That network for photos, from scratch", "after Ioffe 2015"),
        ("inception-v3", "InceptionV3", "That network for photos, fine-tuned", "Szegedy 2016"),
        ("inception-v4", "InceptionV4", "That network for photos, fine-tuned", "Szegedy 2017"),
        ("densenet121", "DenseNet121", "That network for photos, fine-tuned", "Huang 2017"),
        ("swin-t", "SwinT", "That network for photos, fine-tuned", "Liu 2021"),
        ("psoriasis-cnn", "PsoriasisCnn", "That network for photos, from scratch", "after Roslan 2020"),
        ("pca-cnn", "PcaCnn", "A network on photos rebuilt from their principal components", "after Jacob 2021"),
        ("smote-cnn-boost", "SmoteCnnBoost", "SMOTE on pixels, a network, then boosting on its features", "after Gao 2024"),
        ("own-classifier", "OwnClassifier", "The classifier that --pretrain bcl, proco or hcle trained", ""),
        ("lexicon-alone", "LexiconRule", "Thresholds on each text's mean word polarity", "after Rani 2021"),
        ("weka-nb", "WekaNaiveBayes", "WEKA's naive Bayes, Gaussian even for words", "John 1995"),
        ("weka-smo", "WekaSmo", "WEKA's linear support vector machine, with votes of class pairs", "Platt 1998"),
        ("weka-ibk", "WekaIbk", "WEKA's nearest neighbour, in which all tied rows vote", "Aha 1991"),
        ("reptree", "RepTree", "An information-gain tree, pruned on held-out rows", "Quinlan 1987"),
        ("weka-bagging", "WekaBagging", "Ten of those trees on bootstrap samples", "Breiman 1996"),
        ("weka-rf", "WekaForest", "A random forest with WEKA's settings", "Breiman 2001"),
    ),
    *_slot(
        "learner", "study.committees",
        ("smote-adaboost", "SmoteAdaBoost", "SMOTE once, then AdaBoost", "Lv 2019"),
        ("scut-rfe", "ScutRfe", "SCUT, then RFE, then any learner", "after Edward 2023"),
        ("cnn-svm", "CnnSvm", "A support vector machine on a frozen network's features", ""),
        ("cnn-knn", "CnnKnn", "Nearest neighbours on them", ""),
        ("cnn-rf", "CnnForest", "A random forest on them", ""),
        ("stacking", "Stacking", "A learner over its members' out-of-fold probabilities", "Wolpert 1992"),
        ("vote-avg", "AverageVote", "The mean of its members' probabilities", ""),
        ("vote-majority", "MajorityVote", "The class that most of its members choose", ""),
    ),
)
# fmt: on
