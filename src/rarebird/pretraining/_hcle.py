"""Finding rare photos by how they differ from the usual ones."""

import numpy as np
from sklearn.linear_model import LogisticRegression
from torch import Tensor, nn

from rarebird.arrays import Array, Floats, Ints, Rows
from rarebird.forms import REBUILT, Chain, Form, Linear, Novelty
from rarebird.neural import losses, ranks
from rarebird.neural.small import dense
from rarebird.neural.student import Student
from rarebird.photos import photos_in
from rarebird.pretraining._base import Pretrainer
from rarebird.pretraining._run import Run
from rarebird.pretraining._subjects import Photos, as_form


class Hcle(Pretrainer):
    """After Li et al. (2024): it learns the largest class alone, and scores what is unlike that.

    Ours: its features must rebuild a small copy of a photo, and match the photo to a patch of it.
    The sum of the two errors is the score, which its classifier only turns into probabilities. For
    photos.

    Attributes
    ----------
    novelty_ : Form
        From the table to that score.
    """

    views: str = "gentle"
    temperature: float = 0.2
    labelled = one_stage = only_photos = True

    def _trained_on(self, y: Array) -> Ints:
        return np.flatnonzero(y == np.bincount(y).argmax())

    def _equip(self, s: Student, run: Run) -> None:
        super()._equip(s, run)
        s.decoder = dense(s.width, 256, REBUILT**2 * run.subject.values.shape[3])

    def _loss(self, s: Student, run: Run, rows: Ints) -> Tensor:
        (whole,), (patch,) = s.views(self.views, rows), s.views("patch", rows)
        features = s.encode(whole, patch)
        small = nn.functional.adaptive_avg_pool2d(whole, REBUILT).permute(0, 2, 3, 1).flatten(1)
        # In units of a typical pixel's variance, so that the two terms are of a size.
        rebuilding = 16 * nn.functional.mse_loss(s.decoder(features[0]), ranks.gather(small))
        a, b = s.project(*features)
        return rebuilding + losses.nt_xent(a, b, self.temperature)

    def _classifier(
        self, s: Student, run: Run, features: Form, X: Rows, y: Ints
    ) -> tuple[Form, Floats]:
        subject = run.subject
        assert isinstance(subject, Photos)
        parts = subject.column, subject.trained, as_form(s.decoder), as_form(s.head, "unit")
        usual = [own for own in photos_in(X[subject.column].iloc[self._trained_on(y)]) if own]
        errors = Novelty(*parts, np.zeros(2), np.ones(2)).errors(usual[:: 1 + len(usual) // 1_000])
        self.novelty_ = Novelty(*parts, errors.mean(axis=0), 1 / (errors.std(axis=0) + 1e-9))
        if not np.ptp(y):
            return self.novelty_, np.ones(1)
        fitted = LogisticRegression(class_weight="balanced").fit(self.novelty_.apply(X), y)
        last = Linear(fitted.coef_.T, fitted.intercept_, "logistic" if y.max() == 1 else "softmax")
        return Chain((self.novelty_, last)), 1 / np.bincount(y)
