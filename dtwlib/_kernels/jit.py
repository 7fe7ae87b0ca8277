"""The `kernel` and `inline` decorators, and the choice between compiling and interpreting.

Kernels are plain Python. Numba compiles one on first use, except that tiny problems are
interpreted at first, since that is faster than compiling or even importing Numba.
"""

import os
import time
import zlib
from collections.abc import Callable, Iterable
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from types import GenericAlias
from typing import Any, get_type_hints

import numpy as np

_MAX_INTERPRETED_SIZE = 1500  # elements in all of a call's arrays
interpreter_seconds_left = 0.2  # for the whole process; later calls are compiled

# Numba's cache checks only a function's own file, and would miss an edit to one that it inlines.
SOURCE_HASH = zlib.crc32(b"".join(map(Path.read_bytes, sorted(Path(__file__).parent.glob("*.py")))))
KERNELS: list[Kernel] = []  # every variant of every kernel
INLINE_FUNCTIONS: list[Callable] = []


def _compile_with_numba(kernel: Kernel) -> Callable[[tuple], Any]:
    from .jit_thread import run_uninterrupted

    def import_and_compile() -> Callable[[tuple], Any]:
        from .jit_numba import compile_kernel  # slow to import

        return compile_kernel(kernel, INLINE_FUNCTIONS, SOURCE_HASH)

    return run_uninterrupted(import_and_compile)


# The book's pages replace this with a loader of WebAssembly. `None` interprets every call.
compiler: Callable[[Kernel], Callable[[tuple], Any]] | None = None
if os.environ.get("NUMBA_DISABLE_JIT", "0") == "0" and find_spec("numba"):
    compiler = _compile_with_numba


class Kernel:
    """A function that is compiled with `variant`, if given, as a constant first argument."""

    def __init__(self, function: Callable, variant: tuple | None, is_reproducible: bool):
        self.function, self.variant, self._is_reproducible = function, variant, is_reproducible
        parts = [function.__module__.rpartition(".")[2], function.__name__]
        self.name = "_".join(parts + [str(int(value)) for value in variant or ()])
        self.run: Callable[[tuple], Any] = self._run_before_compiling
        # The same call, which may skip the check of the arguments' types.
        self.run_unchecked: Callable[[tuple], Any] = self.run
        KERNELS.append(self)

    @cached_property
    def signature(self) -> Any:
        """The annotations of the run-time arguments, as one tuple type."""
        hints = get_type_hints(self.function, include_extras=True)
        annotations = [hint for name, hint in hints.items() if name not in ("variant", "return")]
        return GenericAlias(tuple, tuple(annotations))

    def __call__(self, *arguments: Any) -> Any:
        return self.run(arguments)

    def interpret(self, arguments: tuple) -> Any:
        """Run the function as plain Python."""
        constants = () if self.variant is None else (self.variant,)
        with np.errstate(all="ignore"):  # padding lanes hold arbitrary values, which may overflow
            return self.function(*constants, *arguments)

    def _run_before_compiling(self, arguments: tuple) -> Any:
        global interpreter_seconds_left
        if compiler is None:
            return self.interpret(arguments)
        is_tiny = _count_elements(arguments) <= _MAX_INTERPRETED_SIZE
        if is_tiny and self._is_reproducible and interpreter_seconds_left > 0:
            start = time.perf_counter()
            result = self.interpret(arguments)
            interpreter_seconds_left -= time.perf_counter() - start
            return result
        self.run = compiler(self)
        self.run_unchecked = getattr(self.run, "entry_point", self.run)
        return self.run(arguments)


def _count_elements(value: Any) -> int:
    return sum(map(_count_elements, value)) if isinstance(value, tuple) else np.size(value)


def inline[F: Callable](function: F) -> F:
    """Inline a function into each kernel that calls it."""
    INLINE_FUNCTIONS.append(function)
    return function


def kernel(function: Callable) -> Kernel:
    """Make a function a kernel. Its annotations, from `arrays`, are its signature."""
    return Kernel(inline(function), None, True)


def specialize[V: tuple](
    function: Callable, variants: Iterable[V], is_reproducible: Callable[[V], bool] = bool
) -> dict[V, Kernel]:
    """Make one kernel for each value of an inline function's first argument.

    A variant is interpreted at first only if that reproduces its compiled result exactly.
    """
    return {v: Kernel(function, v, is_reproducible(v)) for v in sorted(set(variants))}
