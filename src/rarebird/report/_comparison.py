"""The result of `compare`, and its tables."""

from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from rarebird.assess.resample import Estimate
from rarebird.findings import Finding
from rarebird.report._report import Document
from rarebird.study.published import Reference
from rarebird.study.ranking import Effect, Result

_LATEX = str.maketrans(
    {mark: rf"\{mark}" for mark in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "\n": " ", "\r": " "}
)


@dataclass(repr=False)
class Comparison(Document):
    """What `report.json` holds. docs/compare.md describes each field."""

    title: str
    data: str
    target: str | list[str]
    validation: dict[str, Any]
    classes: list[str]
    positive: str | None
    aim: str
    #: The metric that ranks the recipes and is tested.
    metric: str
    #: The best recipe's.
    metrics: dict[str, Estimate]
    results: list[Result]
    test: str
    effects: list[Effect]
    after_picking: float | None
    #: The `fit` command for the best recipe.
    command: str
    findings: list[Finding]
    columns: dict[str, str]
    #: Each recipe's metrics on each split.
    splits: list[dict[str, Any]]
    fits: dict[str, int]
    seed: int
    data_hash: str
    versions: dict[str, str]
    #: Short names for runs of steps, and figures from elsewhere, as a study file gave them.
    names: dict[str, str] = field(default_factory=dict)
    references: list[Reference] = field(default_factory=list)
    #: The classes of the "head", "middle" and "tail", where they are many and skewed.
    thirds: dict[str, list[str]] = field(default_factory=dict)
    summary: list[str] = field(default_factory=list)
    methods: str = ""

    @property
    def baseline(self) -> Result | None:
        return next((line for line in self.results if line.verdict == "baseline"), None)

    def name(self, line: Result) -> str:
        """The recipe, with how it was scored unless by the decision layer."""
        return self.short(line.recipe) + " (plain)" * (line.levels["decisions"] == "plain")

    def short(self, steps: str) -> str:
        """With the short names in place of what they stand for."""
        text = f" + {steps} + "
        for long in sorted(self.names, key=len, reverse=True):
            text = text.replace(f" + {long} + ", f" + {self.names[long]} + ")
        return text[3:-3]

    def published(self, line: Result) -> dict[str, float]:
        """The reference figures for a recipe."""
        own = (r for r in self.references if r.levels and r.levels.items() <= line.levels.items())
        return {name: value for reference in own for name, value in reference.metrics.items()}

    @property
    def published_metrics(self) -> list[str]:
        return list(dict.fromkeys(name for line in self.results for name in self.published(line)))

    def to_frame(self) -> pd.DataFrame:
        """`results.csv`: a row for each recipe, best first."""
        rows, published = [], self.published_metrics
        for line in self.results:
            figures = {name: line.metrics.get(name, Estimate()) for name in self.metrics}
            figures["difference"] = line.difference
            rows.append(
                {"recipe": line.recipe, "decisions": line.levels["decisions"]}
                | {"verdict": line.verdict}
                | {name: own.value for name, own in figures.items()}
                | {"p_value": line.p_value, "p_adjusted": line.p_adjusted}
                | {
                    f"{name}_{end}": getattr(own, end)
                    for name, own in figures.items()
                    for end in ("low", "high")
                }
                | {f"published_{name}": self.published(line).get(name) for name in published}
                | {f"recall_{name}": line.detail.thirds.get(name) for name in self.thirds}
                | line.detail.network
                | _by_group(line)
                | line.levels
                | {"error": line.error}
            )
        frame = pd.DataFrame(rows)
        words = {"recipe", "verdict", "error", *self.results[0].levels}
        return frame.astype({name: float for name in frame.columns if name not in words})

    def splits_frame(self) -> pd.DataFrame:
        """`splits.csv`: a row for each recipe, repeat and split."""
        return pd.DataFrame(self.splits).astype(dict.fromkeys(self.metrics, float))

    def to_latex(self) -> str:
        """The leaderboard as a table that needs no package."""
        from rarebird.report._pages import METRICS

        def number(value: float | None, spec: str = ".3f") -> str:
            return "--" if value is None else f"${value:{spec}}$"

        others = [name for name in ("average_precision", "roc_auc", "brier") if name != self.metric]
        titles = [METRICS[name][0] for name in (self.metric, *others[:2])]
        rows = [["Recipe", rf"{titles[0]} (95\% CI)", *titles[1:], r"$\Delta$", "$p$"]]
        for line in (line for line in self.results if not line.error):
            own, p = line.metrics[self.metric], line.p_adjusted
            rows.append(
                [
                    (self.name(line) + " (baseline)" * (line is self.baseline)).translate(_LATEX),
                    f"{number(own.value)} ({number(own.low)}, {number(own.high)})",
                    *(number(line.metrics[name].value) for name in others[:2]),
                    number(line.difference.value, "+.3f"),
                    "$<0.001$" if p is not None and p < 0.001 else number(p),
                ]
            )
        head, *body = (" & ".join(row) + r" \\" for row in rows)
        caption = (
            rf"{self.title.translate(_LATEX)}. $\Delta$ is the difference from the baseline, "
            "and $p$ is adjusted by Holm's method."
        )
        opening = [r"\begin{table}", r"\centering\footnotesize", rf"\caption{{{caption}}}"]
        table = [r"\begin{tabular}{p{0.27\linewidth}rrrrr}", r"\hline", head, r"\hline", *body]
        return "\n".join([*opening, *table, r"\hline", r"\end{tabular}", r"\end{table}", ""])

    def to_html(self) -> str:
        from rarebird.report._comparison_charts import draw_comparison
        from rarebird.report._pages import render

        return render("comparison.html", r=self, charts=draw_comparison(self))


def _by_group(line: Result) -> dict[str, float | None]:
    figures = dict(line.detail.positive) if line.detail.groups else {}
    for view in line.detail.groups:
        figures |= {f"{name}_gap[{view.title}]": gap.value for name, gap in view.gaps.items()}
        figures |= {
            f"accuracy[{view.title}={g.name}]": g.rates["accuracy"].value for g in view.groups
        }
    return figures
