"""Keep signals out of a compilation.

Signal handlers run on the main thread. A `KeyboardInterrupt` that they raise inside one of LLVM's
callbacks or finalizers is discarded, and may leave a kernel without its machine code.
"""

from collections.abc import Callable
from concurrent.futures import Future
from threading import Thread


def run_uninterrupted[T](function: Callable[[], T]) -> T:
    """Call `function` on another thread. A `KeyboardInterrupt` propagates once it has returned."""
    future: Future[T] = Future()

    def run() -> None:
        try:
            future.set_result(function())
        except BaseException as error:
            future.set_exception(error)

    thread = Thread(target=run)  # an executor would refuse work from an exit handler
    try:
        thread.start()  # it waits for the thread, so it can be interrupted too
        return future.result()
    finally:
        if thread.is_alive():
            thread.join()  # a fork during compilation would inherit Numba's held lock
