"""The settings of the `validation` target: problems with known answers."""

from typing import Annotated, Literal, Self

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt, model_validator

from sepsis_dice.section import Section

Discount = Annotated[float, Field(gt=0, lt=1)]
Length = Annotated[int, Field(ge=2)]
Dice = Literal["dual", "gen", "gradient"]


class Curves(Section):
    """Descent-ascent learning curves."""

    steps: PositiveInt = Field(10_000, description="SGD steps of each run.")
    batch_size: PositiveInt = Field(64, description="Transitions and starts in each step.")
    hidden: PositiveInt = Field(32, description="Width of both networks.")
    log_every: PositiveInt = Field(100, description="Steps between two points of a curve.")
    seeds: PositiveInt = Field(4, description="Runs at each chosen learning rate.")
    sweep: list[PositiveFloat] = Field(
        [1e-1, 1e-2, 1e-3, 1e-4], min_length=1, description="Learning rates of the sweep."
    )


class DiscountedCurves(Curves):
    gammas: list[Discount] = Field([0.1, 0.5, 0.9], min_length=1, description="Discounts.")
    dual: list[PositiveFloat] = Field([1e-2] * 3, description="DualDICE's learning rate by γ.")
    gen: list[PositiveFloat] = Field([1e-2] * 3, description="GenDICE's learning rate by γ.")
    gradient: list[PositiveFloat] = Field([5e-2] * 3, description="GradientDICE's rate by γ.")

    @model_validator(mode="after")
    def _a_rate_for_each_discount(self) -> Self:
        if {len(self.dual), len(self.gen), len(self.gradient)} != {len(self.gammas)}:
            raise ValueError("dual, gen and gradient each need one learning rate per gamma")
        return self


class ContinuingCurves(Curves):
    learning_rate: PositiveFloat = Field(1e-2, description="The chosen learning rate.")
    gen_lam: NonNegativeFloat = Field(0.5, description="GenDICE's chosen λ.")
    gradient_lam: NonNegativeFloat = Field(0.1, description="GradientDICE's chosen λ.")
    lams: list[NonNegativeFloat] = Field(
        [0.0, 0.1, 0.5, 1.0, 2.0], min_length=1, description="Values of λ in the sweep."
    )


class BoyanTabular(Section):
    lengths: list[Length] = Field(
        [2**k for k in range(1, 11)], min_length=1, description="Chain lengths N."
    )
    gammas: list[Discount] = Field(
        [0.9, 0.99, 0.999, 0.9999], min_length=1, description="Discounts; γ = 1 is always added."
    )
    draws: PositiveInt = Field(100_000, description="Transitions in each data set.")
    seeds: PositiveInt = Field(4, description="Data sets.")
    rollouts: int = Field(1000, ge=2, description="Monte Carlo episodes of N steps.")
    sample_sizes: list[PositiveInt] = Field(
        [1000, 4000, 16_000, 64_000], min_length=2, description="Draws, for error against size."
    )
    sample_repeats: PositiveInt = Field(40, description="Data sets of each of those sizes.")


class BoyanContinuous(Section):
    length: Length = Field(12, description="Chain length N.")
    draws: PositiveInt = Field(100_000, description="Transitions in the data set.")
    episodic: DiscountedCurves = Field(DiscountedCurves(), description="Curves for γ < 1.")
    continuing: ContinuingCurves = Field(ContinuingCurves(), description="Curves for γ = 1.")


class BoyanChains(Section):
    """The default neural solver on chains and policies other than the thesis'."""

    lengths: list[Length] = Field([5, 30], min_length=1, description="Chain lengths N.")
    long_steps: list[Annotated[float, Field(ge=0, le=1)]] = Field(
        [0.2, 0.7], min_length=1, description="Policies, as their chance of the long step."
    )
    gamma: Discount = Field(0.99, description="Discount.")
    draws: PositiveInt = Field(20_000, description="Independent transitions of each chain.")
    episodes: PositiveInt = Field(2000, description="Logged episodes of a uniform policy.")


class Discounts(Section):
    low: list[Discount] = Field(
        [0.1, 0.3, 0.5, 0.7, 0.9], min_length=1, description="The grid of low discounts."
    )
    high_points: int = Field(
        9, ge=2, description="Log-spaced values of 1 − γ from 0.1 to 0.00001, the high grid."
    )

    @property
    def high(self) -> list[float]:
        exponents = (1 + 4 * k / (self.high_points - 1) for k in range(self.high_points))
        return [round(1 - 10**-exponent, 10) for exponent in exponents]

    @property
    def every(self) -> list[float]:
        return sorted({*self.low, *self.high, 1.0})


class FrozenLake(Section):
    ppo_steps: PositiveInt = Field(100_000, description="Training steps of the evaluated policy.")
    draws: PositiveInt = Field(100_000, description="Transitions in the data set.")
    rollouts: int = Field(1000, ge=2, description="Monte Carlo episodes.")
    horizon: PositiveInt = Field(200, description="Steps of each.")


class Taxi(Section):
    behavior_steps: PositiveInt = Field(4_750_000, description="Q-learning steps of behaviour.")
    evaluation_steps: PositiveInt = Field(5_000_000, description="Those of the evaluated policy.")
    episodes: int = Field(2500, ge=2, description="Episodes of each policy.")
    horizon: PositiveInt = Field(200, description="Steps of each.")


class CartPoleData(Section):
    behavior_steps: PositiveInt = Field(10_000, description="PPO steps of the behaviour policy.")
    evaluation_steps: PositiveInt = Field(100_000, description="PPO steps of the evaluated one.")
    episodes: int = Field(500, ge=2, description="Logged episodes, and Monte Carlo episodes.")
    horizon: PositiveInt = Field(200, description="Steps of each logged episode.")
    long_gamma: Discount = Field(
        0.99, description="A further discount, high enough to tell the two policies apart."
    )


class CartPole(Section):
    data: CartPoleData = Field(CartPoleData(), description="Policies and episodes.")
    curves: DiscountedCurves = Field(
        DiscountedCurves(
            steps=20_000,
            log_every=250,
            seeds=1,
            sweep=[1e-2, 1e-3, 1e-4],
            dual=[2.5e-3, 2.5e-3, 5e-3],
            gen=[2.5e-3, 5e-4, 5e-4],
            gradient=[2.5e-3, 5e-3, 2.5e-3],
        ),
        description="Learning curves: a fifth of the thesis' steps, at five times its rates.",
    )


class IcuSepsis(Section):
    stays: list[Annotated[int, Field(ge=50)]] = Field(
        [500, 1500, 5000, 20_000], min_length=1, description="Sizes of the data sets."
    )
    repeats: PositiveInt = Field(20, description="Data sets of each size.")
    neural_stays: int = Field(
        15_000,
        ge=0,
        description="The neural estimators, which cost more, see data sets of each size until "
        "they have seen this many stays.",
    )
    optimal_share: float = Field(
        0.5,
        ge=0,
        le=1,
        description="Chance that the evaluated policy acts optimally, and not as the clinicians.",
    )


class Validation(Section):
    device: str = Field("cpu", description="Where the learning curves are trained: cpu or cuda.")
    boyan_tabular: BoyanTabular = Field(BoyanTabular(), description="Figures 6.1 and 8.1.")
    boyan_continuous: BoyanContinuous = Field(
        BoyanContinuous(), description="Figures 6.2, 8.2 to 8.6 and 8.21."
    )
    boyan_chains: BoyanChains = Field(BoyanChains(), description="Other chains and policies.")
    discounts: Discounts = Field(Discounts(), description="Discounts of FrozenLake and Taxi.")
    frozenlake: FrozenLake = Field(FrozenLake(), description="Figures 6.3a, b, 8.7, 8.8 and 8.18.")
    taxi: Taxi = Field(Taxi(), description="Figures 6.3c, 8.9 and 8.19.")
    cartpole: CartPole = Field(CartPole(), description="Figures 6.3d to i, 8.10 to 8.12 and 8.22.")
    icu_sepsis: IcuSepsis = Field(IcuSepsis(), description="Error and coverage on ICU-Sepsis.")


class ValidationConfig(Section):
    validation: Validation = Field(Validation(), description="The `validation` target.")
