"""What all charts share: colours, style, and the way to inline SVG."""

import io
import re
import warnings
from collections.abc import Callable, Sequence
from typing import Literal

import matplotlib
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

# Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000", "#999933")
GREY = "#7a828c"
_STYLE = {
    "svg.fonttype": "none",
    "svg.hashsalt": "rarebird",
    "text.parse_math": False,  # A label such as "$5 to $10" is not a formula.
    "text.usetex": False,
    "font.size": 9.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": GREY,
    "axes.grid": True,
    "grid.color": "#e8ebee",
    "legend.fontsize": 8.5,
    "legend.edgecolor": "none",
}


def drawing(name: str, size: tuple[float, float], draw: Callable[[Figure], None]) -> Markup:
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():  # type: ignore[arg-type]
        # The browser draws the text, with its own fonts.
        warnings.filterwarnings("ignore", message="Glyph .* missing from")
        figure = Figure(figsize=size)
        draw(figure)
        return _svg(figure, name)


def chart(
    name: str,
    size: tuple[float, float],
    box: tuple[float, float, float, float],
    draw: Callable[[Axes], None],
) -> Markup:
    return drawing(name, size, lambda figure: draw(figure.add_axes(box)))


def by_row(name: str, rows: Sequence[str], axis: str, draw: Callable[[Axes], None]) -> Markup:
    """A wide chart with a named row at 0, 1, 2 and so on from the top."""

    def framed(axes: Axes) -> None:
        draw(axes)
        axes.set_yticks(range(len(rows)), [shortened(row, 44) for row in rows])
        axes.set(ylim=(len(rows) - 0.4, -0.6), xlabel=axis)

    height = 0.6 + 0.25 * len(rows)
    return chart(name, (9, height), (0.34, 0.5 / height, 0.63, 1 - 0.55 / height), framed)


def legend(
    axes: Axes,
    lines: list[tuple[Line2D, str]],
    where: Literal["best", "lower right", "upper right"],
) -> None:
    # A label that starts with an underscore would be hidden.
    labels = ["\u200b" + shortened(text, 32) for _, text in lines]
    axes.legend([line for line, _ in lines], labels, loc=where)


def shortened(text: str, most: int) -> str:
    return re.sub(r"[\x00-\x1f]", " ", text if len(text) <= most else text[: most - 1] + "…")


def _svg(figure: Figure, name: str) -> Markup:
    text = io.StringIO()
    figure.savefig(
        text, format="svg", metadata=dict.fromkeys(["Date", "Creator", "Format", "Type"])
    )
    svg = text.getvalue()
    svg = re.sub(
        r"<style.*?</style>| xmlns(:\w+)?=\"[^\"]*\"", "", svg[svg.index("<svg") :], flags=re.S
    )
    # Ids must be unique in the page, which holds several charts.
    return Markup(re.sub(r'( id="|href="#|"url\(#)', rf"\1{name}-", svg))
