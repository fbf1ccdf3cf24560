"""Charts of groups: their rates, their calibration, and what a fair rule traded."""

from collections.abc import Mapping
from functools import partial

import numpy as np
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from rarebird.assess.audit import Group, View
from rarebird.report._drawing import COLOURS, GREY, by_row, chart, drawing, legend, shortened
from rarebird.report._fairness import Fairness
from rarebird.report._pages import METRICS, RATES
from rarebird.study.mitigation import TradeOff

_DRAWN = ("recall", "false_positive_rate", "selection_rate", "precision", "accuracy")
_BOX = 0.15, 0.14, 0.82, 0.83


def fairness_charts(fairness: Fairness | None) -> dict[str, Markup]:
    """`rates-N` and `curves-N` for view N if it is the positive class's by one column."""
    charts: dict[str, Markup] = {}
    for at, view in enumerate(fairness.views if fairness else ()):
        if fairness and len(view.columns) == 1 and view.label == fairness.views[0].label:
            charts[f"rates-{at}"] = _rates(f"rates-{at}", view, None)
            if sum(len(group.curve) > 1 for group in view.groups) > 1:
                charts[f"curves-{at}"] = chart(
                    f"curves-{at}", (4.4, 3.6), _BOX, partial(_curves, view)
                )
    if fairness and (change := fairness.mitigation):
        charts["change"] = _rates("change", change.after[0], change.before[0])
        if change.trade_off:
            charts["trade-off"] = chart(
                "trade-off", (4.4, 3.6), _BOX, partial(_trade_off, change.trade_off)
            )
    return charts


def _largest(view: View, most: int) -> list[Group]:
    kept = {group.name for group in sorted(view.groups, key=lambda group: -group.rows)[:most]}
    return [group for group in view.groups if group.name in kept]


def _rates(name: str, view: View, before: View | None) -> Markup:
    groups = _largest(view, 20)
    rows, height = np.arange(len(groups)), 0.7 + 0.27 * len(groups)

    def draw(figure: Figure) -> None:
        margins = {"left": 0.2, "right": 0.98, "bottom": 0.3 / height, "top": 1 - 0.3 / height}
        grid = figure.add_gridspec(1, len(_DRAWN), wspace=0.2, **margins)
        for at, rate in enumerate(_DRAWN):
            axes = figure.add_subplot(grid[at])
            value, low, high = np.array(
                [[*vars(own.rates[rate]).values()] for own in groups], float
            ).T
            if before:
                old = np.array([own.rates[rate].value for own in _largest(before, 20)], float)
                axes.plot(old, rows, "o", color=GREY, markerfacecolor="white", markersize=6)
            axes.hlines(rows, low, high, color=COLOURS[0])
            axes.plot(value, rows, "o", color=COLOURS[0], markersize=4.5)
            axes.set_title(RATES[rate].capitalize(), fontsize=9.5, pad=4)
            axes.set_yticks(rows, [shortened(own.name, 24) * (not at) for own in groups])
            axes.set_xticks([0, 0.5, 1], ["0", "0.5", "1"])
            axes.set(xlim=(-0.04, 1.04), ylim=(len(rows) - 0.4, -0.6))
            axes.tick_params(length=0)

    return drawing(name, (9, height), draw)


def _curves(view: View, axes: Axes) -> None:
    pairs = zip((group for group in _largest(view, 8) if group.curve), COLOURS, strict=False)
    lines = [
        (axes.plot(*np.transpose(group.curve), "o-", color=colour, markersize=3)[0], group.name)
        for group, colour in pairs
    ]
    axes.axline((0, 0), slope=1, color=GREY, linestyle=":")
    axes.set(xlabel="Predicted probability", ylabel="Observed share")
    legend(axes, lines, "lower right")


def _trade_off(found: TradeOff, axes: Axes) -> None:
    chosen, overall = found.points[0], found.points[-1]
    axes.plot(*np.transpose([(own.gap, own.score) for own in found.points]), ".-", color=GREY)
    lines = [
        (
            axes.plot(own.gap, own.score, "o", color=colour, markersize=9, markeredgecolor="white")[
                0
            ],
            name,
        )
        for own, colour, name in (
            (chosen, COLOURS[0], "chosen"),
            (overall, COLOURS[1], "overall rule"),
        )
    ]
    axes.set(xlim=(0, None), xlabel="Gap", ylabel=METRICS[found.metric][0])
    axes.locator_params(nbins=5)
    legend(axes, lines, "lower right")


def recipes_chart(name: str, views: Mapping[str, View], first: View) -> Markup:
    """Each recipe's predicted count in each group, beside the true one."""

    def draw(axes: Axes) -> None:
        lines = []
        for group, colour in zip(_largest(first, 8), COLOURS, strict=False):
            counts = [view.groups[first.groups.index(group)].predicted for view in views.values()]
            axes.axvline(group.events, color=colour, linestyle="--", linewidth=1)
            lines.append((axes.plot(counts, range(len(views)), "o", color=colour)[0], group.name))
        axes.set_xlim(0, 1.25 * axes.get_xlim()[1])
        legend(axes, lines, "upper right")

    return by_row(name, list(views), "Rows", draw)
