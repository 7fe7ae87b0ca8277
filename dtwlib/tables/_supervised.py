"""Select a variant by leave-one-out 1-NN error, and estimate its error on held-out series."""

import math
from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np

import dtwlib
from dtwlib._features import resample_linear

from ._messages import SEPARATE_TRIALS_HINT, format_variant
from ._prepare import (
    LOCK_STEP,
    Scaling,
    average_blocks,
    crop_to_overlap,
    get_median_length,
    rescale_options,
)
from .advice import Advice
from .recordings import Recordings

RADIUS_FRACTIONS = [0.01, 0.02, 0.05, 0.1, 0.2]  # of the median length
MIN_TEST_GROUPS = 20  # for a single split. With fewer, all three folds are tested


@dataclass(frozen=True)
class Selection:
    """The variant selected on one training set."""

    variant: str
    options: dict
    scaling: Scaling
    scores: dict[str, tuple[dict, float]]  # each variant's best options, and their training error
    error_threshold: float  # the lowest of those errors, plus one standard error


def select_supervised(
    recordings: Recordings,
    scale: str | None,
    shared_clock: bool | None,
    max_points: int,
    **job_options: Any,
) -> Advice | None:
    """Return the advice, or None if too few series or groups have labels."""
    labels = np.array(list(recordings.labels.values()))
    groups = np.array([recordings.groups.get(name, name) for name in recordings.labels])
    if not (test_masks := _make_test_masks(labels, groups)):
        return None
    series = recordings.to_numpy()
    tables, reasons = [series[name] for name in recordings.labels], []
    cropped = crop_to_overlap(tables) if shared_clock else None
    if cropped and sum(map(len, cropped)) < sum(map(len, tables)):
        reasons.append(f"The series are cropped to their common time range. {SEPARATE_TRIALS_HINT}")
    tables = cropped or tables
    block_size = min(math.ceil(max(map(len, tables)) / max_points), min(map(len, tables)) // 4)
    X = [average_blocks(table.values, block_size) for table in tables]
    if block_size > 1:
        reasons.append(f"Every {block_size} points were averaged into one: see max_points=.")

    error_counts = np.zeros(3, int)
    for is_test in test_masks:
        selection = _select_variant(
            _apply_mask(X, ~is_test), labels[~is_test], groups[~is_test], scale, **job_options
        )
        error_counts += _count_test_errors(X, labels, is_test, selection, **job_options)
    units = f"{len(set(groups))} {'groups' if recordings.groups else 'series'}"
    if len(test_masks) == 1:
        reasons.append(f"A third of the {units} were held out, and the rest used for selection.")
    else:
        selection = _select_variant(X, labels, groups, scale, **job_options)
        reasons.append(
            f"All {units} were used for selection. For the test, the selection was repeated with "
            "each third held out."
        )
    reasons.append(f"Leave-one-out error at the best setting, scaling {selection.scaling}:")
    for variant, (options, error) in selection.scores.items():
        description = format_variant(variant, rescale_options(options, block_size))
        reasons.append(f"  {description:<42}{error:7.1%}")
    reasons.append(
        f"{selection.variant} is the simplest variant within one standard error of the best, "
        f"which allows {selection.error_threshold:.1%}."
    )

    is_tested = np.any(test_masks, axis=0)
    test_error, _, chance_error = (error_counts / is_tested.sum()).tolist()
    reasons.append(
        f"Test: {error_counts[0]} of {is_tested.sum()} series misclassified ({test_error:.0%}). "
        f"Lock-step misclassifies {error_counts[1]}, and the majority-label baseline "
        f"{error_counts[2]}."
    )
    standard_error = math.sqrt(chance_error * (1 - chance_error) / len(set(groups[is_tested])))
    if test_error >= chance_error - 2 * standard_error:
        reasons.append(
            "Chance could do as well: this is no evidence that the series predict the labels."
        )
    return Advice(
        selection.variant,
        rescale_options(selection.options, block_size),
        test_error,
        recordings,
        tuple(reasons),
        _scaling=selection.scaling,
        _cropped=bool(cropped),
        _block=block_size,
    )


def _make_search_space(length: int, channel_count: int) -> dict[str, tuple[str, list, dict]]:
    """Return each variant's tuned parameter, its candidates and its fixed options.

    Variants are ordered from the simplest, and candidates from the most restrictive. Plain DTW
    comes after them all, and has nothing to tune.
    """
    radii = sorted({math.ceil(fraction * length) for fraction in RADIUS_FRACTIONS})
    slacks = sorted({math.ceil(fraction * length / 2) for fraction in RADIUS_FRACTIONS})
    typical_cost = math.sqrt(channel_count)  # for channels of unit variance
    penalties = [round(factor * typical_cost, 2) for factor in (3, 1, 0.3, 0.1, 0.03)]
    return {
        "Lock-step": ("window", [0], {}),
        "Band": ("window", radii, {}),
        "Penalty": ("penalty", penalties, {}),
        "LDTW": ("slack", slacks, {}),
        "Derivative": ("window", radii, {"derivative": True}),
    }


def _make_test_masks(labels: np.ndarray, groups: np.ndarray) -> list[np.ndarray]:
    """Return the test masks of a stratified group 3-fold split, or [] with too few series."""
    label_counts: dict[Any, Counter] = {}
    for label, group in zip(labels, groups, strict=True):
        label_counts.setdefault(group, Counter())[label] += 1
    names = sorted(label_counts)
    shuffled = [names[k] for k in np.random.default_rng(0).permutation(len(names))]
    stratified = sorted(shuffled, key=lambda group: label_counts[group].most_common(1)[0][0])
    folds = [np.isin(groups, stratified[k::3]) for k in range(3)]
    if len(names) < 3 or len(labels) < 12 or any(len(set(labels[~fold])) < 2 for fold in folds):
        return []
    return folds[2:] if len(stratified[2::3]) >= MIN_TEST_GROUPS else folds


def _select_variant(
    X: list[np.ndarray],
    labels: np.ndarray,
    groups: np.ndarray,
    scale: str | None,
    **job_options: Any,
) -> Selection:
    """Apply the one-standard-error rule to the variants' leave-one-out errors."""

    def compute_errors(series: list, parameter: str, candidates: list, **fixed: Any) -> np.ndarray:
        return dtwlib.tune(
            series, labels, parameter, candidates, groups=groups, **fixed, **job_options
        ).errors

    plain_error = math.inf  # keep the first scaling with the lowest error under plain DTW
    for name in [scale] if scale else ["each series", "each channel"]:
        candidate = Scaling.fit(name, X)
        series = [*map(candidate, X)]
        if plain_error > 0 and (error := compute_errors(series, "penalty", [0])[0]) < plain_error:
            plain_error, scaling, scaled = float(error), candidate, series
    length, scores = get_median_length(X), {}
    search_space = _make_search_space(length, X[0].shape[1])
    for variant, (parameter, candidates, fixed) in search_space.items():
        series = _resample_series(scaled, length) if variant == "Lock-step" else scaled
        errors = compute_errors(series, parameter, candidates, **fixed)
        scores[variant] = {parameter: candidates[errors.argmin()], **fixed}, float(errors.min())
    scores["Plain DTW"] = {"penalty": 0}, plain_error
    min_error = min(error for _, error in scores.values())
    threshold = min_error + math.sqrt(min_error * (1 - min_error) / len(set(groups)))
    variant = next(name for name, (_, error) in scores.items() if error <= threshold)
    return Selection(variant, scores[variant][0], scaling, scores, threshold)


def _count_test_errors(
    X: list[np.ndarray],
    labels: np.ndarray,
    is_test: np.ndarray,
    selection: Selection,
    **job_options: Any,
) -> np.ndarray:
    """Return the test error counts of the selection, of lock-step and of the majority label."""
    train_labels, test_labels, error_counts = labels[~is_test], labels[is_test], []
    scaled, length = [*map(selection.scaling, X)], get_median_length(_apply_mask(X, ~is_test))
    for options in selection.options, LOCK_STEP:
        series = _resample_series(scaled, length) if options == LOCK_STEP else scaled
        _, indices = dtwlib.nearest(
            _apply_mask(series, is_test), _apply_mask(series, ~is_test), **options, **job_options
        )
        error_counts.append(np.sum(train_labels[indices[:, 0]] != test_labels))
    majority_count = Counter(test_labels).most_common(1)[0][1]
    return np.array([*error_counts, len(test_labels) - majority_count])


def _apply_mask(X: list[np.ndarray], mask: np.ndarray) -> list[np.ndarray]:
    return [X[index] for index in np.flatnonzero(mask)]


def _resample_series(X: list[np.ndarray], length: int) -> list[np.ndarray]:
    return [x if len(x) == length else resample_linear(x, length) for x in X]
