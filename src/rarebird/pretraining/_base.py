"""What every method shares: its settings, its data, and the run of the training loop."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
import torch
from sklearn.base import TransformerMixin
from sklearn.utils.validation import check_consistent_length, check_is_fitted, validate_data
from torch import Tensor, nn

from rarebird.arrays import Array, Floats, Ints, Matrix, Rows, take_rows
from rarebird.data.frames import named_table, text_columns, with_photos, with_text
from rarebird.data.sequences import sequences_in
from rarebird.encoders import ColumnEncoder, TrainsNetwork
from rarebird.errors import RarebirdError, count, listing
from rarebird.forms import Form, Recurrent, Sequences
from rarebird.method import POSITIVE, among, generator, new_seed, whole
from rarebird.neural import health, ranks
from rarebird.neural.checkpoint import Checkpoint
from rarebird.neural.feed import Feed, at_full_speed, runner
from rarebird.neural.loop import Hooks, in_batches, train
from rarebird.neural.seeding import seeded
from rarebird.neural.small import dense
from rarebird.neural.student import Student
from rarebird.neural.vision.sources import VIEWS
from rarebird.photos import photo_columns
from rarebird.pretraining._run import Run, group_codes, with_rows
from rarebird.pretraining._subjects import Periods, Photos, Subject, TableRows

PROJECTED = 128  # the usual width of what a loss sees
_LEAST_ROWS = 4


class Pretrainer(TransformerMixin, TrainsNetwork):
    """Learns an embedding of a table's photos, or else of its sequences, or else of its rows.

    A subclass supplies `_loss`, and `_equip` for any parts beside the encoder and the head.

    Parameters
    ----------
    model, side, pretrained
        For photos. None is their own size within limits, and training from scratch.
    cell : "gru" or "lstm"
        For sequences.
    epochs : int or None
        None is 100 for photos, and else about 600 steps' worth.
    batch : int or None
        Over all processes. None is 256, or less for few rows or large photos.
    views : str
        The kind of random change that makes a view.
    temperature : float
        Similarities are divided by this.

    Attributes
    ----------
    form_ : Form
        From the table to the embedding, beside any other columns.
    trace_ : Trace
    notes_ : list of str
    """

    cell: str = "gru"
    epochs: int | None = None
    batch: int | None = None
    views: str = "usual"
    temperature: float = 0.1
    random_state: Any = None
    _rules = {
        "cell": among("gru", "lstm"),
        "epochs": whole(1).or_none(),
        "batch": whole(4).or_none(),
        "views": among(*VIEWS),
        "temperature": POSITIVE,
    }
    #: Whether it reads the labels, and so cannot use unlabelled rows.
    labelled: ClassVar[bool] = False
    #: Whether it takes `y` with a column of flags for each of several labels.
    multilabel: ClassVar[bool] = False
    #: Whether it trains a classifier too, which is then `classifier_`.
    one_stage: ClassVar[bool] = False
    only_photos: ClassVar[bool] = False
    #: The shared settings that it has no use for.
    ignores: ClassVar[tuple[str, ...]] = ()
    #: The largest side that it chooses by itself, when it starts from pretrained weights.
    _largest: ClassVar[int] = 224

    @property
    def from_scratch(self) -> bool:
        return not self.pretrained

    @property
    def metadata_columns(self) -> list[str]:
        return []

    def serves_all_labels(self, X: Any) -> bool:
        return (self.multilabel or not self.labelled) and ColumnEncoder().serves_all_labels(X)

    def check_inputs(self, *, photos: bool, groups: bool, unlabelled: bool) -> None:
        """Refuse data that the method cannot learn from."""
        if self.only_photos and not photos:
            raise RarebirdError(f"{self.title} learns from photos, and there are none.")

    # What a method chooses.

    def _equip(self, s: Student, run: Run) -> None:
        s.head = dense(s.width, max(s.width, PROJECTED), PROJECTED)

    def _batches(self, run: Run, rng: np.random.Generator, along: float) -> Sequence[Ints]:
        return in_batches(rng.permutation(run.rows), run.batch)

    def _partners(self, s: Student, run: Run, rows: Ints) -> Ints:
        """The rows that give the second views."""
        return rows

    def _pair(self, s: Student, run: Run, rows: Ints) -> tuple[Tensor, ...]:
        return s.views(self.views, rows, self._partners(s, run, rows))

    def _loss(self, s: Student, run: Run, rows: Ints) -> Tensor:
        raise NotImplementedError

    def _before_epoch(self, s: Student, run: Run) -> None:
        pass

    def _after_step(self, s: Student, run: Run) -> None:
        pass

    def _trained_on(self, y: Array) -> Ints:
        return np.arange(len(y))

    def _classifier(
        self, s: Student, run: Run, features: Form, X: Rows, y: Ints
    ) -> tuple[Form, Floats]:
        """A one-stage method's, and how much it favours each class."""
        raise NotImplementedError

    # What they share.

    def fit(self, X: Rows, y: Any = None, **more: Any) -> Self:
        self.fit_transform(X, y, **more)
        return self

    def fit_transform(self, X: Rows, y: Any = None, **more: Any) -> Matrix:
        """Takes the keywords of `learn`."""
        X = self._table(X, reset=True)
        subject, features, seed = self.learn(X, y, **more)
        self.form_, values = subject.embedding(
            features, X, y if np.asarray(y).ndim == 1 else None, seed
        )
        some = features.apply(take_rows(X, slice(None, None, 1 + X.shape[0] // 256)))
        if wrong := health.collapse(some, self.trace_, labelled=self.labelled):
            self.notes_.append(f"{self.title}: {wrong}")
        return values

    def transform(self, X: Rows) -> Matrix:
        check_is_fitted(self, "form_")
        return self.form_.apply(self._table(X, reset=False))

    def _table(self, X: Rows, *, reset: bool) -> Rows:
        X = with_text(with_photos(X), infer=reset)
        if isinstance(X, pd.DataFrame):
            return named_table(self, X, reset=reset)
        return validate_data(self, X, accept_sparse="csr", dtype=np.float32, reset=reset)

    def learn(
        self,
        X: Rows,
        y: Any = None,
        *,
        unlabelled: Rows = None,
        groups: Any = None,
        metadata: pd.DataFrame | None = None,
        sequences: Sequences | None = None,
        checkpoint: Checkpoint | None = None,
    ) -> tuple[Subject, Form, int]:
        """Train the network. `groups` and `metadata` may go on into the `unlabelled` rows."""
        self.check_parameters()
        X, self.notes_ = self._table(X, reset=True), list[str]()
        self.check_inputs(
            photos=bool(photo_columns(X)),
            groups=groups is not None,
            unlabelled=unlabelled is not None,
        )
        if groups is not None and len(groups) < X.shape[0]:
            raise RarebirdError(
                f"X has {count(X.shape[0], 'row')}, but groups has {len(groups):,}."
            )
        rng, classes = generator(self.random_state), self._classes(X, y)
        kept, every = self._trained_on(classes), X
        if len(kept) < X.shape[0]:
            every = take_rows(X, kept)
        elif unlabelled is not None and np.shape(unlabelled)[0] and not self.labelled:
            every = with_rows(X, self._table(unlabelled, reset=False))
            kept = np.arange(every.shape[0])
        with self._subject(every, sequences, new_seed(rng)) as subject:
            self._note_idle(*self.ignores, *subject.ignores)
            at, own = kept[subject.rows], np.arange(len(subject.rows))
            if len(own) < (least := _LEAST_ROWS * ranks.size()):
                raise RarebirdError(
                    f"{self.title} needs {least} rows or more, but has {count(len(own), 'sample')}."
                )
            described = pd.DataFrame(X if metadata is None and self.metadata_columns else metadata)
            run = Run(
                subject,
                new_seed(rng),
                own,
                own[at >= X.shape[0]],
                classes[np.minimum(at, len(classes) - 1)],
                None if groups is None else group_codes(groups, at),
                described.reset_index(drop=True).reindex(at),
                checkpoint,
            )
            student = self._train(run)
            self.trace_, self.epochs_, self.rows_ = student.trace, run.epochs, len(run.rows)
            features = subject.features(student.encoder)
            self.backbone_ = subject.trained if isinstance(subject, Photos) else None
            self.recurrent_ = features if isinstance(features, Recurrent) else None
            if self.one_stage:
                self.classifier_, self.tilt_ = self._classifier(student, run, features, X, classes)
        return subject, features, new_seed(rng)

    def _note_idle(self, *settings: str) -> None:
        if given := [key for key in settings if getattr(self, key) != getattr(type(self), key)]:
            self.notes_.append(f"{self.title} had no use for {listing(given)} with these columns.")

    def _classes(self, X: Rows, y: Any) -> Array:
        if not self.labelled:
            return np.zeros(X.shape[0], int)
        if y is None:
            raise RarebirdError(f"{self.title} requires y to be passed, but the target y is None.")
        check_consistent_length(X, y := np.asarray(y))
        if self.multilabel and y.ndim == 2:
            return y.astype(np.float32)
        self.classes_, y = np.unique(y.reshape(len(y)), return_inverse=True)
        return np.eye(len(self.classes_), dtype=np.float32)[y] if self.multilabel else y

    @contextmanager
    def _subject(self, X: Rows, sequences: Sequences | None, seed: int) -> Iterator[Subject]:
        if names := photo_columns(X):
            sides = (8, 96) if self.from_scratch else (96, self._largest)
            with Photos.of(X[names[0]], self, sides) as photos:
                yield photos
            return
        if names := text_columns(X):
            raise RarebirdError(
                f"{self.title} has no views of text, such as {listing(names, 2)}. Add --encode "
                "sentences to pretrain on its features, or --drop it."
            )
        table = isinstance(X, pd.DataFrame)
        if table and (own := sequences_in(X, sequences)).measures:
            yield Periods(X, own, self.cell)
        else:
            yield TableRows(X, seed, encoded=not table)

    def _train(self, run: Run) -> Student:
        subject, n = run.subject, len(run.rows)
        area = subject.start.side**2 if subject.start else 0
        most = np.clip(256 * 96**2 // max(area, 1), 32, 256)
        run.batch = max(self.batch or int(np.clip(n // 8, 16, most)), _LEAST_ROWS * ranks.size())
        run.epochs = self.epochs or (100 if area else int(np.clip(600 * run.batch / n, 2, 60)))
        pixels = 2 * area * min(run.batch, n) // ranks.size()  # in a step
        with at_full_speed(subject.device, pixels):
            through = runner(self.compile, subject.device, pixels * run.steps)
            s = Student(
                subject.encoder(run.seed),
                Feed(subject.values, subject.device),
                subject.view,
                through,
            )
            self._fetch(s, run)
            with seeded(run.seed + 1):
                self._equip(s, run)
            self._descend(s.to(subject.device), run)
        return s

    def _descend(self, s: Student, run: Run) -> None:
        descent, rate = self.descent(run.subject.start, run.steps, run.batch, (2e-3, 1e-4))
        inner = set(s.encoder.parameters())
        others = nn.ParameterList(own for own in s.parameters() if own not in inner)

        def batches(epoch: int) -> Sequence[Ints]:
            rng = np.random.default_rng([run.seed, epoch])
            return self._batches(run, rng, (epoch + 0.5) / run.epochs)

        losses = train(
            s,
            [(s.encoder, rate), (others, rate if self.from_scratch else max(rate, 1e-3))],
            batches,
            lambda rows: self._loss(s, run, rows),
            run.epochs,
            descent=descent,
            hooks=_Between(self, s, run),
            mixed_precision=False,  # The student reduces it for the encoder alone.
            checkpoint=run.checkpoint,
            stage=f"Pretraining with {self.title[1:-1]}",
        )
        s.trace = replace(s.trace, loss=losses.training)

    def _fetch(self, s: Student, run: Run) -> None:
        """Get any network from outside, before the lock on the random numbers is taken."""

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse, tags.target_tags.required = True, self.labelled
        tags.transformer_tags.preserves_dtype = ["float64"]
        return tags


@dataclass
class _Between(Hooks):
    method: Pretrainer
    student: Student
    run: Run

    def before_epoch(self, epoch: int) -> None:
        self.student.reseed(self.run.seed, epoch)
        with torch.no_grad():
            self.method._before_epoch(self.student, self.run)

    def before_step(self, epoch: int, step: int, along: float) -> None:
        self.student.reseed(self.run.seed, epoch, step + 1)
        self.student.along = along
        self.student.late = (epoch + 0.5) / self.run.epochs >= 0.5

    def after_step(self) -> None:
        self.method._after_step(self.student, self.run)

    def after_epoch(self) -> None:
        self.student.measure()
