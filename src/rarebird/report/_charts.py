"""The report's charts, as inline SVG."""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from rarebird.report._drawing import COLOURS, GREY, by_row, chart, legend
from rarebird.report._fairness_charts import fairness_charts
from rarebird.report._loss_chart import loss_chart

if TYPE_CHECKING:
    from rarebird.report._report import Report
    from rarebird.study.robustness import Curve

_UNIT = (-0.02, 1.02)


def draw_charts(report: Report) -> dict[str, Markup]:
    drawn = {"calibration": _calibration, "decision": _decision}
    if report.curves.ranking:
        drawn |= {"precision_recall": _precision_recall, "roc": _roc}
    box = 0.15, 0.14, 0.82, 0.83
    charts = {
        n: chart(n, (4.4, 3.6), box, partial(draw, report=report)) for n, draw in drawn.items()
    }
    for name, attacks in ("corruptions", False), ("attacks", True):
        if curves := [own for own in report.robustness if own.name.isupper() == attacks]:
            axis = "Largest change to a pixel, of 255" if attacks else "Severity"
            charts[name] = chart(name, (4.4, 3.6), box, partial(_robustness, curves, axis))
    if report.losses:
        charts["losses"] = loss_chart({"": report.losses})
    return charts | fairness_charts(report.fairness)


def label_chart(reports: list[Report]) -> Markup:
    """Each label's average precision, beside its share of the rows."""

    def draw(axes: Axes) -> None:
        figures = [list(vars(own.metrics["average_precision"]).values()) for own in reports]
        (value, low, high), rows = np.array(figures, float).T, np.arange(len(reports))
        shares = [own.positive_class["rows"] / own.validation["rows"] for own in reports]
        axes.hlines(rows, low, high, color=COLOURS[0])
        axes.plot(value, rows, "o", color=COLOURS[0])
        axes.plot(shares, rows, "|", color=GREY, markersize=10, markeredgewidth=2)
        axes.set(xlim=_UNIT)

    return by_row("labels", [own.target for own in reports], "Average precision", draw)


def _robustness(curves: list[Curve], axis: str, axes: Axes) -> None:
    lines = []
    for curve, colour in zip(curves, COLOURS, strict=False):
        value, low, high = np.array([list(vars(own).values()) for own in curve.scores], float).T
        axes.fill_between(curve.levels, low, high, color=colour, alpha=0.08, linewidth=0)
        lines.append(
            (axes.plot(curve.levels, value, "o-", color=colour, markersize=4)[0], curve.name)
        )
    axes.set(ylim=_UNIT, xlabel=axis, ylabel="Balanced accuracy")
    legend(axes, lines, "best")


def _dot(axes: Axes, x: float, y: float, colour: str) -> Line2D:
    return axes.plot([x], [y], "o", color=colour, markeredgecolor="white", markersize=8, zorder=5)[
        0
    ]


def _rule_label(report: Report) -> str:
    threshold = report.decision["threshold"]
    return "the model's decisions" if threshold is None else f"saved threshold, {threshold:.4g}"


def _precision_recall(axes: Axes, report: Report) -> None:
    lines, curves = [], report.curves.ranking
    for curve, colour in zip(curves, COLOURS, strict=False):
        x, y = [0, *curve.recall], [curve.precision[0], *curve.precision]
        (line,) = axes.plot(x, y, color=colour, drawstyle="steps-pre")
        lines.append((line, report.classes[curve.label]["label"]))
        if curve.decisions[1] is not None:
            dot = _dot(axes, curve.decisions[0], curve.decisions[1], colour)
            lines += [(dot, _rule_label(report))] * (len(curves) == 1)
    if len(curves) == 1:
        lines.append((axes.axhline(curves[0].share, color=GREY, linestyle=":"), "chance"))
    axes.set(xlim=_UNIT, ylim=_UNIT, xlabel="Recall (sensitivity)", ylabel="Precision (PPV)")
    legend(axes, lines, "best")


def _roc(axes: Axes, report: Report) -> None:
    lines, curves = [], report.curves.ranking
    for curve, colour in zip(curves, COLOURS, strict=False):
        (line,) = axes.plot([0, *curve.false_positive_rate], [0, *curve.recall], color=colour)
        dot = _dot(axes, curve.decisions[2], curve.decisions[0], colour)
        lines.append((line, report.classes[curve.label]["label"]))
        lines += [(dot, _rule_label(report))] * (len(curves) == 1)
    lines.append((axes.plot([0, 1], [0, 1], ":", color=GREY)[0], "chance"))
    axes.set(
        xlim=_UNIT, ylim=_UNIT, xlabel="False-positive rate (1 − specificity)", ylabel="Sensitivity"
    )
    legend(axes, lines, "lower right")


def _threshold_line(axes: Axes, report: Report) -> list[tuple[Line2D, str]]:
    threshold = report.decision["threshold"]
    if threshold is None:
        return []
    return [
        (
            axes.axvline(threshold, color=COLOURS[1], linestyle="--", linewidth=1),
            _rule_label(report),
        )
    ]


def _calibration(axes: Axes, report: Report) -> None:
    bins = report.curves.calibration
    observed, rows = np.array(bins.observed), np.array(bins.rows)
    # Wilson's interval
    middle = (observed * rows + 1.92) / (rows + 3.84)
    reach = 1.96 * np.sqrt(observed * (1 - observed) * rows + 0.96) / (rows + 3.84)
    axes.vlines(bins.predicted, middle - reach, middle + reach, color=COLOURS[0], alpha=0.4)
    top = min(1.0, 1.1 * max(*bins.predicted, *(middle + reach), report.decision["threshold"] or 0))
    lines = [
        (axes.plot(bins.predicted, observed, "o-", color=COLOURS[0], markersize=4)[0], "model"),
        (axes.plot([0, 1], [0, 1], ":", color=GREY)[0], "perfect"),
        *_threshold_line(axes, report),
    ]
    span = (-0.02 * top, 1.02 * top)
    axes.set(xlim=span, ylim=span, xlabel="Predicted probability", ylabel="Observed share")
    legend(axes, lines, "lower right")


def _decision(axes: Axes, report: Report) -> None:
    curve = report.curves.decision
    model, everyone = 100 * np.array(curve.model), 100 * np.array(curve.flag_all)
    lines = [
        (axes.plot(curve.threshold, model, color=COLOURS[0])[0], "model"),
        (axes.plot(curve.threshold, everyone, color=GREY)[0], "flag everyone"),
        (axes.axhline(0, color=GREY, linestyle=":"), "flag no one"),
        *_threshold_line(axes, report),
    ]
    if curve.at_saved_threshold is not None:
        _dot(axes, report.decision["threshold"], 100 * curve.at_saved_threshold, COLOURS[0])
    top = max(everyone[0], 0.01)
    axes.set(
        ylim=(-0.2 * top, 1.15 * top),
        xlabel="Threshold probability",
        ylabel="Net benefit per 100 cases",
    )
    legend(axes, lines, "upper right")
