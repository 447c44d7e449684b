from math import comb

import numpy as np
import pytest
from scipy.stats import betabinom, norm

from sepsis_dice.policies import spike_slab


def draws(gram, cross, prior, count):
    rng = np.random.default_rng(0)
    return spike_slab.posterior_draws(gram, cross, np.array([prior]), np.ones(1), count, rng)


def test_one_column_has_the_exact_posterior():
    """Sum over how many effects of each slab the column carries."""
    z, share, most, slabs = 2.6, 0.3, spike_slab._EFFECTS, spike_slab._SLABS
    mass, mean = [], []
    for counts in np.ndindex(5, 5, 5):
        total, variance = sum(counts), slabs @ counts
        ways = comb(total, counts[0]) * comb(total - counts[0], counts[1])
        prior = betabinom.pmf(total, most, *spike_slab._RATE) * ways * (share / 3) ** total
        mass.append(prior * norm.pdf(z, scale=np.sqrt(1 + variance)))
        mean.append(z * variance / (1 + variance))
    sampled = 2 * draws(np.array([[4.0]]), np.array([2 * z]), [share], 1500)[:, 0]
    assert (sampled == 0).mean() == pytest.approx(mass[0] / sum(mass), abs=0.05)
    assert sampled.mean() == pytest.approx(np.average(mean, weights=mass), abs=0.15)


def test_look_alikes_share_an_effect_and_noise_gets_none():
    rng = np.random.default_rng(1)
    design = rng.normal(size=(400, 50))
    design[:, 1] = design[:, 0]
    target = 0.5 * design[:, 0] + rng.normal(size=400)
    mean = draws(design.T @ design, design.T @ target, np.full(50, 0.02), 200).mean(axis=0)
    assert mean[:2].sum() == pytest.approx(0.5, abs=0.12)
    assert mean[:2].min() > 0.12
    assert np.abs(mean[2:]).max() < 0.03
