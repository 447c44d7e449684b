import numpy as np
import pytest

from benchmarks.worlds import World
from sepsis_dice.policies.learner import train_policy


def by_site(patients, dose, step):
    """The drug helps an infection of the lung, the commonest, and harms all others."""
    return dose[:, 0] * np.where(patients.site == 0, 0.6, -0.5)


@pytest.fixture(scope="session")
def world():
    return World("two sites", by_site, readings=3, noise=0.5, on_severity=0.7, seed=31)


@pytest.fixture(scope="session")
def cohort(world):
    return world.cohort(900, seed=0)


@pytest.fixture(scope="session")
def policy(world, cohort):
    return train_policy(cohort, world.levels)
