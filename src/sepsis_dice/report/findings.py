"""The tables of one result: the difference, its subgroups and what stands behind them."""

from collections.abc import Iterator
from typing import Any

from sepsis_dice.figures.style import estimator_style
from sepsis_dice.report.diagnostics import diagnostics
from sepsis_dice.report.table import Interval, Mark, Row, Table
from sepsis_dice.report.wording import Result, Wording, baseline_of, capital, share
from sepsis_dice.study.disclosure import (
    HIDDEN,
    SMALLEST_CELL,
    count,
    is_small,
    pooled_calibration,
    shown_bins,
)

INTERVAL = "95% interval"


def result_tables(result: Result, wording: Wording, counts: bool = True) -> Iterator[Table]:
    """Those that have rows. `counts` is false where other tables count patients and decisions."""
    if is_withheld(result):
        return (table for table in [_lacking(result)] if table.rows)
    review = result.get("review") or {}
    tables = (
        _difference(result, wording),
        _subgroups(result, wording),
        _lacking(result),
        _checks(result),
        _support(result, wording, counts),
        _followed(result, wording, counts),
        _overlap(review, wording),
        _calibration(review, wording),
        _balance(review),
        Table("features", "Features adjusted for", ["Feature"], _features(review)),
        _estimators(result, wording),
    )
    return (table for table in tables if table.rows)


def is_withheld(result: Result) -> bool:
    """A rate and the number of patients would give a small count away."""
    return any(is_small(result["support"][name] or 0) for name in ("patients", "rarer_outcome"))


def difference_cells(difference: Result | None, wording: Wording) -> list[str | Interval]:
    return [wording.change((difference or {}).get("value")), _interval(difference, wording.change)]


def difference_heading(wording: Wording) -> str:
    return "Difference, points" if wording.percent else "Difference"


def mark(difference: Result | None) -> Mark | None:
    ends: list[Any] = [(difference or {}).get(name) for name in Mark._fields]
    return None if None in ends else Mark(*ends)


def _interval(estimate: Result | None, show: Any) -> Interval:
    if not estimate or estimate.get("lower") is None:
        return Interval()
    return Interval(show(estimate["lower"]), show(estimate["upper"]))


def _difference(result: Result, wording: Wording) -> Table:
    first, against, rows = result["estimates"][0], baseline_of(result), []
    if result["verdict"] != "not evaluable":
        sides = [
            (f"{wording.policy}, estimated", wording.subtractable(first, against), first),
            (f"{wording.logger}, observed", None, result["logged"]),
        ]
        if wording.baseline != wording.logger:
            sides.insert(1, (f"{wording.baseline}, estimated", None, against))
        rows = [
            Row(
                [capital(who), text or wording.value(side["value"]), _interval(side, wording.value)]
            )
            for who, text, side in sides
        ]
        cells = [difference_heading(wording), *difference_cells(result["difference"], wording)]
        rows.insert(2, Row(cells, primary=True))
    note = (
        "The difference is paired: both sides are valued on the same patients. On both, a record "
        "that was cut off counts with its fitted value."
    )
    columns = ["Strategy", wording.quantity, INTERVAL]
    return Table("difference", f"{wording.quantity} by strategy", columns, rows, (1, 2), note)


def _subgroups(result: Result, wording: Wording) -> Table:
    rows = []
    if result.get("subgroups") and result["verdict"] != "not evaluable":
        everyone = ["All", count(result["support"]["patients"])]
        overall = difference_cells(result["difference"], wording)
        rows = [Row([*everyone, *overall, ""], mark(result["difference"]), primary=True)]
        rows += [row for group in result["subgroups"] for row in _subgroup(group, wording)]
    return Table(
        "subgroups",
        "The difference in subgroups",
        ["Subgroup", "Patients", difference_heading(wording), INTERVAL, "P for interaction"],
        rows,
        (1, 2, 3, 4),
        "Subgroups are fixed at each stay's first decision, so a patient can be in both halves. "
        "The P values are not corrected for the number of subgroups.",
    )


def _subgroup(group: Result, wording: Wording) -> Iterator[Row]:
    halves = {f"{group['name']}: yes": group["inside"], f"{group['name']}: no": group["outside"]}
    if any(half["patients"] < SMALLEST_CELL for half in halves.values()):
        remark = f"Withheld: one half has fewer than {SMALLEST_CELL} patients."
        yield Row([group["name"], "", "", Interval(), ""], remark=remark)
        return
    for (name, half), test in zip(halves.items(), (_p(group["p_value"]), ""), strict=True):
        cells = [name, count(half["patients"]), *difference_cells(half, wording), test]
        yield Row(cells, mark(half), remark="" if mark(half) else "Too few data for an interval.")


def _p(value: float | None) -> str:
    if value is None:
        return ""
    return "<0.001" if value < 0.001 else f"{value:.{3 if value < 0.1 else 2}f}"


def _lacking(result: Result) -> Table:
    def amount(number: float, need: float) -> str:
        return share(number) if need < 1 else count(int(number))

    rows = [
        Row(
            [
                capital(each["what"]),
                *(amount(each[part], each["need"]) for part in ("have", "need")),
            ]
        )
        for each in result.get("lacking") or []
    ]
    columns = ["Requirement", "These data", "Limit"]
    return Table("lacking", "What the data lack", columns, rows, (1, 2))


def _checks(result: Result) -> Table:
    outcomes = {True: "Passed", False: "Failed", None: "Not run"}
    rows = [
        Row(
            [capital(check["label"]), outcomes[check["passed"]], capital(check["detail"] or "")],
            primary=check["passed"] is False,
        )
        for check in result.get("checks") or []
    ]
    note = "A failed check withholds the verdict. A passed one does not prove its assumption."
    return Table("checks", "Checks", ["Check", "Result", "Finding"], rows, note=note)


def _support(result: Result, wording: Wording, counts: bool) -> Table:
    rows = [Row(each) for each in diagnostics(result, wording, count, counts)]
    title = "How far the data support the estimate"
    return Table("support", title, ["Diagnostic", "Value", "Meaning"], rows, (1,))


def _followed(result: Result, wording: Wording, counts: bool) -> Table:
    review, support, rows = result.get("review"), result["support"], []
    if review:
        decisions, stays = support["transitions"], support["episodes"]
        decided = round(decisions * (1 - review["left_to_clinicians"]))
        shares = (
            (f"Decisions left to {wording.logger}", review["left_to_clinicians"], decisions),
            (
                "The policy's own decisions that were followed",
                review["followed"]["decisions"],
                decided,
            ),
            ("Stays that followed it throughout", review["followed"]["stays"], stays),
        )
        rows = [
            Row([name, _share_of(part, total)])
            for name, part, total in shares[not counts :]
            if part is not None
        ]
    title = "How often the recorded care followed the policy"
    return Table("followed", title, ["Measure", "Share"], rows, (1,))


def _share_of(fraction: float, total: int) -> str:
    if is_small(round(fraction * total)):
        return f"{HIDDEN} in number"
    if is_small(round((1 - fraction) * total)):
        return f"all but {HIDDEN}"
    return share(fraction)


def _overlap(review: Result, wording: Wording) -> Table:
    rows = [
        Row([Interval(f"{each['lower']:.1%}", f"{each['upper']:.1%}"), text])
        for each, text in shown_bins(review.get("overlap") or [])
    ]
    title = f"Overlap: the chance that {wording.logger} would choose as the policy does"
    return Table("overlap", title, ["Chance", "Decisions"], rows, (1,))


def _calibration(review: Result, wording: Wording) -> Table:
    rows = [
        Row([share(each["predicted"]), share(each["observed"]), count(round(each["decisions"]))])
        for each in pooled_calibration(review.get("calibration") or [])
    ]
    title = f"Calibration of the model of {wording.logger}: the chance of any action but the first"
    return Table("calibration", title, ["Predicted", "Observed", "Decisions"], rows, (0, 1, 2))


def _balance(review: Result) -> Table:
    known = [each for each in review.get("balance") or [] if each["before"] is not None]
    rows = [
        Row([each["feature"], *(_standardised(each[when]) for when in ("before", "after"))])
        for each in sorted(known, key=lambda each: -abs(each["before"]))
    ]
    title = "Standardised differences before and after weighting"
    return Table("balance", title, ["Feature", "Before", "After"], rows, (1, 2), most_shown=30)


def _standardised(difference: float | None) -> str:
    return "" if difference is None else f"{difference:.2f}".replace("-0.00", "0.00")


def _features(review: Result) -> list[Row]:
    return [Row([name]) for name in review.get("features") or []]


def _estimators(result: Result, wording: Wording) -> Table:
    rows = [
        Row(
            [
                estimator_style(each["estimator"])["label"],
                wording.subtractable(each, baseline_of(result)),
                _interval(each, wording.value),
                *difference_cells(each.get("difference"), wording),
            ],
            primary=each is result["estimates"][0],
            remark=f"Failed: {each['failure']}" if each.get("failure") else "",
        )
        for each in result["estimates"]
    ]
    heading = difference_heading(wording)
    columns = ["Estimator", wording.quantity, INTERVAL, heading, f"Its {INTERVAL}"]
    note = (
        "The verdict comes from the first estimator alone. Any others use the same patients, so "
        "their agreement checks the method and is no further evidence."
    )
    return Table("estimators", "The policy by each estimator", columns, rows, (1, 2, 3, 4), note)
