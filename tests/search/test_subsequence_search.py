"""Subsequence and streaming search, against brute force."""

import itertools
import sys
import tracemalloc

import numpy as np
import pandas as pd
import pytest
import reference

import dtwlib


@pytest.mark.parametrize("steps", ["symmetric1", "symmetric2", "asymmetric", "symmetricP1"])
@pytest.mark.parametrize("seed", range(8))
def test_search_returns_best_remaining_match(steps, seed):
    rng = np.random.default_rng(seed)
    query, series = rng.normal(size=rng.integers(2, 12)), rng.normal(size=rng.integers(20, 90))
    if seed % 2:  # a match far longer than the query
        series = np.insert(series, 9, np.repeat(query, 7))
    if seed % 3 == 0:
        query, series = (np.column_stack([s, s**2]) for s in (query, series))
    cost, moves = reference.compute_cost_matrix(query, series), dtwlib.STEP_PATTERNS[steps].moves
    penalty = 0.1 * (seed % 4 == 2)
    matches = dtwlib.search(query, series, 12, steps=steps, penalty=penalty)
    for match in matches:
        table = reference.compute_pattern_table(cost, moves, None, penalty, start_anywhere=True)
        assert match.distance == pytest.approx(table[-1].min())
        path = match.path.tolist()
        assert (path[0][0], path[-1][0]) == (0, len(query) - 1)
        assert reference.compute_pattern_cost(cost, path, moves, penalty) == pytest.approx(
            match.distance
        )
        cost[:, match.span] = np.inf
    remaining_costs = reference.compute_pattern_table(cost, moves, start_anywhere=True)[-1]
    assert len(matches) == 12 or np.isinf(remaining_costs).all()


def test_search_recomputation_after_match_is_bounded(monkeypatch):
    search, column_counts = sys.modules["dtwlib._search.subsequence"], []
    last_row = search._compute_last_row
    monkeypatch.setattr(
        search, "_compute_last_row", lambda *a: column_counts.append(a[3] - a[2]) or last_row(*a)
    )
    series = np.eye(1, 20_000, 100)[0] * 5
    assert [match.distance for match in dtwlib.search([0, 5, 0], series, k=2)] == [0, 5]
    assert sum(column_counts) < 20 * len(series)


def test_search_filters_by_max_distance():
    query, series = np.sin(np.arange(9)), np.random.default_rng(0).normal(size=3000)
    best = dtwlib.search(query, series, 40)
    actual = dtwlib.search(query, series, None, max_distance=best[29].distance)
    assert [match.span for match in actual] == [match.span for match in best[:30]]
    assert dtwlib.search(query, series, 3, max_distance=0) == []


def search_brute_force(query, series, k, max_distance, scaled, **options):
    scale = dtwlib.znormalize if scaled else np.asarray
    n, actual = len(query), []
    subsequences = [scale(series[start : start + n]) for start in range(len(series) - n + 1)]
    costs = dtwlib.pairwise([scale(query)], subsequences, **options)[0]
    while len(actual) != k and costs.min() <= max_distance and np.isfinite(costs.min()):
        actual.append((start := int(costs.argmin()), costs[start]))
        costs[max(start - n + 1, 0) : start + n] = np.inf
    return actual


@pytest.mark.parametrize(
    "options",
    [
        {"window": 2, "metric": "sqeuclidean"},
        {"window": 0},
        {"window": 99, "penalty": 0.1, "metric": "cityblock"},
        {"window": dtwlib.itakura(2), "derivative": True},
        {"window": 5, "slack": 2},
        {"window": 4, "steps": "symmetricP1"},
        {"window": 4, "steps": dtwlib.slope_weights(1, 1, 0.1)},
    ],
    ids=str,
)
@pytest.mark.parametrize("scaled", [False, True])
@pytest.mark.parametrize("shape", [(), (2,)])
@pytest.mark.parametrize("block_size", [100, 450])  # at 450 and k=1, the first block is shorter
def test_sliding_search_equals_brute_force(options, scaled, shape, block_size, monkeypatch):
    monkeypatch.setattr("dtwlib._search.sliding_window._STARTS_PER_BLOCK", block_size)
    monkeypatch.setattr("dtwlib._search.sliding_window._MIN_STARTS_IN_FIRST_BLOCK", 1)
    rng = np.random.default_rng(1)
    query, series = (1e6 + rng.normal(size=(n, *shape)).cumsum(axis=0) for n in (13, 500))
    series[200:260] = series[199]
    fifth_distance = (
        search_brute_force(query, series, 5, np.inf, scaled, **options)[-1][1] * 1.000001
    )
    for k, max_distance in (1, None), (4, None), (99, None), (None, fifth_distance):
        actual = dtwlib.search(
            query, series, k, max_distance=max_distance, znormalize=scaled, **options
        )
        starts, costs = zip(
            *search_brute_force(query, series, k, max_distance or np.inf, scaled, **options),
            strict=True,
        )
        assert [match.span for match in actual] == [slice(start, start + 13) for start in starts]
        assert [match.distance for match in actual] == pytest.approx(costs, rel=1e-9)


@pytest.mark.parametrize("start", [0, 2047, 2048, 34_815, 34_816, 39_950])
@pytest.mark.parametrize("scaled", [False, True])
def test_sliding_search_finds_match_at_block_boundary(start, scaled):
    series = np.random.default_rng(3).normal(size=40_000).cumsum()
    (match,) = dtwlib.search(series[start : start + 50], series, window=4, znormalize=scaled)
    assert match.span == slice(start, start + 50)
    assert match.distance == pytest.approx(0, abs=1e-9)


@pytest.mark.parametrize("scale", [1e-200, 1, 1e200])
def test_sliding_search_finds_patterns_on_drift_at_any_scale(scale):
    rng, pattern = np.random.default_rng(2), np.sin(np.linspace(0, 9, 60)) * np.hanning(60)
    series, expected_starts = 50 + rng.normal(size=40_000).cumsum() / 50, np.arange(20) * 1900 + 500
    for start in expected_starts:
        series[start : start + 60] += pattern * rng.uniform(2, 9)
    actual = dtwlib.search(pattern, series * scale, 20, znormalize=True, window=6)
    assert np.abs(np.sort([match.span.start for match in actual]) - expected_starts).max() <= 6


def test_sliding_search_breaks_ties_by_lowest_index():
    actual = dtwlib.search([1, 2, 1, 2], np.full(70_000, 0.1), 3, znormalize=True)
    assert [(match.span.start, match.distance) for match in actual] == [(0, 4), (4, 4), (8, 4)]


def check_matches(matches, cost, max_distance, moves, penalty):
    """Each distance is that of its span, and no unreported range holds a match."""
    unreported, stop = cost.copy(), 0
    for distance, span in matches:
        assert stop <= span.start and distance <= max_distance
        assert (
            distance == reference.compute_pattern_table(cost[:, span], moves, None, penalty)[-1, -1]
        )
        unreported[:, span], stop = np.inf, span.stop
    table = reference.compute_pattern_table(unreported, moves, None, penalty, start_anywhere=True)
    assert table[-1].min() > max_distance


@pytest.mark.parametrize("max_delay", [1024, 3])
@pytest.mark.parametrize("seed", range(30))
def test_watch_reports_all_matches_for_any_chunking(seed, max_delay, monkeypatch):
    monkeypatch.setattr("dtwlib._search.streaming._BASE_DELAY", max_delay)
    monkeypatch.setattr("dtwlib._search.streaming._DELAY_PER_QUERY_POINT", 0)
    monkeypatch.setattr("dtwlib._search.streaming._CELLS_PER_CALL", 100)
    rng, shape = np.random.default_rng(seed), [(), (), (2,)][seed % 3]
    query, stream = (rng.integers(4, size=(n, *shape)) for n in (rng.integers(3, 9), 120))
    steps = dtwlib.slope_weights(*[(1, 1, 1), (2, 1, 1), (1, 1, 0.25), (1, 0.5, 0.5)][seed % 4])
    penalty, derivative = seed % 7 // 4 / 4, seed % 5 == 0
    options = dict(steps=steps, penalty=penalty, derivative=derivative, metric="cityblock")
    best = dtwlib.search(query, stream, 12, **options)
    max_distance, cost = (
        best[-1].distance,
        reference.compute_cost_matrix(query, stream, "cityblock", derivative),
    )
    matches = list(dtwlib.watch(query, [stream], max_distance, **options))
    check_matches(matches, cost, max_distance, steps.moves, penalty)
    assert max_delay == 3 or min(match.distance for match in matches) == best[0].distance
    for split_indices in range(1, 120), np.sort(rng.integers(120, size=20)):
        assert (
            list(dtwlib.watch(query, np.split(stream, split_indices), max_distance, **options))
            == matches
        )


def test_watch_finds_adjacent_matches():
    assert len(list(dtwlib.watch([1, 0, 1], [[2, 1, 1, 3, 3, 2]], 2))) == 2


@pytest.mark.parametrize("noise", [0, 0.02, 0.1])
@pytest.mark.parametrize("max_distance", [8, 12, 16])
def test_watch_counts_consecutive_cycles(noise, max_distance):
    rng = np.random.default_rng(0)
    query, *cycles = (np.sin(np.arange(n) * 2 * np.pi / n) for n in [50, *rng.integers(40, 60, 20)])
    stream = np.concatenate(cycles)
    stream += noise * rng.normal(size=len(stream))
    assert len(list(dtwlib.watch(query, np.array_split(stream, 33), max_distance))) == 20


def test_watch_reports_pending_match_on_constant_stream():
    chunks = itertools.chain([[0, 5]], itertools.repeat(np.full(100, 5)))
    assert next(dtwlib.watch([0, 5, 6], chunks, 1)) == (1, slice(0, 2))


def test_search_and_watch_use_cheaper_first_row_steps():
    query, series, steps = [0, 5, 5], [0, 1, 5, 5], dtwlib.slope_weights(1, 1, 0.5)
    (match,) = dtwlib.search(query, series, steps=steps)
    assert (match.distance, match.span.start) == (0.5, 0)
    assert [match.distance for match in dtwlib.watch(query, [series], 0.6, steps=steps)] == [0.5]


def test_watch_reports_incrementally_in_constant_memory():
    chunk = np.r_[np.zeros(5000), 1, 3, 1, np.zeros(4997)]
    matches = dtwlib.watch([1, 3, 1], itertools.repeat(chunk), 0.5)
    assert next(matches) == (0, slice(5000, 5003))
    tracemalloc.start()
    last = next(itertools.islice(matches, 299, None))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert last.span.start == 3_005_000
    assert peak < 2 * chunk.nbytes


def test_watch_accepts_single_samples():
    assert list(dtwlib.watch([1, 3], iter([0, 1, 3, 9]), 0)) == [(0, slice(1, 3))]
    stream = np.random.default_rng(0).normal(size=(200, 64))
    assert list(dtwlib.watch(stream[40:60], stream, 0)) == [(0, slice(40, 60))]
    with pytest.raises(ValueError, match="channels_first"):
        list(dtwlib.watch(stream[40:60], np.split(stream, 10), 0))


@pytest.mark.parametrize("channels_first", [False, True])
def test_watch_matches_channels_of_dataframe_rows_by_name(channels_first):
    query = pd.DataFrame({"a": [0.0, 1, 2], "b": [5.0, 6, 7]})
    rows = [row for _, row in query[["b", "a"]].iterrows()]
    query = query.T if channels_first else query
    assert list(dtwlib.watch(query, rows, 1, channels_first=channels_first)) == [(0, slice(0, 3))]
