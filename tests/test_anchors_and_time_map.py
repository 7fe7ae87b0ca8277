"""Anchor windows against every path enumerated, and smoothed time maps against known warps."""

import numpy as np
import pytest
import reference

import dtwlib


@pytest.mark.parametrize("seed", range(40))
def test_anchor_window_gives_optimal_path_through_anchors(seed):
    rng, tolerance, radius = np.random.default_rng(seed), seed % 2, [9, 9, 4][seed % 3]
    x, y = rng.integers(5, size=6), rng.integers(5, size=7)
    anchors = np.column_stack([[1, rng.integers(3, 5)], np.sort(rng.integers(7, size=2))])
    cost, allowed = reference.compute_cost_matrix(x, y), reference.make_band_mask(6, 7, radius)
    totals = {
        path: reference.compute_path_cost(cost, path)
        for path in reference.enumerate_paths(6, 7)
        if all(allowed[link] for link in path)
        and all(abs(b - j) <= tolerance for i, j in anchors for a, b in path if a == i)
    }
    actual = dtwlib.dtw(x, y, window=dtwlib.make_anchor_window(anchors[::-1], radius, tolerance))
    assert actual.distance == min(totals.values()) == totals[tuple(map(tuple, actual.path))]


@pytest.mark.parametrize(
    ("anchors", "window", "message"),
    [
        ([(2, 5), (4, 3)], None, r"anchors \(2, 5\) and \(4, 3\) conflict"),
        ([(2, 9)], None, r"anchor \(2, 9\) is outside series of 8 and 8 points"),
        ([(2, 6)], 1, "leaves no path"),
        ([2, 6], None, "list of"),
        ([(2, 1.5)], None, "anchors must be an integer"),
    ],
)
def test_anchor_window_rejects_impossible_anchors(anchors, window, message):
    with pytest.raises(ValueError, match=message):
        dtwlib.dtw(np.ones(8), np.ones(8), window=dtwlib.make_anchor_window(anchors, window))


@pytest.mark.parametrize("smoothing", [0.5, 3, 20, 1e9])
@pytest.mark.parametrize("seed", range(8))
def test_smoothed_time_map_increases_keeps_ends_and_inverts(seed, smoothing):
    rng = np.random.default_rng(seed)
    x, y = (rng.normal(size=n).cumsum() for n in rng.integers(2, 200, 2))
    knots = dtwlib.dtw(x, y).time_map(smoothing)
    assert (np.diff(knots, axis=0) > 0).all()
    assert knots[[0, -1]].tolist() == [[0, 0], [len(x) - 1, len(y) - 1]]
    np.testing.assert_allclose(dtwlib.dtw(y, x).time_map(smoothing)[:, ::-1], knots)


@pytest.mark.parametrize("amplitude", [-25, -10, 10, 25])
def test_smoothed_time_map_recovers_slope_of_known_warp(amplitude):
    times = np.arange(300.0)
    warped = times + amplitude * np.sin(np.pi * times / 299)
    alignment = dtwlib.dtw(*(np.sin(t / 7) + t / 5 for t in (warped, times)))
    errors = [
        np.abs(np.diff(np.interp(times, *alignment.time_map(width).T) - warped)).mean()
        for width in (0, 40)
    ]
    assert errors[1] < min(errors[0] / 5, 0.02)


@pytest.mark.parametrize(
    ("x", "anchor"), [([5, 0, 1, 2, 3], (0, 0)), ([0, 1, 2, 3, 9], (4, 3))], ids=["start", "end"]
)
def test_anchor_window_rejects_open_end_that_omits_anchor(x, anchor):
    y, window = [0, 1, 2, 3], dtwlib.make_anchor_window([anchor])
    with pytest.raises(ValueError, match="lets the path omit the anchor"):
        dtwlib.dtw(x, y, window=window, open_ends=1)
    assert list(anchor) in dtwlib.dtw(x, y, window=window, open_ends=(0, 0, 1, 1)).path.tolist()


def test_anchor_window_rejects_steps_that_skip_rows():
    steps = dtwlib.StepPattern([[(1, 1, 1)], [(2, 1, 1)], [(1, 2, 1)]])
    x, window = [0, 1, 9, 2, 3], dtwlib.make_anchor_window([(2, 2)])
    with pytest.raises(ValueError, match=r"skips rows, so the path may omit the anchor \(2, 2\)"):
        dtwlib.dtw(x, [0, 1, 2, 3], window=window, steps=steps)


@pytest.mark.parametrize("steps", dtwlib.steps.STEP_PATTERNS)
@pytest.mark.parametrize("seed", range(5))
def test_named_step_patterns_visit_anchor_in_both_orders(steps, seed):
    x, y = np.random.default_rng(seed).normal(size=(2, 24))
    for anchor in [11, 12], [12, 11]:
        window = dtwlib.make_anchor_window([anchor])
        assert anchor in dtwlib.dtw(x, y, window=window, steps=steps).path.tolist()


def test_anchor_on_open_border_names_corner_requirement():
    window = dtwlib.make_anchor_window([(0, 2)])
    with pytest.raises(ValueError, match="corner to corner, even with open_ends"):
        dtwlib.dtw([1, 2, 3], [9, 9, 1, 2, 3], open_ends=(0, 0, 2, 0), window=window)
