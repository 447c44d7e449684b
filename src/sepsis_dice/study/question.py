"""The study's one comparison: its policies, its patients and its outcome."""

from typing import Literal, NamedTuple

from sepsis_dice.policies.catalogue import Catalogue
from sepsis_dice.section import Section

Population = Literal["all", "test"]


class OutcomeWords(NamedTuple):
    name: str
    survived: str
    died: str
    follow_up: str


def table_outcome_words(name: str | None) -> OutcomeWords:
    """A user's table says no more of its outcome than the name in its mapping."""
    return OutcomeWords(
        name or "survival", "Survived", "Died", "the outcome that the table records"
    )


def outcome_words(outcome: str | int, hours_after: float = 0) -> OutcomeWords:
    """`outcome` is `cohort.outcome`."""
    if outcome == "hospital":
        words = "Left hospital alive", "Died in hospital", "death or hospital discharge"
        return OutcomeWords("hospital survival", *words)
    if outcome != "icu":
        words = f"Alive at day {outcome}", f"Died by day {outcome}", f"death or day {outcome}"
        return OutcomeWords(f"{outcome}-day survival", *words)
    if hours_after:
        end = f"{hours_after:g} hours after ICU discharge"
        return OutcomeWords(
            f"survival to {end}", f"Alive {end}", f"Died by {end}", f"death or {end}"
        )
    return OutcomeWords(
        "ICU survival", "Left the ICU alive", "Died in the ICU", "death or ICU discharge"
    )


def population(catalogue: Catalogue, names: list[str], test_where: str | None) -> Population:
    """Policies that learned nothing need no held-out patients, unless those are the question."""
    return "test" if test_where or catalogue.has_learned(*names) else "all"


class Question(Section):
    policy: str
    against: str
    catalogue: Catalogue
    outcome: OutcomeWords
    subgroups: dict[str, str] = {}
    include: str | None = None
    test_where: str | None = None
    extract: bool = False
    """Whether the workflow found the septic stays and cut their decisions itself."""
    intervention: str = ""
    caveat: str | None = None

    @property
    def sides(self) -> list[str]:
        return [self.policy, self.against]

    @property
    def population(self) -> Population:
        return population(self.catalogue, self.sides, self.test_where)

    @property
    def can_resplit(self) -> bool:
        """Not where a condition picks the test patients, or the user's policy has seen the rest."""
        own = any(each.has_learned for each in self.catalogue.definitions.values())
        return bool(self.catalogue.trained(*self.sides)) and not (self.test_where or own)

    @property
    def saved(self) -> list[str]:
        """The folders of other studies whose policies take part."""
        return [each.saved for each in self.catalogue.definitions.values() if each.saved]
