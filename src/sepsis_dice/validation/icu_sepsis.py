"""Every estimator on stays simulated from ICU-Sepsis, where the true survival is known."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from sepsis_dice.environments.icu_sepsis import icu_sepsis
from sepsis_dice.environments.rollouts import simulate, with_policy
from sepsis_dice.evaluation.episodes import to_transitions
from sepsis_dice.evaluation.evaluate import evaluate_transitions
from sepsis_dice.evaluation.settings import ESTIMATORS, Settings
from sepsis_dice.evaluation.transitions import Transitions
from sepsis_dice.validation.settings import IcuSepsis

ON_FEATURES = [name for name in ESTIMATORS if name.startswith("neural-")]
ON_STATES = [name for name in ESTIMATORS if name not in ON_FEATURES]
_NUMBERS = ("value", "lower", "upper")


def experiment(settings: IcuSepsis, stays: int, seed: int) -> pl.DataFrame:
    """A row per data set and estimator. The clinicians' probabilities are not given away."""
    mdp, clinicians, centres = icu_sepsis()
    share = settings.optimal_share
    policy = share * mdp.optimal_policy(1) + (1 - share) * clinicians
    frames, default = [], Settings(seed=seed)
    seeds = np.random.SeedSequence([seed, stays]).generate_state(settings.repeats)
    for repeat, each in enumerate(seeds):
        table = simulate(mdp, clinicians, stays, int(each)).drop("behavior_prob")
        table = with_policy(table, policy)
        data = to_transitions(table)
        thesis = replace(default, projected=True, weighted=False)
        parts = [
            _estimates(data, ON_STATES, default, logged=True),
            _estimates(data, ["tabular-dice"], thesis),
        ]
        if repeat * stays < settings.neural_stays:
            names = [f"x_{index}" for index in range(centres.shape[1])]
            features = pl.DataFrame(centres[table["state"].to_numpy()], names, orient="row")
            described = to_transitions(table.drop("state").hstack(features))
            parts.append(_estimates(described, ON_FEATURES, default))
        frames.append(pl.concat(parts).with_columns(repeat=repeat))
    return pl.concat(frames).with_columns(stays=stays, exact=mdp.value(policy, 1))


def _estimates(
    data: Transitions, names: Sequence[str], settings: Settings, logged: bool = False
) -> pl.DataFrame:
    result = evaluate_transitions(data, names, settings)
    rows = result["estimates"] + [{"estimator": "logged", **result["logged"]}] * logged
    schema = {"estimator": pl.String, **dict.fromkeys(_NUMBERS, pl.Float64)}
    return pl.from_dicts(rows, schema).with_columns(projected=settings.projected)
