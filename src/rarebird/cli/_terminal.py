"""What the commands print."""

import shutil
import sys
import textwrap
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from rarebird.findings import Finding

_MOST_OF_A_CODE = 5
_LEADERS = 12
_LOG_EVERY = 10.0  # seconds between lines when there is no terminal to redraw


@contextmanager
def progress_display() -> Iterator[Callable[[str, int, int], None]]:
    """A bar on a terminal, or an occasional line in a log. Both go to standard error."""
    if not sys.stderr.isatty():
        yield _Log()
        return
    from rich import progress
    from rich.console import Console

    columns = (
        progress.SpinnerColumn(),
        "{task.description}",
        progress.BarColumn(),
        progress.TimeElapsedColumn(),
    )
    with progress.Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("Starting", total=None)
        # The bar never quite fills, since a finished task would stop the clock.
        yield lambda stage, done, total: bar.update(
            task, description=stage, completed=done, total=total + 1e-3
        )


class _Log:
    def __init__(self) -> None:
        self._stages: set[str] = set()
        self._at = 0.0

    def __call__(self, stage: str, done: int, total: int) -> None:
        if stage and (stage not in self._stages or time.monotonic() > self._at + _LOG_EVERY):
            self._stages.add(stage)
            self._at = time.monotonic()
            print(f"{stage}{f' ({done} of {total})' * (done > 0)}...", file=sys.stderr, flush=True)


def _wrapped(text: str, first: str = "", later: str = "") -> str:
    text = "".join(c if c.isprintable() else " " for c in text)
    if not sys.stdout.isatty():
        return first + text
    width = min(shutil.get_terminal_size().columns, 100)
    return textwrap.fill(
        text, width, initial_indent=first, subsequent_indent=later, break_on_hyphens=False
    )


def show(summary: Sequence[str], findings: Sequence[Finding], files: Mapping[str, Path]) -> None:
    for line in summary:
        print(_wrapped(line))
    if findings:
        print("\nFindings")
    for code in dict.fromkeys(finding.code for finding in findings):
        messages = [finding.message for finding in findings if finding.code == code]
        if len(messages) > _MOST_OF_A_CODE + 1:
            messages[_MOST_OF_A_CODE:] = [
                f"And {len(messages) - _MOST_OF_A_CODE:,} more like these."
            ]
        for message in messages:
            print(_wrapped(f"[{code}] {message}", "  ", "    "))
    print()
    for name, path in files.items():
        print(f"{name}: {path}")


def show_table(lines: Sequence[Mapping[str, str]]) -> None:
    widths = {name: max(len(name), *(len(line[name]) for line in lines)) for name in lines[0]}
    for line in [{name: name.upper() for name in widths}, *lines]:
        print("  ".join(line[name].ljust(width) for name, width in widths.items()).rstrip())


def show_method(line: Any, about: Any) -> None:
    print(f"--{line.slot} {line.name}    {'.'.join(line.public_name)}\n")
    print(_wrapped(about.text), end="\n\n")
    width = max((len(str(own)) for own in about.arguments), default=0) + 2
    for own in about.arguments:
        first = f"  {own!s:{width}}"
        print(_wrapped(own.meaning, first, " " * len(first)).rstrip() or first.rstrip())


def show_leaders(comparison: Any) -> None:
    """The top of a comparison's leaderboard, and its baseline wherever that stands."""
    ran = [line for line in comparison.results if not line.error]
    shown = [line for at, line in enumerate(ran) if at < _LEADERS or line.verdict == "baseline"]
    lines = []
    for line in shown:
        own = line.metrics[comparison.metric]
        figure = "" if own.value is None else f"{own.value:.3f} ({own.low:.3f} to {own.high:.3f})"
        metric = comparison.metric.replace("_", " ")
        lines.append({"recipe": comparison.name(line), metric: figure, "verdict": line.verdict})
    show_table(lines)
    print(f"and {len(ran) - len(shown):,} more\n" * (len(ran) > len(shown)))


def show_thresholds(table: Any, current: float | None) -> None:
    """Some round thresholds and the model's own, with what each does per 1,000 rows."""
    usual = [0.001, 0.002, 0.005, 0.01, 0.02, 0.05, *(n / 10 for n in range(1, 10)), current]
    lines = []
    for row in table[table.threshold.isin(usual)].to_dict("records"):
        cut = row.pop("threshold")
        figures = {name.replace("_", " "): f"{value:.1f}" for name, value in row.items()}
        lines.append({"threshold": f"{cut:.3g}" + " (now)" * (cut == current)} | figures)
    print("Per 1,000 rows:")
    show_table(lines)
    print()
