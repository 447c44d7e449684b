"""Off-policy evaluation of treatment policies from logged records."""

# Everything else is imported late, so that `import sepsis_dice` and --help stay instant.
from collections.abc import Callable, Mapping, Sequence
from os import PathLike
from typing import Any

lazy import numpy as np

lazy from sepsis_dice.api.evaluate import evaluate_table
lazy from sepsis_dice.api.question import Question, checked_settings
lazy from sepsis_dice.policies import loading
lazy from sepsis_dice.report.result import Result


def evaluate(
    frame: Any,
    gamma: float = 1.0,
    estimators: str | Sequence[str] | None = None,
    seed: int = 0,
    *,
    policy: str | int | Callable[[Any], Any] = "pi_",
    against: str | int | Callable[[Any], Any] = "logged",
    columns: str | PathLike[str] | Mapping[str, Any] | None = None,
    lower_is_better: bool = False,
    split: str | None = None,
    ignore: Sequence[str] = (),
    **settings: Any,
) -> Result:
    """Estimate a policy's value from logged episodes, and compare it with another's.

    `frame` is a pandas, polars or pyarrow table, or a file's path. It has the columns `episode`,
    `step`, `action`, `reward`, `terminal`, and `state` or features `x_*`, unless `columns` maps
    its own names. `policy` and `against` are each an action (always that), the prefix of columns
    with each action's probability, "logged", or a function from the frame to each row's action or
    probabilities. `lower_is_better` makes the reward a harm, `split` picks a study's rows, and
    `ignore` leaves columns out. `settings` are those of `sepsis_dice.evaluation.settings.Settings`.

    Returns the dict that `sepsis-dice evaluate --json` prints, with the methods `frame`, `plot`,
    `report` and `influence`. Raises `sepsis_dice.errors.InputError`, a `ValueError`, for a fault
    in the table or the settings.
    """
    checked = checked_settings({"gamma": gamma, "seed": seed, **settings})
    question = Question(policy, against, columns, lower_is_better, split, ignore)
    return evaluate_table(frame, estimators, checked, question)


def load_policy(
    folder: str | PathLike[str] = "results", policy: str | None = None
) -> Callable[[Any], np.ndarray]:
    """A finished study's policy, or the one named, as a function of stays so far.

    The function takes a pandas or polars frame in the columns of the study's source. It gives
    (rows, actions) probabilities, with a row of NaN where the clinicians decide.
    """
    return loading.load_policy(folder, policy)
