"""Methods that draw their positives from a queue of labelled keys."""

import numpy as np
import torch
from scipy.optimize import linear_sum_assignment
from torch import Tensor, nn

from rarebird.arrays import Floats, Ints, Rows
from rarebird.forms import Chain, Form, Linear
from rarebird.method import FRACTION, POSITIVE, whole
from rarebird.neural import losses
from rarebird.neural.student import Student
from rarebird.pretraining._base import PROJECTED
from rarebird.pretraining._momentum import Moco
from rarebird.pretraining._run import Run
from rarebird.pretraining._subjects import as_form


class _LabelledQueue(Moco):
    views: str = "usual"
    temperature: float = 0.1
    labelled = True


class Kcl(_LabelledQueue):
    """An anchor's positives are its own key and up to `k` of its class (Kang et al., 2021).

    Those come from the queue.
    """

    temperature: float = 0.07
    k: int = 6
    _rules = {"k": whole(1)}

    def _candidates(
        self, s: Student, queries: Tensor, keys: Tensor, y: Tensor
    ) -> tuple[Tensor, Tensor]:
        """The cosines, and the weights of the positives among them."""
        positives = losses.k_positives(y, s.queue.labels, self.k, s.generator)
        return losses.with_own_key(queries, keys, s.queue.keys), positives

    def _against_queue(self, s: Student, queries: Tensor, keys: Tensor, y: Tensor) -> Tensor:
        cosines, positives = self._candidates(s, queries, keys, y)
        return losses.contrast(cosines / self.temperature, positives).mean()


class Tsc(Kcl):
    """KCL, and in the second half of the run a fixed target for each class (Li et al., 2022).

    Classes and targets are matched after every step.

    Parameters
    ----------
    weight : float
        Of the target, as a positive.
    """

    weight: float = 0.2
    _rules = {"weight": POSITIVE}

    def _equip(self, s: Student, run: Run) -> None:
        super()._equip(s, run)
        start = torch.randn(len(run.counts), PROJECTED)
        s.targets = nn.Buffer(losses.uniform_targets(start, self.temperature))
        s.centroids, s.matched = nn.Buffer(0 * start), nn.Buffer(torch.arange(len(start)))

    def _candidates(
        self, s: Student, queries: Tensor, keys: Tensor, y: Tensor
    ) -> tuple[Tensor, Tensor]:
        cosines, positives = super()._candidates(s, queries, keys, y)
        member = y[:, None] == torch.arange(len(s.targets), device=s.device)
        means = nn.functional.normalize(member.T.float() @ queries.detach())
        s.centroids = nn.functional.normalize(s.centroids.lerp(means, 0.1))
        if not s.late:
            return cosines, positives
        own = queries @ s.targets[s.matched].T
        return torch.cat([cosines, own], 1), torch.cat([positives, self.weight * member], 1)

    def _after_step(self, s: Student, run: Run) -> None:
        super()._after_step(s, run)
        if s.along > 0.5 - 1 / run.epochs:  # The matching is done on the host, between the steps.
            near = (s.centroids @ s.targets.T).nan_to_num().cpu()
            s.matched = s.put(linear_sum_assignment(near, maximize=True)[1])


class _WithPrototypes(_LabelledQueue):
    def _equip(self, s: Student, run: Run) -> None:
        super()._equip(s, run)
        classes = run.y.shape[1] if self.multilabel else len(run.counts)
        s.prototypes = nn.Parameter(nn.functional.normalize(torch.randn(classes, PROJECTED)))


class Msc(_WithPrototypes):
    """The multi-label loss of Audibert et al. (2024), with a learned prototype for each label.

    It is trained once for all the labels.

    Parameters
    ----------
    beta : float
        What a row counts in the denominator, where a prototype counts 1.
    """

    queue: int = 512
    beta: float = 0.1
    _rules = {"beta": FRACTION}
    multilabel = True

    def _against_queue(self, s: Student, queries: Tensor, keys: Tensor, y: Tensor) -> Tensor:
        prototypes = nn.functional.normalize(s.prototypes)
        return losses.multilabel_supcon(
            queries, y, s.queue.keys, s.queue.labels, prototypes, self.temperature, self.beta
        )


class Proco(_WithPrototypes):
    """After Yang et al. (2022): class prototypes, and hard pairs mixed from them and the queue.

    Ours: the hardest negatives are mixed with the anchor's prototype, and the hardest positives
    with a rival's. A prototype's score is raised by the log of how near its class keeps to it. Its
    classifier takes the nearest mean of a prototype and its class's keys.

    Parameters
    ----------
    mixes : int
        The hardest positives, and the hardest negatives, that are mixed for each anchor.
    """

    temperature: float = 0.2
    mixes: int = 8
    _rules = {"mixes": whole(1)}
    one_stage = True

    def _equip(self, s: Student, run: Run) -> None:
        super()._equip(s, run)
        s.nearness = nn.Buffer(torch.full((len(run.counts),), 0.5))

    def _against_queue(self, s: Student, queries: Tensor, keys: Tensor, y: Tensor) -> Tensor:
        prototypes, queued = nn.functional.normalize(s.prototypes), s.queue.keys
        own = y[:, None] == torch.arange(len(prototypes), device=s.device)
        same, to_class = y[:, None] == s.queue.labels, queries @ prototypes.T
        near = ((to_class.detach() / self.temperature).sigmoid() * own).sum(0)
        s.nearness = s.nearness.lerp(near / own.sum(0).clamp(min=1), 0.05 * own.any(0))
        rival = to_class.masked_fill(own, -2).argmax(1)
        (far, harder), (close, nearer) = (
            losses.proto_instances(
                queries, queued, among, prototypes[to].detach(), sign, self.mixes, s.generator
            )
            for among, to, sign in ((same, rival, -1), (~same, y, 1))
        )
        cosines = torch.cat([to_class, queries @ queued.T, far, close], 1)
        scores = cosines / self.temperature
        scores = scores + nn.functional.pad(
            s.nearness.log(), (0, scores.shape[1] - len(prototypes))
        )
        positives = torch.cat([own, same, harder, torch.zeros_like(nearer)], 1)
        negatives = torch.cat([~own, ~same, torch.zeros_like(harder), nearer], 1)
        return losses.proto_loss(scores, positives, negatives)

    def _classifier(
        self, s: Student, run: Run, features: Form, X: Rows, y: Ints
    ) -> tuple[Form, Floats]:
        # A learned prototype is pushed about by the larger classes, so each joins its class's keys.
        member = torch.arange(len(run.counts), device=s.device)[:, None] == s.queue.labels
        centres = nn.functional.normalize(s.prototypes) + member.float() @ s.queue.keys
        weights = nn.functional.normalize(centres).detach().cpu().numpy().T / self.temperature
        last = Linear(weights, np.zeros(len(run.counts)), "softmax")
        return Chain((features, as_form(s.head, "unit"), last)), np.ones(len(run.counts))
