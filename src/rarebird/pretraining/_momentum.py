"""Methods with a slow copy of the encoder, and most with a queue of its keys."""

from typing import Any, ClassVar

import numpy as np
import torch
from torch import Tensor, nn

from rarebird.arrays import Ints
from rarebird.encoders import UsesNetwork
from rarebird.errors import RarebirdError
from rarebird.method import NAME, between, new_seed, whole
from rarebird.neural import losses, ranks
from rarebird.neural.memory import Follower, Queue
from rarebird.neural.small import dense
from rarebird.neural.student import Student
from rarebird.neural.vision.sources import WRITTEN
from rarebird.parallel import fixed_budget, one_thread
from rarebird.pretraining._base import PROJECTED, Pretrainer
from rarebird.pretraining._run import Run
from rarebird.pretraining._subjects import Photos


class WithMomentum(Pretrainer):
    """
    Parameters
    ----------
    momentum : float or None
        The share of itself that the slow copy keeps at each step. None is the paper's, or less in a
        run so short that the copy would lag by more than a hundredth of it.
    """

    momentum: float | None = None
    _rules = {"momentum": between(0, 1).or_none()}
    _slowest: ClassVar[float] = 0.999

    def _momentum(self, s: Student, run: Run) -> float:
        usual = float(np.clip(1 - 100 / run.steps, 0.9, self._slowest))
        return usual if self.momentum is None else self.momentum

    def _after_step(self, s: Student, run: Run) -> None:
        s.slow.follow(self._momentum(s, run))


class Byol(WithMomentum):
    """Each view predicts the slow copy's embedding of the other (Grill et al., 2020).

    The momentum rises to 1.
    """

    ignores = ("temperature",)
    _slowest = 0.996

    def _equip(self, s: Student, run: Run) -> None:
        wide = min(8 * s.width, 4_096)
        s.head, s.predictor = dense(s.width, wide, 256), dense(256, wide, 256)
        s.slow = Follower(s.encoder, s.head)

    def _momentum(self, s: Student, run: Run) -> float:
        return 1 - (1 - super()._momentum(s, run)) * (1 + np.cos(np.pi * s.along)) / 2

    def _loss(self, s: Student, run: Run, rows: Ints) -> Tensor:
        a, b = self._pair(s, run, rows)
        predicted = s.predictor(torch.cat(s.embed(a, b)))
        return 2 + 2 * losses.negative_cosine(predicted, torch.cat([s.keys(b), s.keys(a)]))


class Moco(WithMomentum):
    """MoCo v2: a query must pick out its key from among past keys (He et al., 2020).

    Keys come from a slow copy, which sees the batch in two halves.

    Parameters
    ----------
    queue : int
        The most keys kept. They are never more than half the rows.
    """

    views: str = "moco"
    temperature: float = 0.2
    queue: int = 65_536
    _rules = {"queue": whole(1)}

    def _head(self, s: Student) -> Any:
        return dense(s.width, max(s.width, PROJECTED), PROJECTED)

    def _equip(self, s: Student, run: Run) -> None:
        s.head = head = self._head(s)
        s.slow, labels = Follower(s.encoder, head), run.y.shape[1] if self.multilabel else 0
        s.queue = Queue(min(self.queue, len(run.rows) // 2), head[-1].out_features, labels)

    def _loss(self, s: Student, run: Run, rows: Ints) -> Tensor:
        a, b = self._pair(s, run, rows)
        (queries,), keys, y = s.embed(a), s.keys(b), s.put(run.y[rows])
        loss = self._against_queue(s, queries, keys, y)
        s.queue.push(keys, y)
        return loss

    def _against_queue(self, s: Student, queries: Tensor, keys: Tensor, y: Tensor) -> Tensor:
        return losses.info_nce(queries, keys, s.queue.keys, self.temperature)


class MocoCxr(Moco):
    """MoCo from pretrained weights, with only flips and small turns (Sowrirajan et al., 2021).

    For photos, at up to 320 pixels.
    """

    views: str = "x-ray"
    temperature: float = 0.07
    queue: int = 24_576
    only_photos, _largest = True, 320

    @property
    def from_scratch(self) -> bool:
        return self.model in WRITTEN if self.pretrained is None else not self.pretrained


class Isd(Moco):
    """A strong view must resemble past keys as the weak one does (Tejankar et al., 2021).

    The weak view passes through the slow copy.
    """

    temperature: float = 0.02
    queue: int = 128_000

    def _equip(self, s: Student, run: Run) -> None:
        super()._equip(s, run)
        s.predictor = dense(PROJECTED, 4 * PROJECTED, PROJECTED)

    def _pair(self, s: Student, run: Run, rows: Ints) -> tuple[Tensor, ...]:
        return *s.views(self.views, rows), *s.views("weak", rows)

    def _against_queue(self, s: Student, queries: Tensor, keys: Tensor, y: Tensor) -> Tensor:
        predicted = nn.functional.normalize(s.predictor(queries))
        return losses.similarity_divergence(predicted, keys, s.queue.keys, self.temperature)


class Procl(Moco):
    """After the ProCL in Gao et al. (2025).

    Ours: MoCo whose negatives weigh more the further their cluster's prototype is.

    Parameters
    ----------
    clusters : int
        Found in the queue by k-means, before each epoch.
    """

    clusters: int = 30
    _rules = {"clusters": whole(2)}

    def _equip(self, s: Student, run: Run) -> None:
        super()._equip(s, run)
        s.prototypes = nn.Buffer(s.queue.keys[: self.clusters].clone())

    def _before_epoch(self, s: Student, run: Run) -> None:
        from sklearn.cluster import KMeans

        search = KMeans(len(s.prototypes), max_iter=10, random_state=new_seed(s.rng))
        with one_thread(), fixed_budget():
            centres = search.fit(s.queue.keys[-4_096:].cpu().numpy()).cluster_centers_
        s.prototypes = nn.functional.normalize(s.put(ranks.from_first(centres)))

    def _against_queue(self, s: Student, queries: Tensor, keys: Tensor, y: Tensor) -> Tensor:
        weights = losses.prototype_weights(keys, s.queue.keys, s.prototypes)
        return losses.info_nce(queries, keys, s.queue.keys, self.temperature, weights)


class Disco(Moco):
    """MoCo for a small network that also copies a frozen teacher's embedding (Gao et al., 2022).

    Ours: the teacher's features stand for its projection, and the error is squared. For photos.

    Parameters
    ----------
    teacher : str
        A pretrained network, or an encoder from `pretrain`.
    """

    teacher: str = "resnet50"
    _rules = {"teacher": NAME}
    only_photos = True

    def outside_inputs(self) -> str:
        return super().outside_inputs() + UsesNetwork(model=self.teacher).outside_inputs()

    def _fetch(self, s: Student, run: Run) -> None:
        assert isinstance(run.subject, Photos)
        own = run.subject.start
        teacher = UsesNetwork(model=self.teacher).start(own.bands, max(own.side, 64))
        if teacher.band_counts != own.band_counts:
            raise RarebirdError(f"The teacher {self.teacher} was trained on other bands.")
        s.outside = teacher.network, teacher.side

    def _head(self, s: Student) -> nn.Sequential:
        return dense(s.width, 2_048, s.outside[0].width)

    def _loss(self, s: Student, run: Run, rows: Ints) -> Tensor:
        views, (teacher, side) = self._pair(s, run, rows), s.outside
        own, keys = s.embed(*views), s.keys(views[1])
        with torch.no_grad():
            seen = nn.functional.interpolate(torch.cat(views), side, mode="bilinear")
            taught = torch.cat(s.features(teacher, seen.to(teacher.mean.dtype), 2))
        copying = (torch.cat(own) - nn.functional.normalize(taught)).square().sum() / len(rows)
        loss = losses.info_nce(own[0], keys, s.queue.keys, self.temperature) + copying
        s.queue.push(keys)
        return loss
