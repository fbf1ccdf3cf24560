"""Time every verb and every method, at a usual size and at ten times that, beside the peers.

    python benchmarks/suite                       everything
    python benchmarks/suite 'fit ' 'sampler '     the cases whose names match a pattern

It needs no data folder. Results are kept in --results, so a stopped run goes on. After a change
to the code, add --again.
"""

import argparse
import json
import os
import re
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from pathlib import Path

THROUGH = ("python", "command", "peer")


def arguments():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("patterns", nargs="*", default=[""])
    parser.add_argument("--through", nargs="+", choices=THROUGH, default=THROUGH)
    parser.add_argument("--scales", nargs="+", type=int, choices=(1, 10), default=[1, 10])
    parser.add_argument("--limit", type=int, default=300, help="seconds for one case")
    parser.add_argument("--autogluon", metavar="PYTHON", help="an interpreter that has it")
    parser.add_argument("--results", type=Path, default=Path("suite.jsonl"))
    parser.add_argument("--again", action="store_true", help="measure the kept cases afresh")
    parser.add_argument("--show", action="store_true", help="only print what is kept")
    return parser.parse_args()


def measure(args, groups, results):
    from running import Bench

    def one(job):
        case, scale, through = job
        found = bench.run(*job)
        line = {"case": case.name, "scale": scale, "through": through}
        line |= {"size": bench.input(case.data, scale).size}
        line |= {key: found[key] for key in ("seconds", "gb", "error") if key in found}
        results[case.name, scale, through] = line
        with args.results.open("a", encoding="utf-8") as file:
            file.write(json.dumps(line) + "\n")
        print(case.name, scale, through, cell(line), file=sys.stderr)

    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(folder, args.limit, args.autogluon)
        # A verb has the machine to itself. A method has one core.
        for cases, workers in zip(groups, (1, os.cpu_count()), strict=True):
            jobs = [
                (case, scale, through)
                for case, scale, through in product(cases, args.scales, args.through)
                if bench.takes(case, through)
                and (args.again or "seconds" not in results.get((case.name, scale, through), {}))
            ]
            with ThreadPoolExecutor(workers) as pool:
                list(pool.map(one, jobs))


def cell(line):
    if not line or "error" in line:
        return line.get("error", "")
    return f"{line['seconds']:.{2 if line['seconds'] < 1 else int(line['seconds'] < 10)}f}"


def show(cases, results):
    """Seconds at the usual size and at ten times that, and the largest peak of memory."""
    print("\n| Case | Usual size | Python | Command | Peer | Peak GB |\n" + "| --- " * 6 + "|")
    for case in cases:
        pairs = [[results.get((case.name, n, through), {}) for n in (1, 10)] for through in THROUGH]
        if ours := [line for pair in pairs[:2] for line in pair if line]:
            cells = [" → ".join(filter(None, map(cell, pair))) for pair in pairs]
            peak = max(line.get("gb", 0) for line in ours)
            print(f"| {case.name} | {ours[0]['size']} | {' | '.join(cells)} | {peak:.1f} |")


def rank(cases, results):
    """The gaps, by the seconds that they cost."""

    def seconds(*key):
        return results.get(key, {}).get("seconds")

    gaps = []
    for case in cases:
        for scale, through in product((1, 10), THROUGH[:2]):
            if error := results.get((case.name, scale, through), {}).get("error"):
                gaps.append((float("inf"), f"{case.name} × {scale}, {through}: {error}"))
        usual, large = (seconds(case.name, scale, "python") for scale in (1, 10))
        if usual and large and large > 12 * usual:
            gaps.append((large - 10 * usual, f"{case.name} grows {large / usual:.0f} times"))
        for scale, ours in (1, usual), (10, large):
            if ours and (peer := seconds(case.name, scale, "peer")) and ours > peer:
                gaps.append((ours - peer, f"{case.name} × {scale}: {ours / peer:.1f} of its peer"))
    print("\nThe largest gaps")
    for cost, text in sorted(gaps, reverse=True)[:20]:
        print(f"{cost:7.1f} s  {text}")


def main():
    args = arguments()
    os.environ["RAREBIRD_CACHE"] = "off"  # Every case looks at its photos afresh.
    from cases import methods, verbs

    groups = [
        [case for case in group() if any(re.search(own, case.name) for own in args.patterns)]
        for group in (verbs, methods)
    ]
    if not any(groups):
        sys.exit(
            "No case has such a name. They are like 'fit wide', 'read xlsx' and 'sampler ccr'."
        )
    kept = args.results.read_text("utf-8").splitlines() if args.results.exists() else []
    results = {(own["case"], own["scale"], own["through"]): own for own in map(json.loads, kept)}
    if not args.show:
        measure(args, groups, results)
    for cases in groups:
        show(cases, results)
    rank([*groups[0], *groups[1]], results)


if __name__ == "__main__":
    main()
