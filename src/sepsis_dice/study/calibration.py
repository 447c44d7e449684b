"""The study on fresh synthetic cohorts, beside the truth that only the patient model knows."""

from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from itertools import count
from typing import Any

import numpy as np
import polars as pl

from sepsis_dice.amsterdam.synthetic.truth import build_world, survival_by_stay, true_survival
from sepsis_dice.amsterdam.synthetic.world import World
from sepsis_dice.cohort.conditions import Condition
from sepsis_dice.cohort.settings import Clusters, Split
from sepsis_dice.cohort.split import part, split_by_patient
from sepsis_dice.evaluation.evaluate import Evaluation
from sepsis_dice.evaluation.settings import Settings
from sepsis_dice.icu.patients.settings import SyntheticSettings
from sepsis_dice.icu.settings import CohortSettings
from sepsis_dice.policies.actor_critic import train_actor_critic
from sepsis_dice.policies.definitions import CLINICIANS
from sepsis_dice.policies.learner import train_policy
from sepsis_dice.policies.policy import Policy
from sepsis_dice.policies.protocols import build_rule
from sepsis_dice.policies.settings import ActorCritic, Learner, StudyPPO
from sepsis_dice.policies.terms import action_levels
from sepsis_dice.section import Section
from sepsis_dice.study.calibration_thesis import ThesisRoute
from sepsis_dice.study.calibration_trials import (
    ACTOR_CRITIC,
    LEARNED,
    QUESTIONS,
    RULES,
    TRIALS,
    Question,
)
from sepsis_dice.study.estimates import estimate_table, result_rows
from sepsis_dice.study.settings import Simulator
from sepsis_dice.study.tabular import EVALUATED
from sepsis_dice.study.verdict import checked_comparison

Row = dict[str, Any]
_MORE_COLUMNS = {
    "scenario": pl.String,
    "repeat": pl.Int64,
    "pooled": pl.Boolean,
    "stays": pl.Int64,
    "refused": pl.Boolean,
    "failed_checks": pl.String,
    "true_difference": pl.Float64,
    "true_gain": pl.Float64,
    "true_clinicians": pl.Float64,
}


class Design(Section):
    """The study's own settings, as far as a repeat depends on them."""

    seed: int
    synthetic: SyntheticSettings
    cohort: CohortSettings
    split: Split
    learner: Learner
    clusters: Clusters
    simulator: Simulator
    ppo: StudyPPO
    actor_critic: ActorCritic


def calibration_batch(
    design: Design,
    scenario: str,
    training: int,
    repeats: int,
    truth_stays: int,
    all_estimators: bool = False,
) -> Iterator[pl.DataFrame]:
    """Train on one fresh cohort, and yield the estimates on `repeats` more and on their pool."""
    batch = _Batch(design, scenario, training, all_estimators)
    truths = batch.true_differences(truth_stays)

    def table(rows: Iterable[Row], **shared: Any) -> pl.DataFrame:
        keys = {"experiment": "calibration", "scenario": scenario, "seed": training}
        keys |= {"pooled": False, **shared}
        full = (keys | row | truths.get(row["policy"], {}) for row in rows)
        return estimate_table(full, _MORE_COLUMNS)

    if batch.thesis:
        yield table([batch.thesis.in_own_simulator])
    cohorts = []
    for repeat in range(repeats):
        world = batch.fresh(design.synthetic.stays * design.split.test)
        if not batch.trial.brief or repeats == 1:
            known = world.treatment.cut == "matched"
            clinicians = true_survival(None, world, seed=next(batch.seeds)).value if known else None
            rows = batch.estimates(world.stays, batch.thesis)
            yield table(rows, repeat=repeat, true_clinicians=clinicians)
        ids = pl.col("episode", "patient") + repeat * len(world.extract.admissions)
        cohorts.append(world.stays.with_columns(ids))
    if repeats > 1:
        yield table(batch.estimates(pl.concat(cohorts, how="diagonal_relaxed")), pooled=True)


class _Batch:
    """The policies of one training, and fresh cohorts to try them on."""

    def __init__(self, design: Design, scenario: str, training: int, all_estimators: bool) -> None:
        self.trial, self.training = TRIALS[scenario], training
        # No cohort is used twice, nor is any the demo's own.
        entropy = [design.seed, training, *scenario.encode()]
        self.seeds = (int(np.random.default_rng([*entropy, n]).integers(2**31)) for n in count())
        habits = list(self.trial.habits or design.synthetic.habits)
        self.synthetic = design.synthetic.model_copy(
            update={"scenario": self.trial.scenario, "habits": habits}
        )
        defaults = {"step_hours": None, "dose_edges": None, "cut": "matched"}
        self.cohort = design.cohort.model_copy(update=defaults | dict(self.trial.cohort))

        world, seed = self.fresh(design.synthetic.stays), next(self.seeds)
        names = [factor.name for factor in world.treatment.factors]
        edges = dict(zip(names, world.edges(), strict=True))
        self.cohort = self.cohort.model_copy(update={"dose_edges": edges})
        self.n_actions, labels = len(world.actions), world.actions["label"].to_list()
        steps = split_by_patient(world.stays, design.split, seed)
        train, validation = part(steps, "train"), part(steps, "validation")
        levels = action_levels(world.actions)
        self.policies: dict[str, Policy] = {}
        if not self.trial.brief:
            development = pl.concat([train, validation])
            self.policies[LEARNED] = train_policy(development, levels, design.learner, seed)
            self.policies[ACTOR_CRITIC] = train_actor_critic(
                train, validation, self.n_actions, design.actor_critic, seed
            )
        # The thesis' state lacks the latest values that the rules go by.
        for name, rule in RULES[self.trial.treatment].items():
            if self.cohort.cut == "matched" or "when" not in rule:
                self.policies[name] = build_rule(labels, world.treatment.step_hours, **rule)
        self.questions = {n: q for n, q in QUESTIONS.items() if q.policy in self.policies}
        self.thesis = None
        if all_estimators and not self.trial.brief:
            self.thesis = ThesisRoute(
                train, self.n_actions, design.clusters, design.simulator, design.ppo, seed
            )

    def fresh(self, stays: float) -> World:
        synthetic = self.synthetic.model_copy(update={"stays": max(round(stays), 20)})
        return build_world(synthetic, self.cohort, next(self.seeds), self.trial.treatment)

    def true_differences(self, stays: int) -> dict[str, Row]:
        """By question. The rules are the same in every batch, so only the first runs them."""
        questions, policies = dict(self.questions), dict(self.policies)
        if self.thesis:
            questions[EVALUATED], policies[EVALUATED] = Question("", EVALUATED), self.thesis.ppo
        if not self.trial.has_effect:
            return dict.fromkeys(questions, {"true_difference": 0.0, "true_gain": 0.0})
        world, seed = self.fresh(stays), next(self.seeds)

        @cache
        def survival(name: str) -> np.ndarray:
            # With one seed all policies meet the same luck, so most of it cancels.
            return survival_by_stay(policies.get(name), world, seed=seed)

        def truth(question: Question) -> Row:
            members = _members(question, world.stays.filter(step=0))
            ours = survival(question.policy)
            return {
                "true_difference": (ours - survival(question.against))[members].mean(),
                "true_gain": (ours - survival(CLINICIANS)).mean(),
            }

        rules = RULES[self.trial.treatment] if self.training else ()
        return {name: truth(q) for name, q in questions.items() if q.policy not in rules}

    def estimates(self, rows: pl.DataFrame, thesis: ThesisRoute | None = None) -> Iterator[Row]:
        seed = next(self.seeds)
        evaluation = Evaluation(rows, self.n_actions, Settings(seed=seed, brief=True))
        chances = {name: policy(rows) for name, policy in self.policies.items()}
        size = {"stays": rows["episode"].n_unique()}

        @cache
        def compared(policy: str, against: str) -> Mapping[str, Any]:
            subgroups = {
                name: _members(question, rows)
                for name, question in self.questions.items()
                if question.subgroup and (question.policy, question.against) == (policy, against)
            }
            sides = chances[policy], chances.get(against)
            return checked_comparison(evaluation, rows, *sides, subgroups)

        for name, question in self.questions.items():
            result = compared(question.policy, question.against)
            estimates = result["estimates"]
            if question.subgroup:
                inside = next(each for each in result["subgroups"] if each["name"] == name)
                estimates = [
                    {"estimator": estimates[0]["estimator"], "difference": inside["inside"]}
                ]
            elif thesis and name == ACTOR_CRITIC:
                estimates = estimates + thesis.other_estimates(
                    evaluation, rows, chances[name], seed
                )
            shared = size | _refusal(result) | {"policy": name, "against": question.against}
            yield from result_rows({**result, "estimates": estimates}, **shared)
        if thesis:
            result = thesis.ppo_result(rows, seed)
            yield from result_rows(result, policy=EVALUATED, **size, **_refusal(result))


def _members(question: Question, rows: pl.DataFrame) -> np.ndarray:
    if question.subgroup is None:
        return np.ones(len(rows), bool)
    return Condition(question.subgroup, "calibration").holds(rows)


def _refusal(result: Mapping[str, Any]) -> Row:
    failed = [check["name"] for check in result.get("checks", ()) if check["passed"] is False]
    return {"refused": result["verdict"] == "not evaluable", "failed_checks": ", ".join(failed)}
