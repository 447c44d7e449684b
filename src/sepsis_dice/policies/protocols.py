"""From the settings of a study's policies to the policies themselves, and to words."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from sepsis_dice.cohort.conditions import Condition
from sepsis_dice.errors import InputError
from sepsis_dice.policies.catalogue import Catalogue
from sepsis_dice.policies.definitions import CLINICIANS, PolicyDefinition
from sepsis_dice.policies.functions import FunctionPolicy, load_function
from sepsis_dice.policies.policy import Policy, action_number, always, as_clinicians, is_label
from sepsis_dice.policies.rules import Rule, rule_probabilities
from sepsis_dice.policies.saved import saved_policy


@dataclass(frozen=True)
class Protocols:
    """A catalogue on one study's actions, with the policies that the study has `trained`."""

    catalogue: Catalogue
    labels: Sequence[str]
    trained: Mapping[str, Policy] = field(default_factory=dict)

    def policy(self, name: str) -> Policy:
        catalogue, n_actions = self.catalogue, len(self.labels)
        if name == CLINICIANS:
            return as_clinicians(n_actions)
        if name in catalogue.rules:
            shared = {"treatment": catalogue.guideline_action, "shock": catalogue.shock}
            return partial(rule_probabilities, name, n_actions=n_actions, **shared)  # type: ignore[arg-type]
        if name not in catalogue.definitions:
            return self.trained[name]
        self.check(name)
        defined, hours = catalogue.definitions[name], catalogue.step_hours
        give, otherwise = self._treatment(name), self._chosen(name, "otherwise")
        rule = Rule(condition_of(name, defined), give, otherwise, defined.for_hours, hours)
        return Rule(None, rule, as_clinicians(n_actions), defined.first_hours, hours)

    def check(self, name: str, path: Sequence[str] = ()) -> None:
        """Refuse an unknown dose, or policies that are defined by each other."""
        if name in path:
            raise InputError(f"Setting policies.{name} leads back to itself, through {path[-1]}.")
        if defined := self.catalogue.definitions.get(name):
            for key in ("give", "otherwise")[defined.give is None :]:
                if isinstance(choice := self._choice(name, key), str):
                    self.check(choice, (*path, name))

    def describe(self, name: str) -> str:
        """The protocol in sentences, followed by those of the policies that it names."""
        if name not in self.catalogue.definitions:
            return self.catalogue.describe_builtin(name, self.labels)
        defined = self.catalogue.definitions[name]
        text = _protocol(defined, self._treatment_words(name), self._words(name, "otherwise"))
        named = (self._choice(name, key) for key in ("give", "otherwise")[defined.give is None :])
        others = [each for each in dict.fromkeys(named) if isinstance(each, str)]
        others = [each for each in others if each != CLINICIANS]
        return " ".join(
            [text, *(f"“{self.catalogue.label(each)}”: {self.describe(each)}" for each in others)]
        )

    def _choice(self, name: str, key: str) -> int | str:
        """An action, or a policy's name. A word that is both is the action's label."""
        choice = getattr(self.catalogue.definitions[name], key)
        if choice in (CLINICIANS, *self.catalogue.names) and not is_label(choice, self.labels):
            return choice
        return action_number(choice, self.labels, f"policies.{name}.{key}")

    def _chosen(self, name: str, key: str) -> Policy:
        choice = self._choice(name, key)
        return self.policy(choice) if isinstance(choice, str) else always(choice, len(self.labels))

    def _treatment(self, name: str) -> Policy:
        defined = self.catalogue.definitions[name]
        if defined.function is not None:
            setting = f"policies.{name}.function"
            return FunctionPolicy(load_function(defined.function, setting), self.labels, setting)
        if defined.saved is not None:
            return saved_policy(defined.saved, self.labels, f"policies.{name}.saved")
        return self._chosen(name, "give")

    def _words(self, name: str, key: str) -> str:
        choice = self._choice(name, key)
        if choice == CLINICIANS:
            return "do as the clinicians do"
        if isinstance(choice, str):
            return f"follow {self.catalogue.phrase(choice)}"
        return f"give “{self.labels[choice]}”"

    def _treatment_words(self, name: str) -> str:
        defined = self.catalogue.definitions[name]
        if defined.function is not None:
            return f"follow the function {Path(defined.function).name}"
        if defined.saved is not None:
            return "follow the policy that another study saved"
        return self._words(name, "give")


def condition_of(name: str, defined: PolicyDefinition) -> Condition | None:
    return None if defined.when is None else Condition(defined.when, f"policies.{name}.when")


def _protocol(defined: PolicyDefinition, treat: str, otherwise: str) -> str:
    if defined.for_hours:
        start = f" at which {defined.when}" if defined.when else ""
        text = (
            f"From the first decision{start}, {treat} for {defined.for_hours:g} hours. "
            f"{'Before and after' if defined.when else 'After'} that one course, {otherwise}."
        )
    elif defined.when:
        text = f"At each decision at which {defined.when}, {treat}. Otherwise {otherwise}."
    else:
        text = f"At every decision, {treat}."
    if defined.first_hours:
        text += f" From {defined.first_hours:g} hours on, the clinicians decide."
    return text


def build_rule(labels: Sequence[str], step_hours: float, **definition: object) -> Policy:
    """One rule, from the keys that it would have under `policies:`."""
    definitions = {"rule": PolicyDefinition.model_validate(definition)}
    catalogue = Catalogue(definitions=definitions, step_hours=step_hours)
    return Protocols(catalogue, labels).policy("rule")
