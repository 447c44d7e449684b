"""From the settings of a study's policies to the policies themselves."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from sepsis_dice.cohort.conditions import Condition
from sepsis_dice.errors import InputError
from sepsis_dice.policies.definitions import PolicyDefinition
from sepsis_dice.policies.functions import FunctionPolicy, load_function
from sepsis_dice.policies.policy import CLINICIANS, Policy, action_number, always, as_clinicians
from sepsis_dice.policies.rules import Rule, first_period


@dataclass(frozen=True)
class Protocols:
    """Builds policies by name. `trained` are those that a definition may name but not define."""

    definitions: Mapping[str, PolicyDefinition]
    labels: Sequence[str]
    step_hours: float
    trained: Mapping[str, Policy] = field(default_factory=dict)

    def policy(self, name: str) -> Policy:
        if name == CLINICIANS:
            return as_clinicians(len(self.labels))
        if name in self.trained:
            return self.trained[name]
        defined, setting = self.definitions[name], f"policies.{name}"
        rule = Rule(
            when=Condition(defined.when, f"{setting}.when") if defined.when else None,
            give=self._treatment(defined, setting),
            otherwise=self._choice(defined.otherwise, f"{setting}.otherwise"),
            for_steps=self._steps(defined.for_hours, f"{setting}.for_hours"),
        )
        steps = self._steps(defined.first_hours, f"{setting}.first_hours")
        return rule if steps is None else first_period(rule, steps, len(self.labels))

    def _treatment(self, defined: PolicyDefinition, setting: str) -> Policy:
        if defined.function is not None:
            setting += ".function"
            return FunctionPolicy(load_function(defined.function, setting), self.labels, setting)
        assert defined.give is not None
        return self._choice(defined.give, f"{setting}.give")

    def _choice(self, choice: int | str, setting: str) -> Policy:
        if choice in (CLINICIANS, *self.definitions, *self.trained):
            return self.policy(str(choice))
        return always(action_number(choice, self.labels, setting), len(self.labels))

    def _steps(self, hours: float | None, setting: str) -> int | None:
        if hours is not None and hours % self.step_hours:
            raise InputError(
                f"Setting {setting} is {hours:g}, but decisions lie {self.step_hours:g} hours "
                "apart. Give a multiple of that, or change cohort.step_hours."
            )
        return None if hours is None else round(hours / self.step_hours)


def build_rule(labels: Sequence[str], step_hours: float, **definition: object) -> Policy:
    """One rule, from the keys that it would have under `policies:`."""
    defined = PolicyDefinition.model_validate(definition)
    return Protocols({"rule": defined}, labels, step_hours).policy("rule")
