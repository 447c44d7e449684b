"""The worlds in which the study is repeated, and the questions that are asked in each."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from sepsis_dice.icu.patients.settings import HABITS, Habit, Scenario
from sepsis_dice.policies.definitions import CLINICIANS

STEROID, FLUIDS = "steroid", "fluids-vasopressors"
LEARNED, ACTOR_CRITIC = "learned", "actor-critic"


class Trial(NamedTuple):
    label: str
    scenario: Scenario = "none"
    treatment: str = STEROID
    habits: tuple[Habit, ...] | None = None  # None: the settings' own
    cohort: Mapping[str, Any] = {}
    main: bool = False  # gets all the repeats
    brief: bool = False  # only the rules, on pooled cohorts: the cheapest way to see a bias

    @property
    def has_effect(self) -> bool:
        return self.scenario in ("effect", "harmful")


TRIALS = {
    "none": Trial("Useless steroid", main=True),
    "effect": Trial("Steroid helps some", "effect", main=True),
    "harmful": Trial("Steroid harms all", "harmful"),
    "confounded": Trial("Useless, hidden confounder", "confounded"),
    "none-thesis-cut": Trial("Useless, the thesis' cut", cohort={"cut": "thesis"}),
    "none-6-hours": Trial("Useless, steps of 6 hours", cohort={"step_hours": 6}, brief=True),
    "fluids-none": Trial("Useless fluids and vasopressors", treatment=FLUIDS, main=True),
    "fluids-effect": Trial("Fluids and vasopressors matter", "effect", FLUIDS, main=True),
    **{
        f"only-{habit.replace('_', '-')}": Trial(
            f"Useless, only {habit.replace('_', ' ')}", habits=(habit,), brief=True
        )
        for habit in HABITS
    },
}


class Question(NamedTuple):
    label: str
    policy: str
    against: str = CLINICIANS
    subgroup: str | None = None  # a condition at the first decision


# As under `policies:` in a config.
RULES: dict[str, dict[str, dict[str, Any]]] = {
    STEROID: {
        "never": {"give": 0},
        "course": {"when": "x_noradrenaline_last > 0", "give": 2, "for_hours": 72},
        "targeted": {"when": "x_noradrenaline_last > 0 AND x_crp_last > 110", "give": 2},
    },
    FLUIDS: {
        "dry": {
            "when": "x_vasopressor_last = 0 AND x_map_last >= 65 AND x_pf_ratio_last < 250",
            "give": 0,
        }
    },
}
QUESTIONS = {
    LEARNED: Question("Learned policy", LEARNED),
    ACTOR_CRITIC: Question("Actor-critic", ACTOR_CRITIC),
    "never": Question("Never treat", "never"),
    "targeted": Question("Treat the inflamed in shock", "targeted"),
    "course": Question("A 3-day course in shock", "course"),
    "course-against-never": Question("That course against never", "course", "never"),
    "course-in-subgroup": Question(
        "That course, if feverish", "course", subgroup="x_temperature_last > 37.4"
    ),
    "dry": Question("No fluid if lungs fail", "dry"),
}
