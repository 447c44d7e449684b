"""Columns that would be ignored, though their names say that they were meant to be used."""

import re
from collections.abc import Collection, Iterable
from difflib import SequenceMatcher

from sepsis_dice.errors import InputError

# What else people call the optional columns, without punctuation or an ending such as _id.
_OTHER_NAMES = {
    "episode": ("stay", "icustay", "admission", "trajectory"),
    "patient": ("pat", "pt", "p", "subject", "subj", "person", "uniquep", "mrn"),
    "step": ("timestep",),
    "terminal": ("done", "terminated", "isterminal"),
    "behavior_prob": (
        "behaviourprob",
        "behaviorprobability",
        "behaviorpolicy",
        "behavior",
        "loggingprob",
        "actionprob",
        "propensity",
        "propensityscore",
        "pscore",
    ),
}
_ENDING = r"(id|nr|no|num|number|key|code|s)$"
_TYPING_SLIP = 0.86  # one letter in seven


def refuse_near_misses(
    ignored: Iterable[str], absent: Collection[str], prefixes: Iterable[str]
) -> None:
    """`absent` are the optional columns that the table lacks; x_ among `prefixes` is a feature."""
    prefixes = list(prefixes)
    misses = {
        name: meant
        for name in ignored
        if (meant := _misspelt_role(name, absent) or _misspelt_prefix(name, prefixes))
    }
    if misses:
        found = "; ".join(f"{name!r} looks like {meant!r}" for name, meant in misses.items())
        raise InputError(
            f"A column would be ignored for its name: {found}. Rename it, or leave it out on "
            f"purpose with --ignore {next(iter(misses))} (in Python, ignore=[...])."
        )


def _misspelt_role(name: str, absent: Collection[str]) -> str | None:
    letters = re.sub(r"[\W_]", "", name)
    stems = {letters, re.sub(_ENDING, "", letters)} if len(letters) > 2 else set()
    for role in absent:
        for spelling in (role.replace("_", ""), *_OTHER_NAMES.get(role, ())):
            if any(_alike(stem, spelling) for stem in stems):
                return role
    return None


def _alike(stem: str, spelling: str) -> bool:
    if stem[:1] != spelling[:1]:
        return False
    return sorted(stem) == sorted(spelling) or (
        SequenceMatcher(None, stem, spelling).ratio() >= _TYPING_SLIP
    )


def _misspelt_prefix(name: str, prefixes: Iterable[str]) -> str | None:
    for prefix in prefixes:
        rest = r"[\W_]+(\w.*)|(\d+)" if prefix == "x_" else r"[\W_]*(\d+)"
        if match := re.fullmatch(rf"[\W_]*{re.escape(prefix.rstrip('_'))}(?:{rest})", name):
            return prefix + match[match.lastindex or 1]
    return None
