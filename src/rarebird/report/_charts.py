"""The report's charts, as inline SVG."""

import io
import re
import warnings
from typing import TYPE_CHECKING, Literal

import matplotlib
import numpy as np
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

if TYPE_CHECKING:
    from rarebird.report._report import Report

# Okabe and Ito's colours, which colour-blind readers can tell apart.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000", "#999933")
_GREY = "#7a828c"
_STYLE = {
    "svg.fonttype": "none",
    "svg.hashsalt": "rarebird",
    "text.parse_math": False,  # A label such as "$5 to $10" is not a formula.
    "text.usetex": False,
    "font.size": 9.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": _GREY,
    "axes.grid": True,
    "grid.color": "#e8ebee",
    "legend.fontsize": 8.5,
    "legend.edgecolor": "none",
}
_UNIT = (-0.02, 1.02)


def draw_charts(report: "Report") -> dict[str, Markup]:
    drawn = {"calibration": _calibration, "decision": _decision}
    if report.curves.ranking:
        drawn |= {"precision_recall": _precision_recall, "roc": _roc}
    charts = {}
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():  # type: ignore[arg-type]
        # The browser draws the text, with its own fonts.
        warnings.filterwarnings("ignore", message="Glyph .* missing from")
        for name, draw in drawn.items():
            figure = Figure(figsize=(4.4, 3.6))
            draw(figure.add_axes((0.15, 0.14, 0.82, 0.83)), report)
            charts[name] = _svg(figure, name)
    return charts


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


def _legend(
    axes: Axes,
    lines: list[tuple[Line2D, str]],
    where: Literal["best", "lower right", "upper right"],
) -> None:
    # A label that starts with an underscore would be hidden.
    labels = [
        "\u200b" + re.sub(r"[\x00-\x1f]", " ", t if len(t) <= 32 else t[:31] + "…")
        for _, t in lines
    ]
    axes.legend([line for line, _ in lines], labels, loc=where)


def _dot(axes: Axes, x: float, y: float, colour: str) -> Line2D:
    return axes.plot([x], [y], "o", color=colour, markeredgecolor="white", markersize=8, zorder=5)[
        0
    ]


def _rule_label(report: "Report") -> str:
    threshold = report.decision["threshold"]
    return "the model's decisions" if threshold is None else f"saved threshold, {threshold:.4g}"


def _precision_recall(axes: Axes, report: "Report") -> None:
    lines, curves = [], report.curves.ranking
    for curve, colour in zip(curves, _COLOURS, strict=False):
        x, y = [0, *curve.recall], [curve.precision[0], *curve.precision]
        (line,) = axes.plot(x, y, color=colour, drawstyle="steps-pre")
        lines.append((line, report.classes[curve.label]["label"]))
        if curve.decisions[1] is not None:
            dot = _dot(axes, curve.decisions[0], curve.decisions[1], colour)
            lines += [(dot, _rule_label(report))] * (len(curves) == 1)
    if len(curves) == 1:
        lines.append((axes.axhline(curves[0].share, color=_GREY, linestyle=":"), "chance"))
    axes.set(xlim=_UNIT, ylim=_UNIT, xlabel="Recall (sensitivity)", ylabel="Precision (PPV)")
    _legend(axes, lines, "best")


def _roc(axes: Axes, report: "Report") -> None:
    lines, curves = [], report.curves.ranking
    for curve, colour in zip(curves, _COLOURS, strict=False):
        (line,) = axes.plot([0, *curve.false_positive_rate], [0, *curve.recall], color=colour)
        dot = _dot(axes, curve.decisions[2], curve.decisions[0], colour)
        lines.append((line, report.classes[curve.label]["label"]))
        lines += [(dot, _rule_label(report))] * (len(curves) == 1)
    lines.append((axes.plot([0, 1], [0, 1], ":", color=_GREY)[0], "chance"))
    axes.set(
        xlim=_UNIT, ylim=_UNIT, xlabel="False-positive rate (1 − specificity)", ylabel="Sensitivity"
    )
    _legend(axes, lines, "lower right")


def _threshold_line(axes: Axes, report: "Report") -> list[tuple[Line2D, str]]:
    threshold = report.decision["threshold"]
    if threshold is None:
        return []
    return [
        (
            axes.axvline(threshold, color=_COLOURS[1], linestyle="--", linewidth=1),
            _rule_label(report),
        )
    ]


def _calibration(axes: Axes, report: "Report") -> None:
    bins = report.curves.calibration
    observed, rows = np.array(bins.observed), np.array(bins.rows)
    # Wilson's interval
    middle = (observed * rows + 1.92) / (rows + 3.84)
    reach = 1.96 * np.sqrt(observed * (1 - observed) * rows + 0.96) / (rows + 3.84)
    axes.vlines(bins.predicted, middle - reach, middle + reach, color=_COLOURS[0], alpha=0.4)
    top = min(1.0, 1.1 * max(*bins.predicted, *(middle + reach), report.decision["threshold"] or 0))
    lines = [
        (axes.plot(bins.predicted, observed, "o-", color=_COLOURS[0], markersize=4)[0], "model"),
        (axes.plot([0, 1], [0, 1], ":", color=_GREY)[0], "perfect"),
        *_threshold_line(axes, report),
    ]
    span = (-0.02 * top, 1.02 * top)
    axes.set(xlim=span, ylim=span, xlabel="Predicted probability", ylabel="Observed share")
    _legend(axes, lines, "lower right")


def _decision(axes: Axes, report: "Report") -> None:
    curve = report.curves.decision
    model, everyone = 100 * np.array(curve.model), 100 * np.array(curve.flag_all)
    lines = [
        (axes.plot(curve.threshold, model, color=_COLOURS[0])[0], "model"),
        (axes.plot(curve.threshold, everyone, color=_GREY)[0], "flag everyone"),
        (axes.axhline(0, color=_GREY, linestyle=":"), "flag no one"),
        *_threshold_line(axes, report),
    ]
    if curve.at_saved_threshold is not None:
        _dot(axes, report.decision["threshold"], 100 * curve.at_saved_threshold, _COLOURS[0])
    top = max(everyone[0], 0.01)
    axes.set(
        ylim=(-0.2 * top, 1.15 * top),
        xlabel="Threshold probability",
        ylabel="Net benefit per 100 cases",
    )
    _legend(axes, lines, "upper right")
