"""Convert array-like input to float arrays, with errors that locate invalid values."""

import datetime
from decimal import Decimal
from numbers import Complex, Real
from typing import Any

import numpy as np

FLOAT_DTYPE = np.dtype(np.float64)
INTERPOLATE_HINT = "Fill in such values first, for example with pandas' interpolate"
SKIP_OR_INTERPOLATE_HINT = f"{INTERPOLATE_HINT}, or pass gaps='skip' to skip those that are NaN"
_NON_NUMERIC_KINDS = {"U": "text", "S": "text", "T": "text", "M": "dates", "m": "durations"}


def as_floats(data: Any, name: str, gaps: bool = False, hint: str = INTERPOLATE_HINT) -> np.ndarray:
    """Convert to a C-ordered float64 array, copying only if needed. NaN is valid only if `gaps`."""
    if type(data) is not np.ndarray or data.dtype is not FLOAT_DTYPE or not data.flags.carray:
        values = np.array(_to_real_array(data, name), np.float64, order="C")
    else:
        values = data
    if values.size == 0:
        raise ValueError(f"{name} is empty (shape {values.shape}).")
    is_valid = ~np.isinf(values) if gaps else np.isfinite(values)
    if 0 in is_valid.tobytes():  # `not is_valid.all()`, but much faster on a short series
        index = np.argwhere(~is_valid)[0].tolist()
        location = f"index {index[0] if len(index) == 1 else tuple(index)}"
        if get_column_names(data) is not None:
            location = f"index {index[0]} of column {data.columns[index[1]]!r}"
        problem = "a missing (NaN)" if np.isnan(values[tuple(index)]) else "an infinite"
        raise ValueError(f"{name} has {problem} value at {location}. {hint}.")
    return values


def get_column_names(data: Any) -> list | None:
    """Return a DataFrame's column names, or `None` for any other type."""
    columns = getattr(data, "columns", None)
    return None if columns is None else np.asarray(columns).tolist()


def _fill_masked(data: Any) -> Any:
    """Replace masked values with NaN at any depth, since `np.asarray` discards the mask."""
    if isinstance(data, np.ma.MaskedArray):
        return np.where(data.mask, np.nan, data.data) if np.ma.is_masked(data) else data.data
    if isinstance(data, list | tuple) and not set(map(type, data)) <= {int, float, np.float64}:
        return [_fill_masked(part) for part in data]
    return data


def _to_real_array(data: Any, name: str) -> np.ndarray:
    """Convert `data` to an array of a real dtype, or raise an error that names its type."""
    if columns := get_column_names(data):
        if len(set(columns)) < len(columns):
            raise ValueError(f"{name} has two columns of the same name: {columns}. Rename one.")
        if (array := data.to_numpy()).dtype.kind == "f":
            return array
        return np.column_stack(
            [_to_real_array(data[c], f"Column {c!r} of {name}") for c in columns]
        )
    try:
        array = np.asarray(_fill_masked(data))
    except ValueError:
        raise ValueError(f"{name} has rows of different lengths, so it is not a series.") from None
    if array.ndim == 0:
        raise TypeError(f"{name} must be a list or array of numbers, not {type(data).__name__}.")
    if array.dtype.kind == "O":
        array = np.reshape([_to_float(value, name) for value in array.flat], array.shape)
    if array.dtype.kind not in "biuf":
        kind = (
            "complex numbers"
            if array.dtype.kind == "c"
            else _NON_NUMERIC_KINDS.get(array.dtype.kind)
        )
        raise _make_type_error(name, kind or "records")
    return array


def is_missing(value: Any) -> bool:
    """Return whether `value` is `None`, NaN, masked or pandas' `NA`."""
    return value is None or type(value).__name__ in ("NAType", "MaskedConstant") or value != value


def _to_float(value: Any, name: str) -> float:
    if isinstance(value, Real | Decimal | np.bool_):
        return float(value)
    if np.ndim(value):
        raise TypeError(f"{name} holds whole arrays. For a collection, pass them as a list.")
    if is_missing(value):
        return np.nan
    kinds = {str: "text", datetime.date: "dates", Complex: "complex numbers"}
    kind = next((label for cls, label in kinds.items() if isinstance(value, cls)), "objects")
    raise _make_type_error(name, f"{kind} such as {value!r}")


def _make_type_error(name: str, kind: str) -> TypeError:
    return TypeError(f"{name} holds {kind}, not real numbers. Convert or remove those values.")


def reorder_columns(reference: Any, data: Any, name: str) -> Any:
    """Reorder the columns of the DataFrame `data` to match those of `reference`."""
    expected, actual = get_column_names(reference), get_column_names(data)
    if (
        expected is None
        or actual is None
        or expected == actual
        or len(expected) == len(actual) == 1
    ):
        return data
    if set(expected) != set(actual):
        raise ValueError(
            f"{name} has the columns {actual} (shape {data.shape}), but {expected} (shape "
            f"{reference.shape}) were expected. Select the same columns, transpose if time "
            "runs along the rows, or pass .to_numpy() to match them by position."
        )
    return data[expected]


def restore_labels(data: Any, values: np.ndarray) -> Any:
    """Wrap `values` in the index and columns of `data`, if that is a DataFrame."""
    if hasattr(data, "columns") and hasattr(data, "index"):
        return type(data)(values, index=data.index, columns=data.columns)
    return values
