"""The policies that a study knows by name: what each is made of, and how to describe it."""

from collections.abc import Sequence
from typing import Self

from sepsis_dice.policies.definitions import CLINICIANS, PolicyDefinition
from sepsis_dice.section import Section

THESIS_POLICIES = ("actor-critic", "ppo-evaluation", "ppo-exploratory")
LEARNED = ("learned", "learned-rule", *THESIS_POLICIES)
RULES = ("guideline", "never", "always", "random")

LABELS = {
    CLINICIANS: "Clinicians",
    "learned": "Learned policy",
    "learned-rule": "Learned rule",
    "actor-critic": "Actor-critic",
    "ppo-evaluation": "PPO evaluation policy",
    "ppo-exploratory": "PPO exploratory policy",
    "guideline": "Treat in shock",
    "never": "Never treat",
    "always": "Always treat",
    "random": "Random",
}


class Catalogue(Section):
    """The researcher's `definitions`, which may replace a standard rule, and the built-in ones."""

    definitions: dict[str, PolicyDefinition] = {}
    guideline_action: int = 2
    shock: str | None = None
    step_hours: float = 24

    @property
    def rules(self) -> list[str]:
        """The standard rules. The guideline needs to know who is in shock."""
        possible = (name for name in RULES if self.shock or name != "guideline")
        return [name for name in possible if name not in self.definitions]

    @property
    def names(self) -> list[str]:
        return [*self.definitions, *LEARNED, *self.rules]

    def parts(self, *names: str) -> list[str]:
        """These policies, and those that they name at any depth."""
        found = list(dict.fromkeys(names))
        for name in found:
            if defined := self.definitions.get(name):
                named = dict.fromkeys((defined.give, defined.otherwise))
                found += [str(each) for each in named if each in self.names and each not in found]
        return found

    def only(self, *names: str) -> Self:
        """All that these policies depend on, so that an edit to another reruns nothing."""
        parts = self.parts(*names)
        kept = {name: defined for name, defined in self.definitions.items() if name in parts}
        return self.model_copy(update={"definitions": kept})

    def trained(self, *names: str) -> list[str]:
        """The parts that this study trains."""
        return [part for part in self.parts(*names) if part in LEARNED]

    def has_learned(self, *names: str) -> bool:
        """Whether any may have seen the training patients, and so needs the test patients."""
        defined = filter(None, map(self.definitions.get, self.parts(*names)))
        return bool(self.trained(*names)) or any(each.has_learned for each in defined)

    def label(self, name: str) -> str:
        return name if name in self.definitions else LABELS[name]

    def phrase(self, name: str) -> str:
        """Its name within a sentence."""
        if name in self.definitions or name in RULES:
            return f"the policy “{self.label(name)}”"
        return f"the {LABELS[name] if name.startswith('ppo') else LABELS[name].lower()}"

    def describe_builtin(self, name: str, actions: Sequence[str]) -> str:
        none, dose = actions[0], actions[min(self.guideline_action, len(actions) - 1)]
        simulator = "on a simulator counted from the training patients' clusters"
        return {
            CLINICIANS: "Usual care, as it was recorded.",
            "learned": "Depart from the clinicians where the development patients' records show "
            "a benefit, and otherwise do as they do.",
            "learned-rule": "A few conditions, learned from the development patients.",
            "actor-critic": "Learned from the training patients' features. It shifts the "
            "clinicians' chances of each treatment towards those that were followed by better "
            "outcomes.",
            "ppo-evaluation": f"MaskablePPO, trained {simulator}.",
            "ppo-exploratory": f"MaskablePPO, stopped early in its training {simulator}.",
            "guideline": f"Give “{dose}” at each decision in shock, and “{none}” at all others.",
            "never": f"Give “{none}” at every decision.",
            "always": f"Give “{dose}” at every decision.",
            "random": f"Draw each treatment from all {len(actions)} with equal chances.",
        }[name]


def training_seed(seed: int, training: int) -> int:
    """Spread out, so that two studies with neighbouring seeds share no training."""
    return (seed * 1009 + training) % 2**32
