"""The settings of the medical study, from the simulators to the calibration."""

import re
from typing import Literal, Self

from pydantic import (
    Field,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    field_validator,
    model_validator,
)

from sepsis_dice.cohort.columns import Columns
from sepsis_dice.cohort.settings import Clusters, Split
from sepsis_dice.policies.catalogue import LEARNED
from sepsis_dice.policies.definitions import CLINICIANS, PolicyDefinition
from sepsis_dice.policies.settings import ActorCritic, Learner, StudyPPO
from sepsis_dice.section import Gamma, Section
from sepsis_dice.study.calibration_settings import Calibration

# A policy's name becomes a file's.
_POLICY_NAME = re.compile(r"\w([\w .+-]{0,58}\w)?")


class Simulator(Section):
    min_count: PositiveInt = Field(
        1, description="Times an action must be logged in a state to be allowed there."
    )
    episodes: int = Field(10_000, ge=2, description="Episodes in each resampled data set.")


class Tabular(Section):
    gammas: list[Gamma] = Field(
        [0.1, 0.3, 0.5, 0.7, 0.9, 0.95, 0.98, 0.99, 0.997, 0.999, 0.9999, 0.99999, 1.0],
        min_length=1,
        description="Discounts of the tabular estimates; 1 is always added.",
    )

    @property
    def grid(self) -> list[float]:
        return sorted({*self.gammas, 1.0})


class Neural(Section):
    gammas: list[Gamma] = Field(
        [0.9, 0.99, 1.0], min_length=1, description="Discounts of the neural DICE estimates."
    )
    hidden: list[PositiveInt] = Field(
        [16, 32, 64], min_length=1, description="Hidden widths; the thesis has 32 to 256."
    )
    seeds: PositiveInt = Field(2, description="Fits at each width and discount.")
    device: str = Field("cpu", description="Where the learning curves are trained: cpu or cuda.")


class Rates(Section):
    dual: PositiveFloat = Field(1e-3, description="DualDICE; the thesis has 1e-4.")
    gen: PositiveFloat = Field(1e-3, description="GenDICE; the thesis has 1e-5.")
    gradient: PositiveFloat = Field(1e-3, description="GradientDICE; the thesis has 1e-3.")


class Curves(Section):
    gamma: Gamma = Field(0.9, description="Discount.")
    hidden: list[PositiveInt] = Field(
        [32, 64, 128, 256], min_length=1, description="Hidden widths, a row of panels each."
    )
    seeds: PositiveInt = Field(1, description="Runs at each width.")
    steps: PositiveInt = Field(500, description="Gradient steps; the thesis has 500,000.")
    batch_size: PositiveInt = Field(128, description="Transitions a step; the thesis has 1024.")
    optimizer: Literal["sgd", "adam"] = Field("adam", description="The thesis has sgd.")
    learning_rates: Rates = Field(Rates(), description="Step sizes.")
    decay: float = Field(
        0.05, gt=0, le=1, description="The last step size over the first; the thesis has 1."
    )
    sweep_hidden: PositiveInt = Field(128, description="Width in the sweep over learning rates.")


class Comparison(Section):
    """The one comparison that gives the verdict. Fix it before any result exists."""

    policy: str = Field(
        "learned",
        description="One of your `policies`, or learned, learned-rule, actor-critic, "
        "ppo-evaluation, ppo-exploratory, guideline, never, always or random.",
    )
    against: str = Field(CLINICIANS, description="The clinicians, or any other policy.")
    subgroups: dict[str, str] = Field(
        {}, description='Conditions at the first decision, by name: {shock: "x_shock = 1"}.'
    )
    other_splits: NonNegativeInt = Field(
        2, description="Further random splits on which a learned policy is learned and compared."
    )
    training_seeds: PositiveInt = Field(
        2, description="Trainings of the actor-critic and of PPO. A verdict is about the first."
    )
    guideline_action: PositiveInt = Field(
        2,
        description="Action of the guideline (in shock) and always comparators, if there are "
        "that many. In an extract, 2 is above 100 and up to 200 mg a day.",
    )

    @model_validator(mode="after")
    def _has_two_sides(self) -> Self:
        if self.policy == self.against:
            raise ValueError(f"policy and against are both {self.policy}")
        if self.policy == CLINICIANS:
            raise ValueError("the clinicians belong under against, so swap the two")
        return self


class StudyConfig(Section):
    """The study's top-level sections."""

    columns: Columns | None = Field(None, description="The columns of `table`.")
    split: Split = Field(Split(), description="The split by patient.")
    learner: Learner = Field(Learner(), description="The default policy and its readable rule.")
    clusters: Clusters = Field(Clusters(), description="Discrete states for the tabular route.")
    simulator: Simulator = Field(Simulator(), description="Simulators counted from the clusters.")
    ppo: StudyPPO = Field(StudyPPO(), description="MaskablePPO on the training simulator.")
    actor_critic: ActorCritic = Field(ActorCritic(), description="The policy on all features.")
    tabular: Tabular = Field(Tabular(), description="The thesis' tabular experiment.")
    neural: Neural = Field(Neural(), description="The thesis' continuous experiment.")
    curves: Curves = Field(Curves(), description="Its learning curves, by plain descent-ascent.")
    policies: dict[str, PolicyDefinition] = Field(
        {},
        description="Your own policies, by name: "
        '{early: {when: "x_shock = 1", give: 2, for_hours: 168}}. See docs/questions.md.',
    )
    appendix: bool = Field(
        True,
        description="Also run the other estimators, the thesis' policies and its experiments. "
        "They take most of the time.",
    )
    comparison: Comparison = Field(Comparison(), description="What the verdict is about.")
    calibration: Calibration = Field(Calibration(), description="The `calibration` target.")

    @field_validator("policies")
    @classmethod
    def _are_well_named(cls, policies: dict[str, PolicyDefinition]) -> dict[str, PolicyDefinition]:
        for name in policies:
            if name in (CLINICIANS, *LEARNED):
                raise ValueError(f"the name {name} is taken")
            if not _POLICY_NAME.fullmatch(name):
                raise ValueError(f"name {name!r} with up to 60 letters, digits, spaces and hyphens")
        return policies
