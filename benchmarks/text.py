"""The whole `fit` command on the airline tweets, and on 500,000 short texts."""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from common import command, tweets
from sklearn.metrics import accuracy_score, cohen_kappa_score


def many_texts(n):
    """Each is the first half of one tweet and the second half of another of its class."""
    frame, rng = pd.concat(tweets()), np.random.default_rng(0)
    words = frame.text.str.split()
    frame["head"], frame["tail"] = (
        [" ".join(own[: len(own) // 2] if first else own[len(own) // 2 :]) for own in words]
        for first in (True, False)
    )
    rows = frame.sample(n, replace=True, random_state=0).reset_index(drop=True)
    tails = rows.groupby("airline_sentiment")["tail"].transform(lambda own: rng.permutation(own))
    return rows[["airline_sentiment"]].assign(text=rows["head"] + " " + tails)


def main(folder):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--efforts", nargs="*", default=["quick", "standard", "thorough"])
    parser.add_argument("--seeds", nargs="+", type=int, default=[0])
    parser.add_argument("--many", type=int, default=500_000, help="texts in the large table, or 0")
    args = parser.parse_args()
    fit = ["fit", folder / "train.csv", "--target", "airline_sentiment", "-o", folder]
    predict = ["predict", folder, folder / "test.csv", "-o", folder / "out.csv"]
    for seed in args.seeds:
        train, test = tweets(seed)
        train.to_csv(folder / "train.csv", index=False)
        test[["text"]].to_csv(folder / "test.csv", index=False)
        for effort in args.efforts:
            costs = command(*fit, "--optimize", "accuracy", "--effort", effort), command(*predict)
            pair = test.airline_sentiment, pd.read_csv(folder / "out.csv").prediction
            print(
                f"seed {seed}, {effort}: accuracy {accuracy_score(*pair):.4f}, kappa "
                f"{cohen_kappa_score(*pair):.3f}; fit {costs[0]}; predict {costs[1]}",
                flush=True,
            )
    if args.many:
        many_texts(args.many).to_csv(folder / "train.csv", index=False)
        print(f"{args.many:,} texts, quick: {command(*fit, '--effort', 'quick')}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
