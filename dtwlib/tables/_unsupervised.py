"""Select a variant without labels: test for a relation, then measure the delay or the saving."""

import itertools
import math
from datetime import timedelta
from typing import Any, NamedTuple

import numpy as np

import dtwlib

from .._delay import MIN_LENGTH
from ._messages import SEPARATE_TRIALS_HINT, format_time
from ._prepare import LOCK_STEP, Scaling, average_blocks, compute_path, crop_to_overlap
from ._relation import Relation, measure_relation, summarize_evidence
from .advice import Advice
from .recordings import Recordings

Pair = tuple[np.ndarray, np.ndarray]
IndexPair = tuple[int, int]
DEFAULT_SLACK_FRACTION = 0.08  # of the length, with squared costs: as good as tuning (chapter 18)
MIN_COLLECTION_SIZE = 12  # with fewer series, every pair is examined
MIN_SAVING = 20  # the percentage of the lock-step cost that warping must save
MIN_RELATIVE_SAVING = 0.9  # the fraction of the largest saving that a band must reach
RADIUS_FRACTIONS = [0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1]  # of the length
MAX_PAIRS = 20
MAX_DELAY_POINTS = 20_000  # longer series are averaged in blocks before a delay is estimated
MAX_REPORTED_DELAYS = 10


class Selection(NamedTuple):
    """A variant, its options and the lines that justify it. The rest is as in `Advice`."""

    variant: str
    options: dict[str, Any]
    reasons: list[str]
    block_size: int = 1
    estimates_delay: bool = False


def select_unsupervised(
    recordings: Recordings,
    scale: str,
    shared_clock: bool | None,
    max_points: int,
    **job_options: Any,
) -> Advice:
    """Return lock-step, a band or LDTW."""
    tables = list(recordings.to_numpy().values())
    X = [table.values for table in tables]
    scaling, max_length = Scaling.fit(scale, X), max(map(len, X))
    scaled, block_size = [*map(scaling, X)], math.ceil(max_length / max_points)
    cause = "Too few series or groups have labels" if recordings.labels else "There are no labels"
    reasons = [f"{cause}, so rules of thumb select the variant, after scaling {scaling}."]

    def get_pair(indices: IndexPair, crop: bool | None) -> Pair:
        pair = [tables[index] for index in indices]
        x, y = (crop and crop_to_overlap(pair)) or pair
        return scaling(x.values), scaling(y.values)

    if is_collection := len(X) >= MIN_COLLECTION_SIZE:
        downsampled = [average_blocks(x, block_size) for x in scaled]
        neighbor_indices = _sample_neighbor_pairs(downsampled, **job_options)
        # Neighbors are selected for their likeness, which would bias the test for a relation.
        sample = np.random.default_rng(0).permutation(len(X))[: MAX_PAIRS + 1].tolist()
        test_indices = list(itertools.pairwise(sample))
    else:
        neighbor_indices = test_indices = list(itertools.combinations(range(len(X)), 2))

    whole, cropped = ([get_pair(pair, crop) for pair in neighbor_indices] for crop in (False, True))
    if _count_points(cropped) < _count_points(whole):
        if shared_clock is None:  # a shorter series may be truncated, or may be a faster trial
            whole_cost, cropped_cost = (
                min(_compute_band_costs(_reduce_pairs(pairs, block_size, max_points)).values())
                for pairs in (whole, cropped)
            )
            shared_clock = _compute_saving(whole_cost, cropped_cost) < MIN_SAVING
        reasons.append(
            f"Pairs are cropped to their common time range. {SEPARATE_TRIALS_HINT}"
            if shared_clock
            else "Series are compared whole. If some are only truncated, pass shared_clock=True."
        )
    delay_block_size = math.ceil(max_length / MAX_DELAY_POINTS)

    def measure_pair(indices: IndexPair) -> Relation:
        x, y = get_pair(indices, shared_clock)
        return measure_relation(*(average_blocks(series, delay_block_size) for series in (x, y)))

    may_be_trials = is_collection or shared_clock is None
    has_one_clock = (shared_clock if is_collection else shared_clock is not False) and all(
        crop_to_overlap([tables[a], tables[b]]) for a, b in test_indices
    )
    pairs, selection = cropped if shared_clock else whole, None
    if np.median([len(x) for pair in pairs for x in pair]) < MIN_LENGTH:
        reasons.append(f"Series of under {MIN_LENGTH} points cannot be tested for a relation.")
    else:
        relations = {indices: measure_pair(indices) for indices in test_indices}
        is_related, evidence = summarize_evidence(
            list(relations.values()), scaled, are_trials=shared_clock is False
        )
        reasons.append(evidence)
        related_fraction = np.mean([relation.is_related for relation in relations.values()])
        if not is_related:
            selection = Selection(
                "Lock-step", dict(LOCK_STEP), ["Warping would only fit chance: skip DTW."]
            )
        elif has_one_clock and related_fraction > (0.8 if may_be_trials else 0):
            if is_collection:  # the delays along the chain of pairs locate its two extremes
                offsets = np.nancumsum([0, *(r.estimate.median for r in relations.values())])
                extremes = sample[offsets.argmin()], sample[offsets.argmax()]
                relations[extremes] = measure_pair(extremes)
            selection = _select_by_delay(relations, recordings, delay_block_size)
    selection = selection or _select_by_saving(pairs, recordings, block_size, max_points)
    return Advice(
        selection.variant,
        selection.options,
        None,
        recordings,
        (*reasons, *selection.reasons),
        _scaling=scaling,
        _cropped=bool(shared_clock),
        _block=selection.block_size,
        _estimates_delay=selection.estimates_delay,
    )


def _select_by_delay(
    relations: dict[IndexPair, Relation], recordings: Recordings, block_size: int
) -> Selection | None:
    """Return the narrowest band that holds every delay, or None if blocks may be hiding one."""
    names = list(recordings.to_numpy())
    estimates = {pair: r.estimate for pair, r in relations.items() if r.is_related}
    if all(np.mean(np.abs(estimate.delay) >= 1) < 0.1 for estimate in estimates.values()):
        verdict = "No related pair has a delay of a step or more: skip DTW."
        return Selection("Lock-step", dict(LOCK_STEP), [verdict]) if block_size == 1 else None

    radii = {pair: np.abs(np.diff(e.alignment.path)).max() for pair, e in estimates.items()}
    reasons = [f"Every {block_size} points were averaged into one."] if block_size > 1 else []
    for a, b in sorted(radii, key=lambda pair: -radii[pair])[:MAX_REPORTED_DELAYS]:
        estimate = estimates[a, b]
        delay, leader, follower = block_size * estimate.delay, names[a], names[b]
        if estimate.median < 0:
            delay, leader, follower = -delay, follower, leader
        low, median, high = np.nanquantile(delay, [0, 0.5, 1]) + 0.0
        text = f"{follower} follows {leader} by {_format_duration(median, recordings.step)}"
        text += f" at the median, ranging from {low:,.0f} to {high:,.0f} steps" * int(low != high)
        reasons.append(f"  {text}." + " Another delay fits as well." * estimate.is_ambiguous)
    if len(radii) > MAX_REPORTED_DELAYS:
        reasons.append(f"  {len(radii) - MAX_REPORTED_DELAYS} more pairs have no larger delay.")
    if unrelated_count := len(relations) - len(estimates):
        reasons.append(f"  Pairs with no evidence of a relation, and no delay: {unrelated_count}.")
    radius = block_size * int(max(radii.values()))
    reasons.append(f"A band of radius {radius:,} is the narrowest that holds every delay.")
    return Selection("Band", {"window": radius}, reasons, block_size, estimates_delay=True)


def _select_by_saving(
    pairs: list[Pair], recordings: Recordings, max_block_size: int, max_points: int
) -> Selection:
    """Select by how much warping reduces the lock-step cost of `pairs`, on held-out points."""
    # Block averaging hides a short delay, so without a saving, retry with smaller blocks.
    block_size = max_block_size
    while True:
        pairs_in_blocks = _reduce_pairs(pairs, block_size, max_points)
        lock_step_cost = _compute_holdout_cost(pairs_in_blocks, LOCK_STEP)
        savings = {
            radius * block_size: _compute_saving(cost, lock_step_cost)
            for radius, cost in _compute_band_costs(pairs_in_blocks).items()
        }
        if block_size == 1 or max(savings.values()) >= MIN_SAVING:
            break
        block_size = math.ceil(block_size / 8)
    reasons = ["What warping saves of the squared lock-step cost, on held-out points:"]
    if block_size > 1:
        reasons.insert(0, f"Every {block_size} points were averaged into one: see max_points=.")
    reasons += [f"  radius {radius:<9,}{saving:4}%" for radius, saving in savings.items()]

    lengths = [len(series) for series in recordings.to_numpy().values()]
    if len(lengths) >= MIN_COLLECTION_SIZE and block_size == max_block_size:
        slack = math.ceil(DEFAULT_SLACK_FRACTION * np.median(lengths))
        options = {"slack": slack, "metric": "sqeuclidean"}
        holdout_options = options | {"slack": math.ceil(slack / block_size / 2)}
        slack_cost = _compute_holdout_cost(pairs_in_blocks, holdout_options)
        slack_saving = _compute_saving(slack_cost, lock_step_cost)
        reasons.append(f"  slack {slack:<10,}{slack_saving:4}%")
        if slack_saving >= MIN_SAVING:
            reasons.append(
                f"The default slack, {DEFAULT_SLACK_FRACTION:.0%} of the length, saves at least "
                f"{MIN_SAVING}%."
            )
            return Selection("LDTW", options, reasons, block_size)
    if max(savings.values()) < MIN_SAVING:
        reasons.append(f"No setting saves at least {MIN_SAVING}%: skip DTW.")
        return Selection("Lock-step", dict(LOCK_STEP), reasons)
    required_saving = max(MIN_SAVING, MIN_RELATIVE_SAVING * max(savings.values()))
    radius = min(radius for radius, saving in savings.items() if saving >= required_saving)
    reasons.append(
        f"The narrowest band that saves at least {MIN_SAVING}%, and {MIN_RELATIVE_SAVING:.0%} of "
        f"the best saving, has a radius of {_format_duration(radius, recordings.step)}."
    )
    return Selection("Band", {"window": radius}, reasons, block_size)


def _sample_neighbor_pairs(X: list[np.ndarray], **job_options: Any) -> list[tuple[int, int]]:
    """Return index pairs of up to `MAX_PAIRS` random series and their nearest neighbors."""
    sample = np.random.default_rng(0).permutation(len(X))[:MAX_PAIRS]
    _, indices = dtwlib.nearest([X[index] for index in sample], X, k=2, **job_options)
    neighbors = np.where(indices[:, 0] == sample, indices[:, 1], indices[:, 0])  # not the query
    return sorted({(min(pair), max(pair)) for pair in zip(sample, neighbors, strict=True)})


def _count_points(pairs: list[Pair]) -> int:
    return sum(len(x) + len(y) for x, y in pairs)


def _reduce_pairs(pairs: list[Pair], block_size: int, max_points: int) -> list[Pair]:
    """Crop each pair to its center and average it in blocks, to about `max_points` points."""

    def reduce_series(x: np.ndarray, max_length: int) -> np.ndarray:
        margin = int(max(0, 1 - block_size * max_points / max_length) * (len(x) - 4) / 2)
        x = x[margin : len(x) - margin]
        return average_blocks(x, min(block_size, len(x) // 4))

    return [
        (reduce_series(x, max(len(x), len(y))), reduce_series(y, max(len(x), len(y))))
        for x, y in pairs
    ]


def _compute_holdout_cost(pairs: list[Pair], options: dict) -> float:
    """Align alternate points, and return the mean squared cost of the others along that path.

    A true delay shifts both subsets equally. A path that overfits noise does not generalize.
    """
    total_cost = 0.0
    for x, y in pairs:
        # Alternate points can match only at an even delay, so warping also tries y one step on.
        costs = []
        for shifted in [y] if options == LOCK_STEP else [y, y[1:]]:
            i, j = compute_path(x[:-1:2], shifted[:-1:2], options).T
            costs.append(np.sum((x[1::2][i] - shifted[1::2][j]) ** 2, axis=1).mean())
        total_cost += min(costs)
    return total_cost / len(pairs)


def _compute_band_costs(pairs: list[Pair]) -> dict[int, float]:
    """Return the holdout cost of each candidate radius."""
    length = np.median([len(x) for pair in pairs for x in pair])
    half_radii = sorted({math.ceil(fraction * length / 2) for fraction in RADIUS_FRACTIONS})
    return {
        2 * radius + 1: _compute_holdout_cost(pairs, {"window": radius}) for radius in half_radii
    }


def _compute_saving(cost: float, baseline_cost: float) -> int:
    """Return a whole percentage, so that the report prints the number that the rule tests."""
    return round(100 * (1 - cost / baseline_cost)) if baseline_cost > 1e-12 else 0


def _format_duration(step_count: float, step: timedelta | float | None) -> str:
    text = f"{step_count:,.10g} step{'' if step_count == 1 else 's'}"
    if isinstance(step, timedelta):
        return f"{text} ({format_time(step_count * step)})"
    if step and step != 1:
        return f"{text} ({step_count * step:.6g} in the file's time unit)"
    return text
