"""Execute a page's cells and handle its widgets' requests, inside page/worker.js."""

import ast
import contextlib
import contextvars
import functools
import io
import json
import linecache
import math
import re
import runpy
import sys
import time
import traceback
import warnings
from collections.abc import Callable
from types import ModuleType
from typing import Any

from dtwlib import widgets
from dtwlib.widgets._exercises import CheckResult
from live.dependencies import find_dependencies
from live.slicing import Statement, compute_slice, is_valid_syntax, parse_statements

MAX_OUTPUT_CHARACTERS = 50_000  # per cell
FIGURE_TIMEOUT_SECONDS = 1.5  # total for prerendering a figure's frames
CELL_FILENAME_PATTERN = re.compile(r"<cell (\d+)>")

Emit = Callable[[str, str], None]  # called with the output's kind and text
create_prerendered_figure = widgets.figure


class OutputStream(io.TextIOBase):
    """A text stream that emits a cell's output, truncated at `MAX_OUTPUT_CHARACTERS`."""

    def __init__(self, emit: Emit) -> None:
        self.emit = emit
        self.remaining_characters = MAX_OUTPUT_CHARACTERS

    def write(self, text: str) -> int:
        if self.remaining_characters >= 0:
            self.emit("text", text[: self.remaining_characters])
            self.remaining_characters -= len(text)
            if self.remaining_characters < 0:
                self.emit("note", f"The output is cut at {MAX_OUTPUT_CHARACTERS:,} characters.")
        return len(text)


class Session:
    """A namespace, and the statements that have run in it.

    A run whose dependencies start with those statements continues from it.
    """

    def __init__(self) -> None:
        self.namespace: dict[str, Any] = {"__name__": "__main__", "input": _reject_input}
        self.context = contextvars.copy_context()  # holds NumPy's print and error options
        self.history: list[Statement] = []
        self.errors: dict[int, str] = {}  # the exception's name, by cell index
        self.checkpoint: tuple[int, dict[str, Any], dict[int, str]] | None = None
        self.module_attributes: dict[ModuleType, dict[str, Any]] = {}

    def execute(self, statement: Statement) -> Any:
        """Run `statement`, unless an earlier one in its cell raised, and return its value."""
        if statement.cell_index in self.errors:
            return None
        node, filename = statement.node, f"<cell {statement.cell_index}>"
        try:
            if isinstance(node, ast.Expr):
                code = compile(ast.Expression(node.value), filename, "eval")
            else:
                code = compile(ast.Module([node], []), filename, "exec")
            value = self.context.run(eval, code, self.namespace)
        except BaseException as error:
            self.errors[statement.cell_index] = type(error).__name__
            raise
        for module in map(self.namespace.get, statement.effects.writes):
            if isinstance(module, ModuleType) and module is not sys:
                self.module_attributes.setdefault(module, dict(vars(module)))
        return value

    def save_checkpoint(self, targets: list[Statement]) -> None:
        """Allow `resume` to undo `targets`, if they change no object that exists now."""
        existing_names: set[object] = set()
        for statement in self.history:
            existing_names |= statement.effects.writes | statement.effects.stored_behaviors
        is_reversible = not any(
            target.effects.has_side_effects or target.effects.mutates & existing_names
            for target in targets
        )
        state = len(self.history), dict(self.namespace), dict(self.errors)
        self.checkpoint = state if is_reversible else None

    def resume(self, dependencies: list[Statement]) -> bool:
        """Return whether `history`, rolled back if needed, is a prefix of `dependencies`."""
        keys = [statement.key for statement in dependencies]
        history_keys = [statement.key for statement in self.history]
        if history_keys == keys[: len(history_keys)]:
            return True
        if not self.checkpoint or history_keys[: self.checkpoint[0]] != keys[: self.checkpoint[0]]:
            return False
        length, namespace, self.errors = self.checkpoint
        del self.history[length:]
        self.namespace.clear()
        self.namespace |= namespace
        return True

    def restore_modules(self) -> None:
        """Undo assignments to the attributes of imported modules, such as `math.pi = 3`."""
        for module, attributes in self.module_attributes.items():
            for name in vars(module).keys() - attributes.keys():
                if not isinstance(vars(module)[name], ModuleType):  # a submodule stays imported
                    delattr(module, name)
            vars(module).update(attributes)


class Runner:
    """Runs a cell so that its result is that of a top-to-bottom run of the page's sources."""

    def __init__(self) -> None:
        self.displayed_widgets: dict[int, tuple[list[str], list[widgets.Widget]]] = {}
        self.session = Session()
        self.last_cell_index = -1

    def run_cell(
        self, sources: list[str], original_sources: list[str], edited_cells: list[int], emit: Emit
    ) -> bool:
        """Run the last cell of `sources`, after its backward slice.

        Parameters
        ----------
        sources, original_sources : list of str
            The current and the built source of each cell, up to the one to run.
        edited_cells : list of int
            Indices of the cells that the user has edited.
        emit : callable
            Receives each output. Kinds are "text", "note", "error", "widget", "dependency_error".

        Returns
        -------
        bool
            Whether the cell finished without an exception.
        """
        cell_index = len(sources) - 1
        displayed: list[widgets.Widget] = []
        stream = OutputStream(emit)

        def display(value: Any) -> None:
            if isinstance(value, widgets.Widget):
                displayed.append(value)
                emit("widget", value.html())
            elif value is not None:
                print(repr(value))

        for index, source in enumerate(sources):
            linecache.cache[f"<cell {index}>"] = len(source), None, source.splitlines(True), ""
        statements = parse_statements(sources)
        targets = [statement for statement in statements if statement.cell_index == cell_index]
        preceding = statements[: len(statements) - len(targets)]
        dependencies = compute_slice(targets, preceding, set(edited_cells))
        session = self._run_dependencies(dependencies)
        self.displayed_widgets[cell_index], self.last_cell_index = (sources, displayed), cell_index

        for index in _find_invalid_dependencies(sources, original_sources, targets):
            emit("dependency_error", json.dumps([index, "has a syntax error"]))
        # An unanswered question raises too, so a built cell is reported only if it is visibly used.
        used = compute_slice(targets, preceding, set(), include_side_effects=False)
        for index, error_name in session.errors.items():
            if index in edited_cells or any(statement.cell_index == index for statement in used):
                emit("dependency_error", json.dumps([index, f"stopped with {error_name}"]))

        session.save_checkpoint(targets)
        session.history += targets
        session.namespace["display"] = display
        ends_with_semicolon = sources[cell_index].rstrip().endswith(";")
        with contextlib.redirect_stdout(stream), contextlib.redirect_stderr(stream):
            try:
                compile(sources[cell_index], f"<cell {cell_index}>", "exec")
                for statement in targets:
                    value = session.execute(statement)
                    is_shown = statement is targets[-1] and not ends_with_semicolon
                    if is_shown or isinstance(value, CheckResult):  # code may follow a check
                        session.context.run(display, value)
            except BaseException as error:
                emit("error", format_error(error, cell_index)[-MAX_OUTPUT_CHARACTERS:])
                return False
        return True

    def handle_widget_request(
        self, sources: list[str], edited_cells: list[int], widget_index: int, request: str
    ) -> str:
        """Send `request` to a widget of the last cell of `sources`, running the cell if necessary.

        Returns
        -------
        str
            The widget's JSON response, or the cell's error in the same format.
        """
        cell_index = len(sources) - 1
        if self.displayed_widgets.get(cell_index, [None])[0] != sources:
            outputs: dict[str, str] = {}
            if not self.run_cell(sources, sources, edited_cells, outputs.__setitem__):
                del self.displayed_widgets[cell_index]
                return json.dumps({"problem": outputs["error"]})
        return self.displayed_widgets[cell_index][1][widget_index].reply(request)

    def _run_dependencies(self, dependencies: list[Statement]) -> Session:
        """Return a session in which exactly `dependencies` have run. Discard their output."""
        session = self.session
        if session.resume(dependencies):
            self.displayed_widgets.pop(self.last_cell_index, None)  # their namespace will change
        else:
            session.restore_modules()
            session = self.session = Session()
        session.namespace["display"] = lambda value: None
        with (
            contextlib.redirect_stdout(io.StringIO()),
            contextlib.redirect_stderr(io.StringIO()),
            warnings.catch_warnings(action="ignore"),
        ):
            for statement in dependencies[len(session.history) :]:
                session.history.append(statement)
                with contextlib.suppress(BaseException):  # as in a notebook, later cells still run
                    session.execute(statement)
        return session


def _find_invalid_dependencies(
    sources: list[str], original_sources: list[str], targets: list[Statement]
) -> list[int]:
    """Return the indices of edited cells with a syntax error whose originals `targets` need."""
    invalid_cells = [
        k for k, s in enumerate(sources[:-1]) if s != original_sources[k] and not is_valid_syntax(s)
    ]
    if not invalid_cells:
        return []
    restored_sources = [
        original_sources[k] if k in invalid_cells else source
        for k, source in enumerate(sources[:-1])
    ]
    preceding = parse_statements(restored_sources)
    dependencies = compute_slice(targets, preceding, set(), include_side_effects=False)
    return sorted({statement.cell_index for statement in dependencies} & set(invalid_cells))


def _reject_input(prompt: str = "") -> str:
    raise RuntimeError("input() does not work in the page. Put the value in the code.")


def format_error(error: BaseException, cell_index: int) -> str:
    """Return the message of `error`, after the traceback lines that lie in the page's cells."""
    if hasattr(error, "_render_traceback_"):
        return "\n".join(error._render_traceback_())
    locations = [(f.filename, f.lineno, f.line) for f in traceback.extract_tb(error.__traceback__)]
    message = f"{type(error).__name__}: {error}".removesuffix(": ")
    if isinstance(error, SyntaxError):
        locations.append((error.filename or "", error.lineno, (error.text or "").strip()))
        message = f"{type(error).__name__}: {error.msg}"
    elif isinstance(error, ModuleNotFoundError):
        message = f"{error.name} is not available in the page, which has NumPy and dtwlib."
    elif isinstance(error, MemoryError):
        message += "\nThis needs more memory than the page allows."
    lines = [
        f"Line {line_number}{'' if int(match[1]) == cell_index else ' of an earlier cell'}: {line}"
        for file, line_number, line in dict.fromkeys(locations)
        if (match := CELL_FILENAME_PATTERN.fullmatch(file))
    ]
    return "\n".join([*lines, message])


def create_figure(draw: Callable[..., Any], /, *, alt: str, **controls: Any) -> widgets.Widget:
    """Replace `widgets.figure` in the browser.

    Returns
    -------
    Widget
        A prerendered figure or, if its frames are projected to exceed `FIGURE_TIMEOUT_SECONDS`,
        a playground that draws each frame on demand.
    """
    frame_count = math.prod(len(getattr(control, "values", [0])) for control in controls.values())
    start_time = time.monotonic()
    drawn_count = 0

    def draw_with_timeout(**values: Any) -> Any:
        nonlocal drawn_count
        elapsed = time.monotonic() - start_time
        if (
            elapsed > FIGURE_TIMEOUT_SECONDS / 5
            and elapsed * frame_count > FIGURE_TIMEOUT_SECONDS * drawn_count > 0
        ):
            raise TimeoutError
        drawn_count += 1
        return draw(**values)

    try:
        return create_prerendered_figure(draw_with_timeout, alt=alt, **controls)
    except TimeoutError:
        return widgets.playground(draw, alt=alt, **controls)


def _install_python_lru_cache() -> None:
    """Make `functools.cache` use its pure-Python implementation.

    The C implementation overflows the browser's stack at about 350 nested calls, a fatal error.
    """
    c_module = sys.modules["_functools"]
    sys.modules["_functools"] = None  # type: ignore[assignment]
    python_wrapper = runpy.run_module("functools")["_lru_cache_wrapper"]
    sys.modules["_functools"] = c_module
    functools._lru_cache_wrapper = python_wrapper  # type: ignore[misc]
    sys.setrecursionlimit(2 * sys.getrecursionlimit())  # the wrapper adds a frame per call


def create_message_handler() -> Callable[[str, Emit], str]:
    """Patch the interpreter for the browser, and return the handler that worker.js calls."""
    widgets.figure = create_figure  # type: ignore[assignment]
    _install_python_lru_cache()
    runner = Runner()

    def handle_message(message: str, emit: Emit) -> str:
        job = json.loads(message)
        if "find_dependencies" in job:
            return json.dumps(find_dependencies(**job["find_dependencies"]))
        if "request" in job:
            return runner.handle_widget_request(**job)
        return json.dumps(runner.run_cell(**job, emit=emit))

    return handle_message
