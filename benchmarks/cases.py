"""The benchmark case type, and the inputs and options that cases share."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

SQUARED_COST: Any = {"metric": "sqeuclidean"}
APPROXIMATE_PEER = "fastdtw"  # timed, but never reported as the fastest peer
PRUNING_PEER = "dtaidistance, pruning"  # timed only where its result is correct
Calls = dict[str, Callable[[], Any]]


@dataclass
class BenchmarkCase:
    """A dtwlib call and the peers' equivalent calls, all returning a result in dtwlib's units."""

    name: str
    dtwlib_call: Callable[[], Any]
    peer_calls: Calls
    # Replaces the test for equality. It takes a peer's result and dtwlib's, and asserts.
    check_agreement: Callable[[Any, Any], None] | None = None


def make_random_walks(*shape: int, seed: int = 0) -> np.ndarray:
    """Return seeded Gaussian random walks of the given shape, with time on axis 1."""
    return np.random.default_rng([seed, *shape]).normal(size=shape).cumsum(axis=1)


def make_band_options(radius: int | None, n: int) -> dict[str, Any]:
    """Return each peer's keyword arguments for a Sakoe-Chiba `radius` on series of length `n`."""
    if radius is None:
        return dict.fromkeys(["aeon", "dtaidistance", "tslearn", "tsdistances", "wildboar"], {})
    return {
        "aeon": {"window": (radius + 0.5) / n},
        "dtaidistance": {"window": radius + 1},
        "tslearn": {"sakoe_chiba_radius": radius},
        "tsdistances": {"band": (radius - 0.5) / n},
        "wildboar": {"r": (radius + 1.5) / n},
    }


def format_case_name(name: str, radius: int | None) -> str:
    """Append `radius` to `name`, unless it is None."""
    return name if radius is None else f"{name}, radius {radius}"
