"""The study's page and tables, from its aggregates alone."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import polars as pl

from sepsis_dice.report.findings import (
    INTERVAL,
    difference_cells,
    difference_heading,
    is_withheld,
    mark,
    result_tables,
)
from sepsis_dice.report.methods import methods_paragraph
from sepsis_dice.report.page import render
from sepsis_dice.report.policy import policy_tables
from sepsis_dice.report.protocol import design, patients_used, protocol_table
from sepsis_dice.report.table import Interval, Row, Table
from sepsis_dice.report.wording import Result, Wording, capital, in_sentence, share
from sepsis_dice.study.disclosure import WITHHELD, count, printable_notes
from sepsis_dice.study.question import Question
from sepsis_dice.study.results import comparator_names, side_labels


@dataclass(frozen=True)
class StudyReport:
    question: Question
    result: Result
    frames: Mapping[str, pl.DataFrame]
    """`flow`, `baseline`, `doses` and `comparators`, with small cells hidden, and an extract's
    `quality`."""
    splits: Sequence[Result] = ()
    policy_summary: Mapping[str, Any] = field(default_factory=dict)

    @property
    def wording(self) -> Wording:
        return Wording.of_study(self.result)

    def tables(self) -> list[Table]:
        tables = [protocol_table(self.question, self.result, self.wording), *self._cohort()]
        tables += result_tables(self.result, self.wording, counts=False)
        if not is_withheld(self.result):
            tables += [*policy_tables(self.policy_summary), self._comparators(), self._splits()]
        return [table for table in tables if table.rows]

    def page(self, images: Mapping[str, bytes], config: Mapping[str, Any]) -> str:
        result, wording = self.result, self.wording
        return render(
            "study.html",
            result,
            wording,
            self.tables(),
            images=images,
            config=config,
            source=result["source"],
            question=self.question,
            policy_summary=self.policy_summary,
            methods=methods_paragraph(result, wording, design(self.question, result)),
        )

    def _cohort(self) -> Iterator[Table]:
        (start, _, total), *losses = self.frames["flow"].rows()
        columns = ["Step", "Stays excluded", "Stays remaining"]
        rows = [Row([start, "", total]), *map(Row, losses)]
        pooled = any(" / " in reason for reason, *_ in losses)
        note = "Reasons that share a row were pooled, as one applies to few stays." * pooled
        yield Table("flow", "The flow of stays", columns, rows, (1, 2), note)

        if "quality" in self.frames:
            notes = self.frames["quality"].filter(section="note").select("name", "value")
            rows = [*map(Row, printable_notes(notes.rows(), self.frames["flow"]))]
            yield Table("source-notes", "Notes on the source", ["Note", "Stays"], rows, (1,))

        baseline = self.frames["baseline"]
        yield Table(
            "baseline",
            "The patients at their first decision, their treatment and their outcome",
            [*map(capital, baseline.columns)],
            [*map(Row, baseline.rows())],
            range(1, baseline.width),
            patients_used(self.question),
        )

        doses, sides = self.frames["doses"], side_labels(self.result)
        rows = [
            Row([row["severity"], row["action"], *(_shown(row[side]) for side in sides)])
            for row in doses.iter_rows(named=True)
        ]
        columns = ["Severity", "Treatment", *sides.values()]
        yield Table("doses", "Share of decisions by treatment", columns, rows, (2, 3, 4))

    def _comparators(self) -> Table:
        rows, comparators = [], self.frames["comparators"]
        names = comparator_names(comparators, self.result)
        for name, row in zip(names, comparators.iter_rows(named=True), strict=True):
            ends = (row[end] for end in ("difference", "difference_lower", "difference_upper"))
            difference = dict(zip(("value", "lower", "upper"), ends, strict=True))
            effective = row["effective_patients"]
            last = "" if effective is None else count(round(effective))
            first = [name, capital(row["population"])]
            rows.append(self._judged(first, row | {"difference": difference}, last, row["primary"]))
        heading = difference_heading(self.wording)
        return Table(
            "comparators",
            "Other policies against the clinicians, for context",
            ["Policy", "Patients", heading, INTERVAL, "Effective patients"],
            rows if rows[1:] else [],
            (2, 3, 4),
            f"The verdict is the row in bold. The other {len(rows) - 1} are exploratory: among "
            "several intervals, one may miss zero by chance.",
        )

    def _splits(self) -> Table:
        rows = [
            self._judged(
                [f"Other split {number}" if number else "The study's split"],
                result,
                capital(result["verdict"]),
                primary=not number,
            )
            for number, result in enumerate([self.result, *self.splits])
        ]
        return Table(
            "splits",
            "The policy learned anew on other random splits",
            ["Split", difference_heading(self.wording), INTERVAL, "Verdict"],
            rows if self.splits else [],
            (1, 2),
            "The splits share patients, so they show how much the result owes to the split, and "
            "are no independent confirmation.",
        )

    def _judged(self, first: list[str], result: Result, last: str, primary: bool) -> Row:
        """A refused comparison shows its reason in place of its numbers."""
        if result["verdict"] == "not evaluable":
            remark = f"Not evaluable: {in_sentence(result['reason'])}"
            return Row([*first, "", Interval(), last], primary=primary, remark=remark)
        cells = difference_cells(result["difference"], self.wording)
        return Row([*first, *cells, last], mark(result["difference"]), primary)


def _shown(fraction: float | None) -> str:
    return WITHHELD if fraction is None else share(fraction)
