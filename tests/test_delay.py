"""`estimate_delay`, on families of simulated pairs with known answers."""

import pickle

import numpy as np
import pytest
from delay_cases import KINDS, make_drifting_delay, make_related_pair, make_unrelated_pair

from dtwlib import estimate_delay
from dtwlib._surrogates import make_block_surrogates, make_phase_surrogates


def make_walks(delay, length=300):
    return make_related_pair("walk", length, delay, np.random.default_rng(0))


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    ("length", "delays"), [(100, range(-10, 11)), (500, [-50, -27, 1, 7, 50]), (5000, [-500, 333])]
)
def test_constant_delay_is_within_half_a_step(kind, length, delays):
    rng = np.random.default_rng(0)
    for delay in delays:
        estimate = estimate_delay(*make_related_pair(kind, length, delay, rng), n_surrogates=1)
        assert estimate.median == pytest.approx(delay, abs=0.5)


@pytest.mark.parametrize("kind", KINDS)
def test_drifting_delay_is_within_two_steps_on_average(kind):
    rng, errors = np.random.default_rng(0), []
    for length in range(400, 601, 25):
        delay = make_drifting_delay(length, rng)
        estimate = estimate_delay(*make_related_pair(kind, length, delay, rng), n_surrogates=1)
        assert np.isnan(estimate.delay).mean() < 0.2
        errors.append(np.nanmean(np.abs(estimate.delay - delay)))
    assert np.mean(errors) <= 2


@pytest.mark.parametrize("kind", KINDS)
def test_p_value_separates_related_from_unrelated_pairs(kind):
    rng, related, unrelated = np.random.default_rng(0), [], []
    for length in [100, 200, 400, 1000] * 10:
        pair = make_related_pair(kind, length, rng.integers(-length // 10, length // 10), rng)
        related.append(estimate_delay(*pair, n_surrogates=39))
        unrelated.append(estimate_delay(*make_unrelated_pair(kind, length, rng), n_surrogates=39))
    assert (
        np.mean([result.p_value <= 0.05 and not result.is_ambiguous for result in related]) >= 0.8
    )
    assert np.mean([result.p_value <= 0.05 for result in unrelated]) <= 0.1


@pytest.mark.parametrize("noise", [0, 0.1])
@pytest.mark.parametrize("period", [12, 25.3, 60, 140])
def test_pure_sines_are_ambiguous(period, noise):
    rng, time = np.random.default_rng(0), np.arange(400)
    x, y = (np.sin(2 * np.pi * (time - d) / period) + rng.normal(0, noise, 400) for d in (0, 3))
    estimate = estimate_delay(x, y, n_surrogates=19)
    assert estimate.is_ambiguous
    assert "ambiguous" in repr(estimate)


@pytest.mark.parametrize("x", [np.ones(50), 0.1 * np.arange(50)])
def test_straight_lines_are_ambiguous_and_unrelated(x):
    estimate = estimate_delay(x, x + 3)
    assert (estimate.is_ambiguous, estimate.p_value) == (True, 1)


def test_long_series_with_only_fine_structure():
    noise = np.random.default_rng(0).normal(size=10_123)
    estimate = estimate_delay(noise[123:], noise[:-123], n_surrogates=19)
    assert (estimate.median, estimate.p_value, estimate.is_ambiguous) == (123, 0.05, False)


def test_unmatched_points_are_nan_and_alignment_uses_original_units():
    walk = np.random.default_rng(0).normal(size=220).cumsum()
    x, y = walk[20:], 5 * walk[:-20]
    estimate = pickle.loads(pickle.dumps(estimate_delay(x, y)))
    np.testing.assert_array_equal(estimate.delay, [20] * 180 + [np.nan] * 20)
    np.testing.assert_allclose(estimate.alignment.warp()[:180], 5 * x[:180])


def test_multivariate_series_of_unequal_length():
    walk = np.random.default_rng(0).normal(size=(300, 3)).cumsum(axis=0) * [1, 1e6, 0]
    assert estimate_delay(walk[9:], walk[:200]).median == 9
    assert estimate_delay(walk[:200], walk[9:]).median == -9


@pytest.mark.parametrize("delay", [-12, 12])
def test_max_delay_raises_if_reached(delay):
    assert estimate_delay(*make_walks(delay), max_delay=13).median == delay
    for max_delay in 10, 12:
        with pytest.raises(ValueError, match=f"reaches max_delay={max_delay}"):
            estimate_delay(*make_walks(delay), max_delay=max_delay)


@pytest.mark.parametrize("delay", [75, 77, -90])
def test_default_max_delay_covers_large_delays(delay):
    estimate = estimate_delay(*make_walks(delay))
    assert (estimate.median, estimate.is_ambiguous) == (delay, False)


@pytest.mark.parametrize("delay", [120, 149, 150, -200])
def test_delay_near_or_above_half_the_length_is_right_or_flagged(delay):
    estimate = estimate_delay(*make_walks(delay))
    assert estimate.median == delay or estimate.is_ambiguous or estimate.p_value > 0.05


@pytest.mark.parametrize(
    ("x", "options", "message"),
    [
        (np.arange(15), {}, "at least 16 points"),
        ([*range(30), np.nan], {}, "index 30"),
        (np.arange(30), {"max_delay": 0.1}, "max_delay must be an integer"),
        (np.arange(30), {"n_surrogates": 0}, "n_surrogates must be an integer, 1 or more"),
    ],
)
def test_invalid_input_is_refused(x, options, message):
    with pytest.raises(ValueError, match=message):
        estimate_delay(x, np.arange(30), **options)


def test_surrogates_keep_the_spectrum_or_the_values():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(15, 2))
    for surrogate in make_block_surrogates(values, 5, np.ones(15), rng):
        assert sorted(surrogate.tolist()) == sorted(values.tolist()) != surrogate.tolist()
    amplitudes = np.abs(np.fft.rfft(make_phase_surrogates(values, 5, rng), axis=1))
    np.testing.assert_allclose(amplitudes, [np.abs(np.fft.rfft(values, axis=0))] * 5)


@pytest.mark.parametrize("long_length", [150, 800, 3000])
def test_delay_ignores_unreachable_part_of_longer_series(long_length):
    for seed in range(10):
        walk = np.random.default_rng(seed).normal(size=long_length).cumsum()
        forward = estimate_delay(walk[7:107], walk, n_surrogates=39)
        backward = estimate_delay(walk, walk[7:107], n_surrogates=39)
        assert (forward.median, backward.median, len(backward.delay)) == (7, -7, long_length)
        assert max(forward.p_value, backward.p_value) <= 0.05


@pytest.mark.parametrize("shape", [(2, 100), (17, 40)])
def test_transposed_series_are_rejected(shape):
    with pytest.raises(ValueError, match="transpose x and y"):
        estimate_delay(np.ones(shape), np.ones(shape))
