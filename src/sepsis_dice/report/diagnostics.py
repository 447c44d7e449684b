"""How far the data support an estimate: each diagnostic with its name and its meaning."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from sepsis_dice.report.wording import Result, Wording, share


class Diagnostic(NamedTuple):
    name: str
    value: str
    meaning: str


def diagnostics(
    result: Result,
    wording: Wording,
    count: Callable[[int], str] = "{:,}".format,
    sizes: bool = True,
) -> Iterator[Diagnostic]:
    """Those that the result has. `count` prints a number of patients, and may hide a small one."""
    support = result.get("support") or {}
    if sizes and support.get("patients") is not None:
        yield Diagnostic(
            "Patients",
            count(support["patients"]),
            "Intervals treat patients as independent, and not their episodes or decisions.",
        )
    if sizes and support.get("rarer_outcome") is not None:
        yield Diagnostic(
            "With the rarer outcome",
            count(support["rarer_outcome"]),
            "Usually the deaths. Their number limits precision more than that of the patients.",
        )
    if support.get("effective_patients") is not None:
        yield Diagnostic(
            "Effective patients",
            count(round(support["effective_patients"])),
            "Patients treated much as the policy would treat them weigh more. The estimate is "
            "about as precise as one from this many equally weighted patients.",
        )
    if support.get("largest_weights"):
        yield Diagnostic(
            "Largest weights",
            ", ".join(map(share, support["largest_weights"][:3])),
            "The shares of all weight that the heaviest patients carry.",
        )
    if result.get("unsupported") is not None:
        yield Diagnostic(
            "Unsupported share",
            share(result["unsupported"]),
            "The chance that an episode meets a choice that the records all but lack. There the "
            f"policy is taken to follow {wording.logger}.",
        )
    if (support.get("worst_case") or {}).get("lower") is not None:
        yield Diagnostic(
            "Worst and best case",
            wording.interval(support["worst_case"]),
            "The estimate if all those episodes instead ended as badly, or as well, as possible.",
        )
    if result["verdict"] != "not evaluable":
        yield from _confounding(result.get("confounding") or {})


def _confounding(confounding: Result) -> Iterator[Diagnostic]:
    if confounding.get("e_value") is not None:
        at_limit = confounding.get("e_value_interval")
        yield Diagnostic(
            "E-value",
            f"{confounding['e_value']:.2f}" + (f" (interval: {at_limit:.2f})" if at_limit else ""),
            "An unrecorded factor tied to both treatment and outcome by this risk ratio could "
            "explain the difference away; by the one in brackets, it could make the interval "
            "reach zero. Near 1, a weak factor suffices.",
        )
    if confounding.get("needed") is not None:
        at_limit = confounding.get("needed_interval")
        yield Diagnostic(
            "Hidden cause needed",
            share(confounding["needed"])
            + ("" if at_limit is None else f" (interval: {share(at_limit)})"),
            "To remove the difference, an unrecorded cause must explain this share of what the "
            "features leave unexplained, in both treatment and outcome.",
        )
    if strongest := confounding.get("strongest_feature"):
        yield Diagnostic(
            "Strongest feature",
            share(strongest["strength"]),
            f"The same share for {strongest['name']}, the strongest recorded cause. The result "
            "is fragile if a weaker cause than this would remove it.",
        )
