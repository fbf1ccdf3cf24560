import numpy as np

from rarebird.arrays import Floats, Ints, Matrix
from rarebird.forms import Form
from rarebird.learners._base import Learner
from rarebird.learners._tree import grow, node_votes, summed
from rarebird.method import new_seed, whole
from rarebird.samplers import SmoteSource


class SmoteBagging(Learner):
    """SMOTEBagging (Wang, 2009): trees vote, each grown on as many rows of every class.

    A smaller class supplies 10%, 20%, ... 100% of its part of each bag in turn by bootstrap, and
    the rest by SMOTE.

    Parameters
    ----------
    trees : int
    k : int
        SMOTE's neighbours.
    """

    trees: int = 30
    k: int = 5

    _rules = {"trees": whole(1), "k": whole(1)}

    def _learn(self, X: Matrix, y: Ints, weights: Floats, rng: np.random.Generator) -> Form:
        counts, source = np.bincount(y), SmoteSource(X, y, self.k, rng)
        members = [np.flatnonzero(y == k) for k in range(len(counts))]
        self.tilt_ = self.tilt_ * counts.max() / counts
        trees = []
        for bag in range(self.trees):
            share = np.where(counts == counts.max(), 1, (bag % 10 + 1) / 10)
            real = np.ceil(share * counts.max()).astype(int)
            drawn = np.concatenate([rng.choice(*pair) for pair in zip(members, real, strict=True)])
            rows, times = np.unique(drawn, return_counts=True)
            X_bag, parents = source.draw(rows, counts.max() - real)
            mass = weights[parents] * np.r_[times, np.ones(len(parents) - len(rows))]
            trees.append(grow(X_bag, y[parents], mass, new_seed(rng)))
        return summed(trees, [node_votes(tree, len(counts)) / self.trees for tree in trees])
