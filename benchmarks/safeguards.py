"""Each safeguard of the default estimator switched off in turn, on a ward that it is for.

    python -m benchmarks safeguards [--repeats 8] [--only NAME]

Both arms see the same samples of a tuning variant, with one repeat of the folds. Errors are in
points of survival; `paired` is the mean of the change in error, with its standard error.
"""

import argparse
from dataclasses import replace
from typing import Any, NamedTuple
from unittest.mock import patch

import numpy as np
import polars as pl

from benchmarks.discrete_vitals import DiscreteVitals
from benchmarks.families import Ward, families
from benchmarks.scoring import show
from sepsis_dice import evaluate

CORE = "sepsis_dice.evaluation."
WARDS = families(1)


class Safeguard(NamedTuple):
    ward: Ward | DiscreteVitals
    target: str
    off: Any


def useless(family: str, **changes: Any) -> Ward:
    return replace(WARDS[family], **{"effect": 0.0, "policy": "withhold"} | changes)


SAFEGUARDS = {
    "codes": Safeguard(useless("integer-codes"), "nuisances.derived._MOST_CODES", 0),
    "units": Safeguard(useless("untidy-numbers"), "nuisances.scaling._FEWEST_OF_A_UNIT", 10**9),
    "history": Safeguard(useless("trend"), "nuisances.derived.telling_history", lambda *_: ()),
    "regions": Safeguard(useless("thresholds"), "nuisances.regions._MOST_REGIONS", 0),
    "curves": Safeguard(
        useless("warning-score", steps=1, fixed_length=True), "nuisances.curves._MOST_CURVES", 0
    ),
    "products": Safeguard(useless("interaction"), "nuisances.derived._MOST_SEARCHED", 0),
    "trees": Safeguard(
        replace(WARDS["never-treated"], sites=10),
        "nuisances.boosting._LEAST_GAIN",
        np.inf,
    ),
    "undersmoothing": Safeguard(
        useless("weak-confounders"), "logged_fit.undersmoothed", lambda *_: 0
    ),
    "instruments": Safeguard(WARDS["fixed-end"], "nuisances.basis._CHANCE", np.inf),
    "trace": Safeguard(WARDS["delayed-effect"], "estimators.doubly_robust._TRACES", ()),
    "adherence": Safeguard(
        replace(WARDS["trend"], steps=6, fixed_length=True, actions=2, policy="rule"),
        "estimators.doubly_robust.late_effect",
        lambda *_: 0,
    ),
    "cap": Safeguard(useless("integer-codes"), "estimators.doubly_robust._LEAST_CAP", 1e9),
    "raised cap": Safeguard(
        DiscreteVitals("nearly always"), "estimators.doubly_robust._MOST_CUT", 1.0
    ),
}


def errors(safeguard: Safeguard, seed: int) -> list[float]:
    """With the safeguard and without; then the two shares of `unsupported`."""
    table, gain = safeguard.ward.sample(1500, seed), safeguard.ward.truth(100_000)[1]
    with patch(CORE + "crossfit._MOST_REPEATS", 1):
        results = [evaluate(table, intervals=False)]
        with patch(CORE + safeguard.target, safeguard.off):
            results.append(evaluate(table, intervals=False))
    missed = [100 * (result["difference"]["value"] - gain) for result in results]
    return missed + [result["unsupported"] for result in results]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=8)
    parser.add_argument("--only", action="append", choices=SAFEGUARDS)
    options, rows = parser.parse_args(), []
    for name in options.only or SAFEGUARDS:
        found = [errors(SAFEGUARDS[name], 500 + n) for n in range(options.repeats)]
        on, off, *unsupported = np.array(found).T
        rows.append(
            {
                "safeguard": name,
                "rmse": np.sqrt(np.mean(on**2)),
                "rmse_without": np.sqrt(np.mean(off**2)),
                "bias": on.mean(),
                "paired": (off - on).mean(),
                "paired_error": (off - on).std(ddof=1) / np.sqrt(len(on)),
                "unsupported": unsupported[0].mean(),
                "unsupported_without": unsupported[1].mean(),
            }
        )
    show("With and without each safeguard", pl.DataFrame(rows))


if __name__ == "__main__":
    main()
