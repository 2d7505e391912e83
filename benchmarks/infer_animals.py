"""`infer` on real animals: fitted to each one's first half, and scored on the second.

python benchmarks/infer_animals.py TABLE.csv [--psytrack]

The table has the columns subject, session, signed_level and choice (1 or 0), as the 18 rats of
Masís et al. (2023) had. The defaults were chosen on the first, third, fifth... of those, so the
others are the test. With --psytrack it takes about ten seconds for each animal.
"""

import sys

import numpy as np
import pandas as pd

import lawgold as lg

BLOCK, MOST_TRIALS = 500, 10_000


def scores(found: lg.Inference) -> dict[str, float]:
    first, trials = found.fitted_trials, found.trials
    blocks = found.forecast[: (trials.size - first) // BLOCK]
    correct = (trials["side"] == trials["choice"])[first : first + BLOCK * len(blocks)]
    seen = correct.reshape(-1, BLOCK).mean(1)
    return {
        "loss": -np.log(found.p_choice[first:]).mean(),
        "rms": np.sqrt(np.mean((blocks.accuracy - seen) ** 2)),
        "rms of last block": np.sqrt(np.mean((_last_block(found) - seen) ** 2)),
        "in band": ((blocks.low <= seen) & (seen <= blocks.high)).mean(),
    }


def _last_block(found: lg.Inference) -> float:
    last = found.trials[: found.fitted_trials][-BLOCK:]
    return np.mean(last["side"] == last["choice"])


def psytrack_loss(rows: pd.DataFrame) -> float:
    from peers import psytrack_model as peer

    choice, half = 2 * rows.choice.to_numpy() - 1, len(rows) // 2
    x = peer.features(rows.signed_level.to_numpy(), choice)
    return -np.log(peer.p_choice(x, choice, peer.fit(x[:half], choice[:half]))[half:]).mean()


def main(path: str, *flags: str) -> None:
    table = pd.read_csv(path).groupby("subject").head(MOST_TRIALS)
    names, parts = table.subject.unique(), {}
    for title, cohort in {"alone": None, "cohort": table}.items():
        if cohort is None or names.size > 2:
            found = lg.infer(table, by="subject", train=0.5, block=BLOCK, cohort=cohort)
            parts[title] = pd.DataFrame({one.label: scores(one) for one in found}).T
    results = pd.concat(parts, axis=1).loc[names]
    if "--psytrack" in flags:
        results["PsyTrack", "loss"] = table.groupby("subject").apply(psytrack_loss)
    means = {"odd": results[::2].mean(), "even": results[1::2].mean(), "all": results.mean()}
    print(pd.concat([results, pd.DataFrame(means).T]).round(4).to_string())


if __name__ == "__main__":
    main(*sys.argv[1:])
