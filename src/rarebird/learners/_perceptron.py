import numpy as np
from sklearn.neural_network import MLPClassifier

from rarebird.arrays import Floats, Ints, Matrix
from rarebird.forms import Chain, Form, Linear
from rarebird.learners._neural import NeuralLearner
from rarebird.method import POSITIVE, new_seed, whole


class Perceptron(NeuralLearner):
    """A network with one hidden layer of tanh units, trained on all rows at once by L-BFGS.

    With a `loss`, PyTorch trains it in batches instead, by AdamW.

    Parameters
    ----------
    units : int
        The hidden layer's width.
    penalty : float
        The strength of the ridge penalty.
    steps : int
        The most steps of L-BFGS.
    epochs : int or None
        With a `loss`. None is 30, or fewer for more than 50,000 rows.
    """

    units: int = 32
    penalty: float = 1.0
    steps: int = 80
    epochs: int | None = None

    _rules = {
        "units": whole(1),
        "penalty": POSITIVE,
        "steps": whole(1),
        "epochs": whole(1).or_none(),
    }

    def _learn(self, X: Matrix, y: Ints, weights: Floats, rng: np.random.Generator) -> Form:
        if self.loss is not None:
            lesson, epochs = self._lesson(y, weights, rng), int(np.clip(1.5e6 / len(y), 5, 30))
            from rarebird.neural.shallow import fit_perceptron

            hidden, head = fit_perceptron(
                X, lesson, units=self.units, epochs=self.epochs or epochs, penalty=self.penalty
            )
            return Chain((Linear(*hidden), self._taught(head)))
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
