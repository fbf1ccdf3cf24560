"""The samplers' speed: beside smote-variants on mammography, and on 200,000 rows of 30 columns."""

import argparse
import json
import logging
import resource
import subprocess
import sys
import time
import warnings

import numpy as np
import pandas as pd
from common import data_folder

#: rarebird's name for each sampler that smote-variants has too.
SHARED = {
    "smote": "SMOTE",
    "borderline-smote": "Borderline_SMOTE1",
    "adasyn": "ADASYN",
    "safe-level-smote": "Safe_Level_SMOTE",
    "nras": "NRAS",
    "ccr": "CCR",
    "mdo": "MDO",
    "smom": "SMOM",
}


def seconds(sample, X, y, budget=2.0):
    """The median of the runs that fit in the budget, after one that warms the imports."""
    sample(X[::20], y[::20]) if len(y) > 100_000 else sample(X, y)
    times = []
    while sum(times) < budget and len(times) < 50:
        start = time.perf_counter()
        rows = len(sample(X, y)[1])
        times.append(time.perf_counter() - start)
    return {"seconds": float(np.median(times)), "rows": rows}


def mammography():
    frame = pd.read_csv(data_folder() / "tables" / "mammography.csv")
    y = (frame.pop("class") == "calcification").to_numpy(int)
    return np.ascontiguousarray(frame), y


def large(share):
    from sklearn.datasets import make_classification

    return make_classification(
        200_000, 30, n_informative=10, weights=[1 - share], flip_y=0, random_state=0
    )


def own(name):
    from rarebird.catalog import make_method

    return make_method(name, random_state=0).fit_resample


def child(what, name, share):
    if what == "peer":
        import smote_variants

        logging.disable(logging.CRITICAL)
        found = {n: getattr(smote_variants, SHARED[n], None) for n in SHARED}
        return {
            n: seconds(kind(random_state=0).sample, *mammography())
            for n, kind in found.items()
            if kind
        }
    if name == "imbalanced-learn":
        from imblearn.over_sampling import SMOTE
    sample = SMOTE(random_state=0).fit_resample if name == "imbalanced-learn" else own(name)
    result = seconds(sample, *large(share))
    return result | {"GB": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20}


def apart(python, *arguments):
    done = subprocess.run([python, __file__, *arguments], check=True, stdout=subprocess.PIPE)
    return json.loads(done.stdout.splitlines()[-1])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--smote-variants", metavar="PYTHON", help="an interpreter that has it")
    parser.add_argument("--share", type=float, default=0.05, help="of the large table's rare class")
    parser.add_argument("--only", nargs="+", help="sampler names")
    parser.add_argument("--child", nargs=2, help=argparse.SUPPRESS)
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    if args.child:
        return print(json.dumps(child(*args.child, args.share)))
    from rarebird.catalog import list_methods

    names = args.only or [
        name for name in list_methods("sampler") if name not in ("thin", "reweighing")
    ]
    peer = apart(args.smote_variants, "--child", "peer", "all") if args.smote_variants else {}
    small = {name: seconds(own(name), *mammography()) for name in names}
    share = "--share", str(args.share)
    big = {
        name: apart(sys.executable, *share, "--child", "large", name)
        for name in ["imbalanced-learn", *names]
    }
    lines = {
        name: {
            "mammography ms": 1000 * small[name]["seconds"],
            "smote-variants ms": 1000 * peer.get(name, {}).get("seconds", np.nan),
            "large s": big[name]["seconds"],
            "x SMOTE": big[name]["seconds"] / big["imbalanced-learn"]["seconds"],
            "GB": big[name]["GB"],
        }
        for name in names
    }
    print(
        f"imbalanced-learn's SMOTE on the large table: {big['imbalanced-learn']['seconds']:.2f} s"
    )
    return print(pd.DataFrame(lines).T.round(2).to_string())


if __name__ == "__main__":
    main()
