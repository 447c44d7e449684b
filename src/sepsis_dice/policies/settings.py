"""Settings of the learned policies."""

from pydantic import Field, PositiveFloat, PositiveInt

from sepsis_dice.cohort.settings import FeatureChoice
from sepsis_dice.section import Gamma, Section


class PPO(Section):
    """Many environments stepped as one array, and large batches: the fast way to run PPO."""

    environments: PositiveInt = Field(128, description="Environments stepped together.")
    rollout_steps: int = Field(16, ge=2, description="Steps of each between two updates.")
    batch_size: int = Field(1024, ge=2, description="Transitions in a gradient step.")
    epochs: PositiveInt = Field(4, description="Passes over each rollout.")
    learning_rate: PositiveFloat = Field(3e-3, description="Adam's step size.")
    gamma: Gamma = Field(0.99, description="Discount during training.")


class StudyPPO(PPO):
    exploratory_steps: PositiveInt = Field(10_000, description="Steps of the exploratory policy.")
    evaluation_steps: PositiveInt = Field(100_000, description="Steps of the evaluation policy.")


class ActorCritic(Section):
    features: FeatureChoice = Field(
        "wide", description="What the policy sees: thesis-16, thesis-50, wide (all) or a list."
    )
    inputs: int = Field(
        24, ge=2, description="More features than this are first summarised in this many numbers."
    )
    hidden: PositiveInt = Field(64, description="Width of each network; the thesis has 1024.")
    learning_rate: PositiveFloat = Field(1e-2, description="Adam's step size; the thesis has 1e-4.")
    batch_size: PositiveInt = Field(512, description="Rows in a gradient step.")
    gamma: Gamma = Field(0.99, description="Discount during training.")
    steps: PositiveInt = Field(300, description="Most gradient steps of each training phase.")
    divergence: PositiveFloat = Field(
        0.1,
        description="Mean KL divergence from the clinicians that the policy may spend per "
        "decision. More allows bolder policies, which the data can say less about.",
    )


class Learner(Section):
    features: FeatureChoice = Field(
        "wide", description="What the policy may go by: thesis-16, thesis-50, wide (all) or a list."
    )
    confidence: float = Field(
        0.8,
        ge=0.5,
        lt=1,
        description="How probable a benefit must be for the policy to depart from the clinicians.",
    )
    conditions: int = Field(4, ge=1, le=4, description="Most conditions in the readable rule.")
