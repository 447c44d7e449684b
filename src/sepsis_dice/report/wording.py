"""A result in words and rounded numbers, the same on the terminal and on the page."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from sepsis_dice.evaluation.settings import Settings

UNKNOWN = "-"
Result = Mapping[str, Any]


@dataclass(frozen=True)
class Wording:
    """What the value and the two sides are called, and how numbers are rounded."""

    quantity: str
    baseline: str = "the logged behaviour"
    percent: bool = False
    policy: str = "the policy"
    decimals: int = 3
    logger: str = "the logged behaviour"
    """Who made the recorded choices; also the baseline, unless that is another policy."""

    @classmethod
    def of(cls, settings: Settings, result: Result | None = None) -> Wording:
        """For an evaluation. Its result names the two sides and sets the decimals."""
        given = (result or {}).get("input") or {}
        discounted = "" if settings.gamma == 1 else f" (gamma = {settings.gamma:g})"
        quantity = f"Expected return{discounted}"
        quantity = "Mean reward per step" if settings.average_reward else quantity
        survival = given.get("survival") if quantity == "Expected return" else None
        return cls(
            capital(survival or quantity),
            percent=bool(survival),
            baseline=given.get("against") or cls.baseline,
            policy=given.get("policy") or cls.policy,
            decimals=_decimals(result) if result else cls.decimals,
        )

    @classmethod
    def of_study(cls, result: Result) -> Wording:
        """For what `results/verdict.json` holds."""
        return cls(
            capital(result["outcome"]),
            baseline=result["against_phrase"],
            percent=True,
            policy=result["policy_phrase"],
            logger="the clinicians",
        )

    @property
    def unit(self) -> str:
        return " percentage points" if self.percent else ""

    def value(self, number: float | None) -> str:
        if number is None:
            return UNKNOWN
        return f"{number:.1%}" if self.percent else f"{number:.{self.decimals}f}"

    def change(self, number: float | None) -> str:
        if number is None:
            return UNKNOWN
        text = f"{100 * number:+.1f}" if self.percent else f"{number:+.{self.decimals}f}"
        return text if float(text) else text[1:]

    def interval(self, estimate: Result | None, signed: bool = False) -> str:
        if not estimate or estimate.get("lower") is None or estimate.get("upper") is None:
            return UNKNOWN
        show = self.change if signed else self.value
        return f"{show(estimate['lower'])} to {show(estimate['upper'])}"

    def subtractable(self, estimate: Result, against: Result | None) -> str:
        """An estimate's value, rounded so that less the baseline's it is the difference shown."""
        value, base = estimate.get("value"), (against or {}).get("value")
        difference = (estimate.get("difference") or {}).get("value")
        if value is None or base is None or difference is None:
            return self.value(value)
        total = float(self.value(base).rstrip("%")) + float(self.change(difference))
        total /= 100 if self.percent else 1
        last_digit = 10.0 ** -(3 if self.percent else self.decimals)
        return self.value(total if abs(total - value) <= last_digit else value)

    def conclusion(self, result: Result) -> str:
        return f"Verdict: {result['verdict']}. {self.verdict(result)}"

    def verdict(self, result: Result) -> str:
        """The verdict as a sentence, without its one-word name."""
        if result["verdict"] == "not evaluable":
            reason = result["reason"].rstrip(".")
            return (
                f"The data cannot say how {self.policy} compares with {self.baseline}: "
                f"{in_sentence(reason)}."
            )
        difference = result["difference"]
        if difference["lower"] == difference["upper"] == 0:
            return (
                f"In these records {self.policy} never departs from {self.baseline}, so there is "
                "no difference to estimate."
            )
        what = f" in {in_sentence(self.quantity)}" if self.percent else ""
        size = (
            f"the difference{what} is {self.change(difference['value'])}{self.unit} "
            f"(95% interval {self.interval(difference, signed=True)})"
        )
        claim = f"is estimated to do {result['verdict']}"
        if result["verdict"] == "inconclusive":
            claim = "may do better or worse"
        return f"{capital(self.policy)} {claim} than {self.baseline}: {size}."

    def outlook(self, result: Result) -> str:
        """After `inconclusive`, how large a difference these data could have shown."""
        smallest = result.get("smallest_detectable")
        if result["verdict"] != "inconclusive" or not smallest:
            return ""
        return (
            "The smallest difference that these data would detect with 80% power is "
            f"{self.change(smallest).lstrip('+')}{self.unit}. Half of that would take about four "
            "times as many patients."
        )


def announcement(result: Result) -> str:
    """What `results/verdict.json` says, for the terminal."""
    wording = Wording.of_study(result)
    lines = (f"Data: {result['source']}.", wording.conclusion(result), wording.outlook(result))
    return "\n".join(filter(None, (*lines, *result["cautions"])))


def baseline_of(result: Result) -> Result | None:
    return result.get("against") or result.get("logged")


def _decimals(result: Result) -> int:
    """Enough for three digits of the value, and two of the width of the difference's interval."""
    value, difference = result["estimates"][0]["value"], result.get("difference") or {}
    sizes = [(abs(value or (baseline_of(result) or {}).get("value") or 0.5), 3)]
    if difference.get("lower") is not None:
        sizes.append((difference["upper"] - difference["lower"], 2))
    needed = [digits - 1 - math.floor(math.log10(size)) for size, digits in sizes if size > 1e-9]
    return max([0, *needed]) if needed else Wording.decimals


def share(fraction: float | None) -> str:
    if fraction is None:
        return UNKNOWN
    return "<0.1%" if 0 < fraction < 0.0005 else f"{fraction:.1%}"


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def in_sentence(text: str) -> str:
    """Without its opening capital, unless that begins an acronym."""
    return text if text[1:2].isupper() else text[:1].lower() + text[1:]
