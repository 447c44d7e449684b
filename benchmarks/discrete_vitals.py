"""The default estimator on the sepsis model of Oberst and Sontag (ICML 2019), ended at step 20.

    python -m benchmarks discrete_vitals [--repeats 3] [--first-seed 0]

The chances of each move are theirs, and the policies are ours. An action is any set of antibiotics,
ventilation and vasopressors. Three abnormal signs kill, and no column holds the step.
"""

import argparse
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

import numpy as np
import polars as pl
from scipy.special import expit

from benchmarks.scoring import COVERS, ERROR, show
from sepsis_dice import evaluate

STEPS = 20
SIGNS = ("pulse", "pressure", "oxygen", "glucose")
NORMAL, HIGHEST = np.array([1, 1, 1, 2]), np.array([2, 2, 1, 4])
GIVES = (np.arange(8)[:, None] >> np.arange(3)) & 1 == 1  # (actions, treatments)
# Each treatment's log odds without its indication, and what the indication adds.
POLICIES = {
    "clinicians": ([-1, -1, -1.2], [2, 2, 1.5]),
    "by indication": ([-1.5, -1.5, -2.5], [4, 4, 3]),
    "nearly always": ([1, 1, -2], [0, 0, 1.5]),
}


@dataclass(frozen=True)
class DiscreteVitals:
    policy: str

    def sample(self, stays: int, seed: int) -> pl.DataFrame:
        days = self._days(stays, "clinicians", np.random.default_rng([0, seed]))
        return pl.concat(map(pl.DataFrame, days))

    @cache  # noqa: B019 (the policies are constants)
    def truth(self, stays: int = 200_000) -> tuple[float, float]:
        """Survival under the clinicians, and the policy's gain on it, from rollouts."""
        clinicians, ours = (
            sum(day["reward"].sum() for day in self._days(stays, name, np.random.default_rng(1)))
            for name in ("clinicians", self.policy)
        )
        return clinicians / stays, (ours - clinicians) / stays

    def _days(self, stays: int, acting: str, rng: np.random.Generator) -> Iterator[dict]:
        signs, diabetic = _admit(stays, rng)
        episode, before = np.arange(stays), np.zeros((stays, 3), bool)
        for step in range(STEPS):
            drawn = rng.random((len(episode), 1))
            action = (_chances(signs, acting).cumsum(axis=1)[:, :-1] < drawn).sum(axis=1)
            day = {f"x_{name}": sign for name, sign in zip(SIGNS, signs.T, strict=True)}
            day |= {f"x_on_{i}": 1 * on for i, on in enumerate(before.T)}
            day |= {f"pi_{i}": pi for i, pi in enumerate(_chances(signs, self.policy).T)}
            signs = _move(signs, diabetic, GIVES[action], before, rng)
            abnormal = (signs != NORMAL).sum(axis=1)
            ends = (abnormal >= 3) | (abnormal + action == 0) | (step == STEPS - 1)
            yield day | {
                "x_diabetic": 1 * diabetic,
                "episode": episode,
                "step": np.full(len(episode), step),
                "action": action,
                "reward": 1.0 * (ends & (abnormal < 3)),
                "terminal": ends,
            }
            signs, diabetic, episode, before = (
                x[~ends] for x in (signs, diabetic, episode, GIVES[action])
            )


def _admit(stays: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    size = 4 * stays
    diabetic = rng.random(size) < 0.2
    glucose = np.where(
        diabetic,
        rng.choice(5, size, p=[0.01, 0.05, 0.15, 0.6, 0.19]),
        rng.choice(5, size, p=[0.05, 0.15, 0.6, 0.15, 0.05]),
    )
    signs = np.column_stack([rng.binomial(2, 0.5, (size, 2)), rng.binomial(1, 0.8, size), glucose])
    ill = np.flatnonzero(np.isin((signs != NORMAL).sum(axis=1), (1, 2)))[:stays]
    return signs[ill], diabetic[ill]


def _chances(signs: np.ndarray, policy: str) -> np.ndarray:
    pulse, pressure, oxygen, _ = signs.T
    indicated = np.column_stack([(pulse == 2) | (pressure == 2), oxygen == 0, pressure == 0])
    usual, added = POLICIES[policy]
    chance = expit(usual + indicated * added)[:, None]
    return np.where(GIVES, chance, 1 - chance).prod(axis=2)


def _move(
    signs: np.ndarray,
    diabetic: np.ndarray,
    given: np.ndarray,
    before: np.ndarray,
    rng: np.random.Generator,
) -> np.ndarray:
    def by(chance: float | np.ndarray) -> np.ndarray:
        return rng.random(len(signs)) < chance

    (antibiotics, ventilation, vasopressors), stopped = given.T, (before & ~given).T
    pulse, pressure, oxygen, glucose = signs.T
    pulse, pressure = (
        sign - (antibiotics & (sign == 2) & by(0.5)) + (stopped[0] & (sign == 1) & by(0.1))
        for sign in (pulse, pressure)
    )
    oxygen = oxygen + (ventilation & by(0.7)) - (stopped[1] & by(0.1))
    pressure += vasopressors * np.where(diabetic, by(0.9) * (1 + by(4 / 9)), by(0.7))
    pressure -= stopped[2] & by(np.where(diabetic, 0.05, 0.1))
    glucose = glucose + (vasopressors & diabetic & by(0.5))
    moved = np.column_stack([pulse, pressure, oxygen, glucose]).clip(0, HIGHEST)

    # A sign that no treatment touches wanders.
    touched = (before | given).T
    free = ~np.column_stack([touched[0], touched[0] | touched[2], touched[1], vasopressors])
    chance, drawn = 0.1 + 0.2 * np.outer(diabetic, [0, 0, 0, 1]), rng.random(signs.shape)
    return (moved + free * (1 * (drawn < chance) - (drawn > 1 - chance))).clip(0, HIGHEST)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--first-seed", type=int, default=0)
    options, rows = parser.parse_args(), []
    for policy in list(POLICIES)[1:]:
        model = DiscreteVitals(policy)
        for seed in range(options.first_seed, options.first_seed + options.repeats):
            result = evaluate(model.sample(1500, seed), seed=seed)
            known = {"policy": policy, "truth": model.truth()[1], "verdict": result["verdict"]}
            rows.append(known | result["difference"])
    summary = (
        pl.DataFrame(rows)
        .group_by("policy", maintain_order=True)
        .agg(
            gain=100 * pl.mean("truth"),
            bias=ERROR.mean(),
            rmse=(ERROR**2).mean().sqrt(),
            covers=COVERS.sum(),
            better=(pl.col("verdict") == "better").sum(),
            refused=(pl.col("verdict") == "not evaluable").sum(),
        )
    )
    show(f"{options.repeats} samples of 1,500 stays", summary)


if __name__ == "__main__":
    main()
