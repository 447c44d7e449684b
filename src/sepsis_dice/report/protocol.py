"""The study's design in words: the target trial, and how the records emulate it."""

from sepsis_dice.report.methods import analysis
from sepsis_dice.report.table import Row, Table
from sepsis_dice.report.wording import Result, Wording, capital, in_sentence
from sepsis_dice.study.disclosure import count
from sepsis_dice.study.question import Question


def protocol_table(question: Question, result: Result, wording: Wording) -> Table:
    """The components that the TARGET statement asks for."""
    groups = "; ".join(f"{name} ({text})" for name, text in question.subgroups.items())
    follow_up = question.outcome.follow_up
    components = [
        ("Eligibility", f"{capital(_eligible(question))}.", _eligibility_in_records(question)),
        ("Strategies", _strategies(result, "\n"), f"The same. {_decisions(question, result)}"),
        (
            "Assignment",
            "At random, without blinding.",
            "Not randomised. Each choice is taken to be as good as random, given what was "
            "recorded before it. Every stay informs both strategies.",
        ),
        (
            "Follow-up",
            f"From assignment to {follow_up}.",
            f"From the first decision to {follow_up}. A stay whose record ends earlier is "
            "completed with its fitted chance to survive.",
        ),
        ("Outcome", f"{wording.quantity}.", "The same."),
        (
            "Contrast",
            "The per-protocol effect: A minus B, had every patient been treated as assigned.",
            "Its observational analogue, in percentage points.",
        ),
        (
            "Analysis",
            "The difference in the share who survive."
            + (f" Subgroups at baseline: {groups}." if groups else ""),
            f"{analysis(result, wording)} {patients_used(question)}",
        ),
    ]
    columns = ["Component", "Target trial", "Emulation"]
    return Table("protocol", "The target trial and its emulation", columns, [*map(Row, components)])


def design(question: Question, result: Result) -> str:
    """The opening of the methods paragraph."""
    support = result["support"]
    synthetic = " The patients were simulated." if result["synthetic"] else ""
    return (
        f"We emulated a target trial in observational records ({result['source']}).{synthetic} "
        f"Eligible were {_eligible(question)}; follow-up began at each stay's first decision. "
        f"{patients_used(question)} We "
        f"compared two strategies in {count(support['patients'])} patients with "
        f"{count(support['episodes'])} stays. {_strategies(result, ' ')} "
        f"{_decisions(question, result)}"
    )


def patients_used(question: Question) -> str:
    learned = question.catalogue.trained(*question.sides)
    if question.test_where:
        split = f"The test patients were those with {question.test_where} at the first decision"
    elif question.population == "test":
        split = "Patients were split at random into development and test patients"
    elif question.saved:
        return "The saved policy comes from another study, so all eligible patients were used."
    else:
        return "The study learned neither strategy from these records, so it used all patients."
    if learned:
        return f"{split}. Learning never saw the test patients, and the comparison used them alone."
    return f"{split}; the comparison used the test patients alone."


def _strategies(result: Result, separator: str) -> str:
    return separator.join(
        f"({arm}) {result[f'{side}_label']}: {in_sentence(result[f'{side}_description'])}"
        for arm, side in (("A", "policy"), ("B", "against"))
    )


def _eligible(question: Question) -> str:
    who = "intensive care stays with sepsis" if question.extract else "the stays in the table"
    return f"{who} for which {question.include}" if question.include else who


def _eligibility_in_records(question: Question) -> str:
    found = "Sepsis-3, as far as the records show it." if question.extract else "The same."
    if question.include:
        found += " The condition is judged at the first decision; where it is unknown, it fails."
    return found


def _decisions(question: Question, result: Result) -> str:
    actions = result["actions"]
    options = f"{len(actions)} doses" if len(actions) > 6 else f"“{'”, “'.join(actions)}”"
    return f"{question.intervention} The options are {options}.".strip()
