"""A comparison's charts: the differences from the baseline, and each slot's effect."""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from markupsafe import Markup
from matplotlib.axes import Axes

from rarebird.report._drawing import COLOURS, GREY, by_row
from rarebird.report._fairness_charts import recipes_chart
from rarebird.report._loss_chart import loss_chart
from rarebird.report._pages import METRICS
from rarebird.report._size_charts import size_charts

if TYPE_CHECKING:
    from rarebird.report._comparison import Comparison
    from rarebird.study.ranking import Effect, Result

_MOST_ROWS, _MOST_PANELS = 40, 12
_VERDICTS = {"better": COLOURS[2], "worse": COLOURS[1], "unclear": COLOURS[0]}


def draw_comparison(report: Comparison) -> dict[str, Markup]:
    title, base = METRICS[report.metric][0], report.baseline
    level = None if base is None else base.metrics[report.metric].value
    charts = {}
    if tested := [line for line in report.results if line.verdict in _VERDICTS][:_MOST_ROWS]:
        names, axis = [report.name(line) for line in tested], f"{title}, less the baseline's"
        charts["differences"] = by_row("differences", names, axis, partial(_differences, tested))
    for effect in report.effects:
        draw = partial(_effect, effect, level)
        charts[effect.slot] = by_row(effect.slot, [*map(report.short, effect.levels)], title, draw)
    shown = [line for line in report.results if not line.error][:_MOST_PANELS]
    if losses := {
        report.short(line.recipe): line.detail.losses for line in shown if line.detail.losses
    }:
        charts["losses"] = loss_chart(losses)
    for at, view in enumerate(shown[0].detail.groups):
        by_recipe = {report.name(line): line.detail.groups[at] for line in shown}
        charts[f"groups-{at}"] = recipes_chart(f"groups-{at}", by_recipe, view)
    return charts | size_charts(report)


def _differences(lines: list[Result], axes: Axes) -> None:
    value, low, high = np.array([list(vars(line.difference).values()) for line in lines]).T
    colours, rows = [_VERDICTS[line.verdict] for line in lines], np.arange(len(lines))
    axes.axvline(0, color=GREY, linestyle="--", linewidth=1)
    axes.hlines(rows, low, high, colors=colours)
    axes.scatter(value, rows, c=colours, zorder=3)


def _effect(effect: Effect, baseline: float | None, axes: Axes) -> None:
    rows = np.arange(len(effect.levels))
    if baseline is not None:
        axes.axvline(baseline, color=GREY, linestyle="--", linewidth=1)
    if len(effect.values) > 1:
        axes.plot(np.transpose(effect.values), rows, ".-", color=GREY, alpha=0.35, linewidth=0.7)
    axes.plot(effect.means, rows, "o", color=COLOURS[0], markersize=8, markeredgecolor="white")
