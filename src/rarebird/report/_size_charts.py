"""Scores against the number of features that a selector kept, with a panel for each learner."""

from dataclasses import replace
from functools import partial
from itertools import cycle
from typing import TYPE_CHECKING

import numpy as np
from markupsafe import Markup
from matplotlib.figure import Figure

from rarebird.catalog import Step
from rarebird.report._drawing import COLOURS, drawing, shortened
from rarebird.report._pages import METRICS

if TYPE_CHECKING:
    from rarebird.report._comparison import Comparison
    from rarebird.study.ranking import Result

#: Learner, then the other steps, then the number of features.
_Panels = dict[str, dict[str, dict[int, "Result"]]]
_ACROSS, _MOST = 4, 24


def size_charts(report: Comparison) -> dict[str, Markup]:
    """Named `size-METRIC`. There are none unless some selector was tried at several sizes."""
    panels: _Panels = {}
    several = (
        len({line.levels["decisions"] for line in report.results if line.verdict != "baseline"}) > 1
    )
    for line in report.results:
        levels = line.levels
        if line.error or levels["select"] == "none" or " + " in levels["select"]:
            continue
        step = Step.parse(levels["select"])
        if isinstance(k := dict(step.arguments).get("k"), int):
            selector = replace(step, arguments=tuple(a for a in step.arguments if a[0] != "k"))
            rest = [
                report.short(levels["encode"]),
                str(selector),
                levels["sampler"],
                levels["decisions"] * several,
            ]
            series = ", ".join(part for part in rest if part not in ("", "none", "columns"))
            panel = panels.setdefault(report.short(levels["learner"]), {})
            panel.setdefault(series, {})[k] = line
    if not any(len(sizes) > 1 for panel in panels.values() for sizes in panel.values()):
        return {}
    shown, rows = dict(sorted(list(panels.items())[:_MOST])), -(-min(len(panels), _MOST) // _ACROSS)
    metrics = dict.fromkeys([report.metric, *report.published_metrics, "kappa"])
    return {
        f"size-{name}": drawing(
            f"size-{name}", (9, 0.9 + 2 * rows), partial(_draw, report, shown, name)
        )
        for name in metrics
    }


def _draw(report: Comparison, panels: _Panels, metric: str, figure: Figure) -> None:
    across, height = min(_ACROSS, len(panels)), figure.get_figheight()
    margins = {"left": 0.08, "right": 0.99, "bottom": 0.55 / height, "top": 1 - 0.75 / height}
    grid = figure.add_gridspec(
        -(-len(panels) // across), across, hspace=0.4, wspace=0.27, **margins
    )
    names = sorted({name for panel in panels.values() for name in panel})
    colours, lines = dict(zip(names, cycle(COLOURS))), {}
    for at, (learner, panel) in enumerate(panels.items()):
        axes = figure.add_subplot(grid[at])
        axes.set_title(shortened(learner, 100 // across), fontsize=9.5, pad=3)
        for name, results in panel.items():
            sizes = sorted(results)
            own = np.array([results[k].metrics[metric].value for k in sizes], float)
            theirs = np.array([report.published(results[k]).get(metric) for k in sizes], float)
            (lines[name],) = axes.plot(sizes, own, "o-", color=colours[name], markersize=3)
            axes.plot(sizes, theirs, "x:", color=colours[name], markersize=4, linewidth=1)
        axes.locator_params(nbins=4)
        axes.tick_params(labelsize=8, length=0)
    figure.supxlabel("Features kept", fontsize=9.5)
    figure.supylabel(METRICS[metric][0], fontsize=9.5, x=0.005)
    labels = ["\u200b" + shortened(name, 45) for name in names[:8]]
    figure.legend(
        [lines[name] for name in names[:8]],
        labels,
        loc="upper center",
        ncols=4 if max(map(len, labels)) < 30 else 3,
    )
