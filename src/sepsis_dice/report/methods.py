"""The analysis in words: a paragraph for a paper, from what the result says was done."""

import re
from collections import Counter
from importlib.metadata import version

from sepsis_dice.evaluation.settings import DEFAULT_ESTIMATOR
from sepsis_dice.figures.style import estimator_style
from sepsis_dice.report.wording import Result, Wording, in_sentence
from sepsis_dice.study.disclosure import count

_MOST_NAMED = 60
_SUMMARY = re.compile(r"_(mean|min|max|sd|sum|last|change(_\d+h)?)$")


def analysis(result: Result, wording: Wording) -> str:
    name, review = result["estimates"][0]["estimator"], result.get("review")
    estimator = f"the estimator “{estimator_style(name)['label']}”"
    if name == DEFAULT_ESTIMATOR:
        estimator = "a doubly robust estimator, cross-fitted by patient"
    adjusted = "the recorded state"
    if review:
        adjusted = f"{len(review['features'])} recorded features"
    return (
        f"We estimated {in_sentence(wording.quantity)} with {estimator}, adjusting at every "
        f"decision for {adjusted}. The difference is paired, and its 95% interval treats patients "
        "as independent."
    )


def adjusted_for(result: Result) -> str:
    """The features by name. Hundreds of them are told by what they summarise."""
    names = [name.removeprefix("x_") for name in (result.get("review") or {}).get("features", [])]
    opening = f"These {len(names)} features, with any history that they have in the stay"
    if len(names) <= _MOST_NAMED:
        return f"{opening}: {', '.join(names)}."
    stems = Counter(_SUMMARY.sub("", name) for name in names)
    told = (stem if size == 1 else f"{stem} ({size})" for stem, size in stems.items())
    return (
        f"{opening}. A number counts the summaries of one measurement, such as its latest value, "
        f"mean and extremes: {', '.join(told)}."
    )


def methods_paragraph(result: Result, wording: Wording, design: str = "") -> str:
    """`design` are the sentences on patients and strategies, where more is known than the rows."""
    support = result["support"]
    design = design or (
        f"We compared {wording.policy} with {wording.baseline} in the records of "
        f"{count(support['patients'])} patients ({count(support['transitions'])} decisions)."
    )
    sentences = [design, analysis(result, wording)]
    sentences.append(
        "Where the records did not cover a strategy's choice, it was taken to follow "
        f"{wording.logger}."
    )
    if groups := result.get("subgroups"):
        sentences.append(
            f"Subgroups ({_listed([group['name'] for group in groups])}) were fixed at the first "
            "decision and tested for interaction, without correction for their number."
        )
    if checks := [each for each in result.get("checks") or [] if each["passed"] is not None]:
        labels = _listed([f"“{check['label']}”" for check in checks])
        sentences.append(f"A verdict required these checks to pass: {labels}.")
    if result["verdict"] == "not evaluable":
        sentences.append(
            f"The comparison was not evaluable: {in_sentence(result['reason']).rstrip('.')}."
        )
    elif (result.get("confounding") or {}).get("e_value") is not None:
        sentences.append("Sensitivity to unmeasured confounding is given as an E-value.")
    sentences.append(f"The analysis was run with sepsis-dice {version('sepsis-dice')}.")
    return " ".join(sentences)


def _listed(words: list[str]) -> str:
    return " and ".join(filter(None, (", ".join(words[:-1]), words[-1])))
