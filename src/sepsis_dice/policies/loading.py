"""A finished study's policy, read back from its results folder."""

import json
import logging
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from sepsis_dice.cohort.columns import Columns
from sepsis_dice.cohort.conditions import Condition
from sepsis_dice.cohort.encoding import require_features
from sepsis_dice.cohort.new_rows import Features, read_new_rows
from sepsis_dice.errors import InputError
from sepsis_dice.files.names import listed
from sepsis_dice.policies.catalogue import THESIS_POLICIES, Catalogue
from sepsis_dice.policies.domain import Domain
from sepsis_dice.policies.learned import LearnedPolicy
from sepsis_dice.policies.policy import Policy
from sepsis_dice.policies.protocols import Protocols
from sepsis_dice.section import Section
lazy from sepsis_dice.cohort.clusters import Clustering
lazy from sepsis_dice.policies.actor import FeaturePolicy
lazy from sepsis_dice.policies.tables import probabilities

logger = logging.getLogger(__name__)


class StudyRecord(Section):
    """What a study leaves in `policies/study.json`, so that its policies can be used without it."""

    policy: str
    catalogue: Catalogue = Catalogue()
    columns: Columns | None = None
    features: Features = {}


@dataclass(frozen=True)
class SavedPolicy:
    """A policy on the study's own columns, which leaves rows unlike its training's alone."""

    policy: Policy
    features: Features
    domain: Domain | None = None
    needs_history: bool = True
    _told: set[str] = field(default_factory=set)

    def __call__(self, rows: pl.DataFrame) -> np.ndarray:
        require_features(rows.columns, list(self.features))
        chances = np.array(self.policy(rows), dtype=float)
        if strays := self.domain.strays(rows) if self.domain else {}:
            outside = np.any(list(strays.values()), axis=0)
            chances[outside] = np.nan
            if strays.keys() - self._told:
                self._told.update(strays)
                causes = listed(sorted(strays, key=lambda cause: -strays[cause].sum()), most=5)
                logger.warning(
                    f"Left to the clinicians: {outside.sum():,} of {len(rows):,} rows, which are "
                    f"unlike any training row in {causes}."
                )
        return chances


def load_policy(
    folder: str | PathLike[str] = "results", policy: str | None = None
) -> Callable[[Any], np.ndarray]:
    """The study's policy, or the one named, as a function of stays so far.

    The function takes a pandas or polars frame in the columns of the study's source, in any order
    of rows. It gives (rows, actions) probabilities, with NaN where the clinicians decide.
    """
    saved = study_policy(folder, policy)
    columns, actions = _record(Path(folder)).columns, _actions(Path(folder))
    return lambda frame: saved(
        read_new_rows(frame, saved.features, columns, actions, saved.needs_history)
    )


def study_policy(folder: str | PathLike[str], name: str | None = None) -> SavedPolicy:
    """As `load_policy`, for rows that are already in the columns of `cohort/steps.parquet`."""
    folder = Path(folder).expanduser()
    if not (folder / "policies").is_dir():
        raise InputError(f"{folder} holds no policies. Name the results folder of a study.")
    record = _record(folder)
    name = name or record.policy
    if name in ("learned", "learned-rule"):
        return _learned(folder, name)
    if name in THESIS_POLICIES:
        return _of_thesis(folder, name)
    if not record.features or name not in record.catalogue.names:
        known = record.catalogue.names if record.features else THESIS_POLICIES
        raise InputError(f"{folder} has no saved policy {name!r}. Choose from {', '.join(known)}.")
    return _of_rules(folder, record, name)


def _record(folder: Path) -> StudyRecord:
    """Version 0.1 left no record, but its comparison names the policy."""
    folder = folder.expanduser()
    if (path := folder / "policies/study.json").is_file():
        return StudyRecord.model_validate_json(path.read_bytes())
    if (path := folder / "report/comparison.json").is_file():
        return StudyRecord(policy=json.loads(path.read_bytes())["policy"])
    learned = (folder / "policies/learned.json").is_file()
    return StudyRecord(policy="learned" if learned else "actor-critic")


def _actions(folder: Path) -> pl.DataFrame | None:
    path = folder.expanduser() / "cohort/actions.parquet"
    return pl.read_parquet(path) if path.is_file() else None


def _file(folder: Path, name: str) -> Path:
    if not (path := folder / name).is_file():
        raise InputError(f"{path} is missing. Run the study with the target results/{name}.")
    return path


def _learned(folder: Path, name: str) -> SavedPolicy:
    learned = LearnedPolicy.load(_file(folder, "policies/learned.json"))
    features = _encoded(learned.inputs.encoding, learned.domain.features)
    if name == "learned":
        return SavedPolicy(learned, features, learned.domain)
    conditions = (Condition(line.when) for line in learned.rule.lines)
    used = [column for each in conditions for column in each.columns if column in features]
    return SavedPolicy(learned.rule, {key: features[key] for key in used}, learned.domain.of(used))


def _of_thesis(folder: Path, name: str) -> SavedPolicy:
    """These are imported late, as they load PyTorch and scikit-learn."""
    policy: Policy
    if name == "actor-critic":
        files = (_file(folder, f"policies/actor-critic_0.{end}") for end in ("pt", "parquet"))
        policy = actor = FeaturePolicy.load(*files)
        encoding = actor.encoding
    else:
        by_state = probabilities(pl.read_parquet(_file(folder, "policies/ppo_0.parquet")), name)
        files = (_file(folder, f"clusters/{each}.parquet") for each in Clustering._fields)
        clustering = Clustering(*map(pl.read_parquet, files))
        policy, encoding = (lambda rows: by_state[clustering.states(rows)]), clustering.encoding
    features = _encoded(encoding, encoding["feature"].unique(maintain_order=True).to_list())
    if (steps := folder / "cohort/steps.parquet").is_file():
        train = (
            pl.scan_parquet(steps, glob=False).filter(split="train").select("episode", *features)
        )
        worded = [key for key, kind in features.items() if kind == "label"]
        domain = Domain.fit(train.collect(), list(features), decisive=worded)
    else:
        domain = Domain.of_encoding(encoding)
    return SavedPolicy(policy, features, domain, needs_history=False)


def _of_rules(folder: Path, record: StudyRecord, name: str) -> SavedPolicy:
    catalogue = record.catalogue.only(name)
    used = (
        [catalogue.shock] if "guideline" in set(catalogue.parts(name)) & {*catalogue.rules} else []
    )
    for key, defined in catalogue.definitions.items():
        if source := defined.function or defined.saved:
            # A folder of results is data. Loading it must never run a file that it names.
            raise InputError(f"The policy {key!r} is not saved here: it comes from {source}.")
        used += Condition(defined.when).columns if defined.when else []
    trained = {each: study_policy(folder, each) for each in catalogue.trained(name)}
    features = {key: kind for key, kind in record.features.items() if key in used}
    for each in trained.values():
        features |= each.features
    labels = pl.read_parquet(_file(folder, "cohort/actions.parquet"))["label"].to_list()
    policies: Mapping[str, Policy] = trained
    return SavedPolicy(Protocols(catalogue, labels, policies).policy(name), features)


def _encoded(encoding: pl.DataFrame, names: list[str]) -> Features:
    numbers = set(encoding.filter(kind="value")["feature"])
    return {name: "number" if name in numbers else "label" for name in names}
