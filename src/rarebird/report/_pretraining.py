"""The result of `pretrain`."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from rarebird.findings import Finding
from rarebird.neural.health import Trace
from rarebird.report._report import Document

if TYPE_CHECKING:
    from markupsafe import Markup

_MOST_COLOURS = 20


@dataclass(repr=False)
class Pretraining(Document):
    """What `report.json` holds. docs/pretraining.md describes each field."""

    data: str
    method: str
    network: dict[str, Any]
    photos: int
    epochs: Trace
    #: The last epoch's measures, and the `dimensions` that the features use.
    metrics: dict[str, float]
    collapsed: bool
    #: `x`, `y` and `folder` of up to 1,000 photos.
    map: dict[str, list[Any]]
    findings: list[Finding]
    seed: int
    versions: dict[str, str]
    summary: list[str] = field(default_factory=list)

    def to_html(self) -> str:
        from rarebird.report._pages import render

        return render("pretraining.html", r=self, curves=self._curves(), map=self._map())

    def _curves(self) -> Markup:
        from rarebird.report._drawing import COLOURS, drawing

        def draw(figure: Any) -> None:
            grid = figure.add_gridspec(
                1, 3, left=0.06, right=0.99, bottom=0.18, top=0.88, wspace=0.25
            )
            for at, (name, values) in enumerate(vars(self.epochs).items()):
                axes = figure.add_subplot(grid[at], title=name.capitalize(), xlabel="Epoch")
                axes.plot(
                    range(1, len(values) + 1),
                    values,
                    "." * (len(values) < 30) + "-",
                    color=COLOURS[0],
                )
                axes.locator_params(axis="x", integer=True, min_n_ticks=1)

        return drawing("epochs", (9, 2.7), draw)

    def _map(self) -> Markup:
        import pandas as pd

        from rarebird.report._drawing import COLOURS, GREY, chart, shortened

        points = pd.DataFrame(self.map)
        named = 1 < points.folder.nunique() <= _MOST_COLOURS

        def draw(axes: Any) -> None:
            lines, order = {}, points.folder.value_counts().index
            for at, name in enumerate(order if named else [""]):
                own = points[points.folder == name] if named else points
                style = {
                    "marker": "o^s"[at // len(COLOURS)],
                    "color": COLOURS[at % len(COLOURS)] if named else GREY,
                }
                (lines[name],) = axes.plot(own.x, own.y, ls="", ms=4, mew=0, alpha=0.8, **style)
            axes.set_axis_off()
            if named:  # A label that starts with an underscore would be hidden.
                labels = ["\u200b" + shortened(name, 20) for name in lines]
                axes.legend(lines.values(), labels, loc="center left", bbox_to_anchor=(1, 0.5))

        return chart("map", (9, 5.5), (0.01, 0.01, 0.78 if named else 0.98, 0.98), draw)
