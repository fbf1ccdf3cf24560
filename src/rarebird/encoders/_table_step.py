from typing import Any, Self

from sklearn.base import TransformerMixin
from sklearn.utils.validation import check_is_fitted

from rarebird.arrays import Rows
from rarebird.data.frames import named_table, text_columns, with_photos, with_text
from rarebird.forms import Form
from rarebird.method import Method


class TableStep(TransformerMixin, Method):
    """Turns a table, or a list of texts, into another table. A subclass supplies `_fit`."""

    def _fit(self, X: Rows, y: Any, **more: Any) -> Form:
        raise NotImplementedError

    def _texts(self, X: Rows) -> tuple[str, ...]:
        if not (names := text_columns(X)):
            self.notes_.append(f"{self.title} found no column of text. --kind COL=text names one.")
        return tuple(names)

    def fit(self, X: Rows, y: Any = None, **more: Any) -> Self:
        self.fit_transform(X, y, **more)
        return self

    def fit_transform(self, X: Rows, y: Any = None, **more: Any) -> Rows:
        self.check_parameters()
        for name in more.keys() - {*self.asks}:
            raise TypeError(f"{self.title} takes no {name!r}.")
        self.notes_: list[str] = []
        X = named_table(self, with_text(with_photos(X), infer=True), reset=True)
        self.form_ = self._fit(X, y, **more)
        return self.form_.apply(X)

    def transform(self, X: Rows) -> Rows:
        check_is_fitted(self)
        return self.form_.apply(
            named_table(self, with_text(with_photos(X), infer=False), reset=False)
        )

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.transformer_tags.preserves_dtype = []
        return tags
