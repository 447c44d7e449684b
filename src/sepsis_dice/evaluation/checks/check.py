"""A check that can withhold a verdict."""

from typing import TypedDict


class Check(TypedDict):
    name: str
    label: str
    passed: bool | None
    """None if it could not be made on these records."""
    detail: str
    """A sentence for a clinician. That of a failed check is the reason for the refusal."""
