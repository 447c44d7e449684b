"""Each safeguard of the default estimator switched off in turn, on the family that it is for.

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

from benchmarks.families import families
from benchmarks.scoring import show
from sepsis_dice import evaluate

CORE = "sepsis_dice.evaluation."


class Safeguard(NamedTuple):
    family: str
    effect: bool
    target: str
    off: Any


SAFEGUARDS = {
    "codes": Safeguard("integer-codes", False, "nuisances.derived._MOST_CODES", 0),
    "history": Safeguard("trend", False, "nuisances.derived.telling_history", lambda *_: ()),
    "trees": Safeguard("thresholds", False, "nuisances.boosting._LEAST_GAIN", np.inf),
    "undersmoothing": Safeguard(
        "weak-confounders", False, "logged_fit.undersmoothed", lambda *_: 0
    ),
    "instruments": Safeguard("fixed-end", True, "nuisances.basis._CHANCE", np.inf),
    "trace": Safeguard("delayed-effect", True, "estimators.doubly_robust._TRACES", ()),
    "adherence": Safeguard("fixed-end", True, "nuisances.adherence._FORGOTTEN", 0.0),
    "weight cap": Safeguard("thresholds", True, "estimators.doubly_robust._LEAST_CAP", np.inf),
    "policy's memory": Safeguard("timed-rule", True, "policy_fit.remembered", lambda *_: []),
}


def errors(safeguard: Safeguard, seed: int) -> tuple[float, float]:
    ward = replace(families(1)[safeguard.family], **({} if safeguard.effect else {"effect": 0.0}))
    ward = (
        ward
        if safeguard.effect and safeguard.family != "thresholds"
        else replace(ward, policy="withhold")
    )
    table, gain = ward.sample(1500, seed), ward.truth(100_000)[1] if safeguard.effect else 0

    def error() -> float:
        return 100 * (evaluate(table, intervals=False)["difference"]["value"] - gain)

    with patch(CORE + "crossfit._MOST_REPEATS", 1):
        guarded = error()
        with patch(CORE + safeguard.target, safeguard.off):
            return guarded, error()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=8)
    parser.add_argument("--only", action="append", choices=SAFEGUARDS)
    options, rows = parser.parse_args(), []
    for name in options.only or SAFEGUARDS:
        on, off = np.array([errors(SAFEGUARDS[name], 500 + n) for n in range(options.repeats)]).T
        rows.append(
            {
                "safeguard": name,
                "family": SAFEGUARDS[name].family,
                "rmse": np.sqrt(np.mean(on**2)),
                "rmse_without": np.sqrt(np.mean(off**2)),
                "bias": on.mean(),
                "paired": (off - on).mean(),
                "paired_error": (off - on).std(ddof=1) / np.sqrt(len(on)),
            }
        )
    show("With and without each safeguard", pl.DataFrame(rows))


if __name__ == "__main__":
    main()
