"""The whole comparison again on other splits: a learned policy owes something to its luck."""

from collections.abc import Iterator, Sequence

import polars as pl

from sepsis_dice.cohort.settings import Clusters, Split
from sepsis_dice.cohort.split import development, part, split_by_patient
from sepsis_dice.evaluation.evaluate import Evaluation
from sepsis_dice.evaluation.settings import Settings
from sepsis_dice.icu.treatment import Treatment, bin_actions
from sepsis_dice.policies.catalogue import training_seed
from sepsis_dice.policies.definitions import CLINICIANS
from sepsis_dice.policies.learner import train_policy
from sepsis_dice.policies.policy import Policy
from sepsis_dice.policies.protocols import Protocols
from sepsis_dice.policies.settings import ActorCritic, Learner, StudyPPO
from sepsis_dice.policies.terms import action_levels
from sepsis_dice.section import Section
from sepsis_dice.study.question import Question
from sepsis_dice.study.results import Result
from sepsis_dice.study.verdict import checked_comparison
lazy from sepsis_dice.cohort.clusters import fit_clusters
lazy from sepsis_dice.policies.actor_critic import train_actor_critic
lazy from sepsis_dice.policies.ppo import train_on_mdp
lazy from sepsis_dice.study.simulators import count_model

_FIRST_SPLIT_SEED = 500  # far from the trainings' own


class Training(Section):
    """The settings that splitting and learning depend on."""

    split: Split
    treatment: Treatment | None
    learner: Learner
    clusters: Clusters
    min_count: int
    ppo: StudyPPO
    actor_critic: ActorCritic


def other_split(
    question: Question,
    steps: pl.DataFrame,
    actions: pl.DataFrame,
    training: Training,
    number: int,
    settings: Settings,
) -> Result:
    seed = training_seed(settings.seed, _FIRST_SPLIT_SEED + number)
    steps = split_by_patient(steps.drop("split"), training.split, seed)
    if training.treatment:
        steps, actions = bin_actions(steps, training.treatment, part(steps, "train"))
    labels = actions["label"].to_list()
    names = question.catalogue.trained(*question.sides)
    trained = dict(_train(names, steps, actions, training, seed))
    protocols, test = Protocols(question.catalogue, labels, trained), part(steps, "test")
    policy = protocols.policy(question.policy)(test)
    against = None if question.against == CLINICIANS else protocols.policy(question.against)(test)
    return checked_comparison(Evaluation(test, len(labels), settings), test, policy, against)


def _train(
    names: Sequence[str], steps: pl.DataFrame, actions: pl.DataFrame, training: Training, seed: int
) -> Iterator[tuple[str, Policy]]:
    n_actions = len(actions)
    if any(name.startswith("learned") for name in names):
        learned = train_policy(development(steps), action_levels(actions), training.learner, seed)
        yield from {"learned": learned, "learned-rule": learned.rule}.items()
    if "actor-critic" in names:
        train, validation = part(steps, "train"), part(steps, "validation")
        actor = train_actor_critic(train, validation, n_actions, training.actor_critic, seed)
        yield "actor-critic", actor
    if any(name.startswith("ppo") for name in names):
        yield from _train_ppo(part(steps, "train"), n_actions, training, seed)


def _train_ppo(
    train: pl.DataFrame, n_actions: int, training: Training, seed: int
) -> Iterator[tuple[str, Policy]]:
    clustering, ppo = fit_clusters(train, training.clusters, seed), training.ppo
    model = count_model(
        clustering.apply(train), training.clusters.count, n_actions, training.min_count
    )
    early, late = train_on_mdp(model.mdp, [ppo.exploratory_steps, ppo.evaluation_steps], seed, ppo)
    yield "ppo-exploratory", lambda rows: early[clustering.states(rows)]
    yield "ppo-evaluation", lambda rows: late[clustering.states(rows)]
