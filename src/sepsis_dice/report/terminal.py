"""A result as plain text."""

import textwrap
from collections.abc import Iterator, Sequence

from sepsis_dice.evaluation.settings import Settings
from sepsis_dice.report.diagnostics import diagnostics
from sepsis_dice.report.wording import Result, Wording, baseline_of, capital, share

WIDTH = 96
_CHECKED = {True: "Passed", False: "FAILED", None: "Not run"}


def summary(result: Result, settings: Settings) -> str:
    wording = Wording.of(settings, result)
    failures = [
        f"{e['estimator']}: {e['failure']}" for e in result["estimates"] if e.get("failure")
    ]
    blocks = [
        f"{wording.quantity}: {wording.policy} against {wording.baseline}",
        _aligned(list(_estimates(result, wording))),
        _aligned([*(each[:2] for each in diagnostics(result, wording)), *_followed(result)]),
        "\n".join(map(_wrapped, _checks(result))),
        "\n".join(_wrapped(f"Note: {note}") for note in [*failures, *result.get("notes", [])]),
        _wrapped(f"{wording.conclusion(result)} {wording.outlook(result)}"),
    ]
    return "\n\n".join(filter(None, blocks))


def _estimates(result: Result, wording: Wording) -> Iterator[Sequence[str]]:
    yield ("estimator", "value", "95% interval", "difference", "95% interval")
    for estimate in result["estimates"]:
        difference = estimate.get("difference") or {}
        value = wording.subtractable(estimate, baseline_of(result))
        yield (
            estimate["estimator"],
            "failed" if estimate.get("failure") else value,
            wording.interval(estimate),
            wording.change(difference.get("value")),
            wording.interval(difference, signed=True),
        )
    for name in ["logged"] if wording.baseline == wording.logger else ["against", "logged"]:
        side = result.get(name) or {}
        yield (name, wording.value(side.get("value")), wording.interval(side), "", "")


def _followed(result: Result) -> Iterator[Sequence[str]]:
    if review := result.get("review"):
        decisions, stays = (share(review["followed"][part]) for part in ("decisions", "stays"))
        yield (
            "Agreed with the policy",
            f"{decisions} of decisions, {stays} of episodes throughout",
        )
        if review["left_to_clinicians"]:
            yield ("Left as logged", f"{share(review['left_to_clinicians'])} of decisions")


def _checks(result: Result) -> Iterator[str]:
    for check in result.get("checks") or []:
        detail = "" if check["passed"] else f" {capital(check['detail'] or '')}"
        yield f"{_CHECKED[check['passed']]}: {check['label']}.{detail}"
    for each in result.get("lacking") or []:
        have, need = (
            share(each[part]) if each["need"] < 1 else f"{int(each[part]):,}"
            for part in ("have", "need")
        )
        yield f"Lacking: {each['what']}: {have}, and the limit is {need}."


def _aligned(rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("   ".join(map(str.ljust, row, widths, strict=False)).rstrip() for row in rows)


def _wrapped(text: str) -> str:
    return textwrap.fill(text, WIDTH, subsequent_indent="  ", break_on_hyphens=False)
