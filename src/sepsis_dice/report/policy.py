"""The report's tables on what each policy does, from `results/report/policy.json`."""

from collections.abc import Iterator, Mapping
from typing import Any

from sepsis_dice.report.table import Row, Table
from sepsis_dice.study.disclosure import WITHHELD

_CHANGES = {
    "left": "Left to the clinicians",
    "same": "Same as given",
    "more": "More",
    "less": "Less",
    "mixed": "More of one, less of the other",
}


def policy_tables(summary: Mapping[str, Any]) -> Iterator[Table]:
    if not (policies := summary.get("policies")):
        return
    kinds = [kind for kind in _CHANGES if kind != "mixed" or summary["drugs"] > 1]
    yield Table(
        "policy-changes",
        "How often each policy would change the recorded dose",
        ["Policy", *(_CHANGES[kind] for kind in kinds), "Patients with any change"],
        [
            Row(
                [
                    each["label"],
                    *(_percent(each["shares"][kind]) for kind in kinds),
                    _percent(each["patients_changed"]),
                ]
            )
            for each in policies
        ],
        range(1, len(kinds) + 2),
        "All but the last column are shares of the recorded decisions. Once a policy had changed "
        "a dose, the patient's later course would differ from the record.",
    )
    for each in policies:
        if each["choices"][1:]:
            yield _choices(each)


def _choices(policy: Mapping[str, Any]) -> Table:
    rows = [
        Row(
            [
                each["choice"],
                _percent(each["share"]),
                _percent(each["agreed"]) if each["names_a_dose"] else "",
                *(cell or WITHHELD for cell in each["features"]),
            ]
        )
        for each in policy["choices"]
    ]
    columns = ["Choice", "Decisions", "Clinicians chose the same", *policy["features"]]
    notes = [
        "The features are those that best tell its choices apart, the most telling first; each "
        "may stand for others that go with it." * bool(policy["features"]),
        "This policy draws its doses by chance, and one draw is shown." * policy["draws"],
    ]
    name, title = f"policy-{policy['slug']}", f"{policy['label']}: who gets which dose"
    return Table(name, title, columns, rows, range(1, len(columns)), " ".join(notes).strip())


def _percent(share: float | None) -> str:
    if share is None:
        return WITHHELD
    return "<1%" if 0 < share < 0.005 else f"{share:.0%}"
