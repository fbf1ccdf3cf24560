import numpy as np
from sklearn.neural_network import MLPClassifier

from rarebird.arrays import Floats, Ints, Matrix
from rarebird.forms import Chain, Form, Linear
from rarebird.learners._base import Learner
from rarebird.method import POSITIVE, new_seed, whole


class Perceptron(Learner):
    """A network with one hidden layer of tanh units, trained on all rows at once by L-BFGS.

    Parameters
    ----------
    units : int
        The hidden layer's width.
    penalty : float
        The strength of the ridge penalty.
    steps : int
        The most steps of training.
    """

    units: int = 32
    penalty: float = 1.0
    steps: int = 80

    _rules = {"units": whole(1), "penalty": POSITIVE, "steps": whole(1)}

    def _learn(self, X: Matrix, y: Ints, weights: Floats, rng: np.random.Generator) -> Form:
        network = MLPClassifier(
            (self.units,),
            activation="tanh",
            solver="lbfgs",
            alpha=self.penalty,
            max_iter=self.steps,
            random_state=new_seed(rng),
        ).fit(X, y, weights.astype(np.float32))
        links = "tanh", network.out_activation_
        layers = zip(network.coefs_, network.intercepts_, links, strict=True)
        return Chain(tuple(Linear(w.astype(float), b.astype(float), link) for w, b, link in layers))
