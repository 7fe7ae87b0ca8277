"""Program slicing, the cell runner and the cell manifest."""

import json

import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from live import cell_manifest, runner
from live.runner import Runner

MUST_NOT_RUN = "1 / 0"


def run_cells(*sources, original_sources=None, edited_cells=(), shared_runner=None):
    outputs = []
    sources = list(sources)
    (shared_runner or Runner()).run_cell(
        sources, original_sources or sources, edited_cells, lambda *output: outputs.append(output)
    )
    return "".join(text for _, text in outputs).strip()


@pytest.mark.parametrize(
    "preceding_source",
    [
        f"a = 1\nb = {MUST_NOT_RUN}\n{MUST_NOT_RUN}",
        f"a = {MUST_NOT_RUN}\na = 1",
        "a = 0\na += 1",
        "a = 1\nif False:\n    a = 2",
        "a = 1\nfor a in []:\n    pass",
        f"a = 1\nb = [{MUST_NOT_RUN} for a in range(3)]",
        f"b = c = {MUST_NOT_RUN}\na = 0\nfor b in [1]:\n    c = b\n    a += c",
        "b = 1\nfor k in [0]:\n    a = b\n    b = 2",
        f"k = {MUST_NOT_RUN}\na = [k for k in [1]][0] * {{k: k for k in [1]}}[1]",
        "b = {0: []}\nfor c in b.values():\n    c.append(0)\na = len(b[0])",
        "b = [0]\nb[0] = 1\na = b[0]",
        "b = []\nfor k in range(1):\n    b.append(k)\na = len(b)",
        "def f():\n    return g()\ndef g():\n    return b\nb = 0\nb = 1\na = f()",
        "fs = {'f': lambda: b}\nb = 1\na = fs['f']()",
        "def f():\n    return b\nfs = [f]\nb = 1\na = fs[0]()",
        "def f():\n    global a\n    a = 1\na = 0\nf()",
        "b = []\ndef f():\n    b.append(0)\nf()\na = len(b)",
        "def f(c):\n    c[0] = 1\nb = [0]\nf(b)\na = b[0]",
        "class C:\n    def f(self):\n        return b\nc = C()\nb = 1\na = c.f()",
        "from math import comb, no_such_name\na = comb(1, 1)",
        "import xml.dom\nimport xml.sax\na = xml.dom.Node.ELEMENT_NODE",
        "from math import *\na = comb(1, 1)",
        "import numpy as np\nb = np.zeros((1, 1), int)\nnp.fill_diagonal(b, 1)\na = b.item()",
        f"import numpy as np\nb = np.sort({MUST_NOT_RUN})\na = np.size([0])",
    ],
)
def test_slice_includes_only_required_statements(preceding_source):
    assert run_cells(preceding_source, "a") == "1"


@pytest.mark.parametrize(
    ("source", "verdict_count"),
    [("check(1)", 1), ("check(1)\nprint(2)", 1), ("result = check(1)\nassert result", 0)],
)
def test_check_shows_verdict_when_code_follows_it(source, verdict_count):
    setup = "from dtwlib import widgets\ncheck = widgets.check(lambda answer: None)"
    assert run_cells(setup, source).count('data-kind="CheckResult"') == verdict_count


def test_runner_starts_with_fresh_namespace():
    shared_runner = Runner()
    assert run_cells("a = 1", "a", shared_runner=shared_runner) == "1"
    assert (
        run_cells("", "a", shared_runner=shared_runner)
        == "Line 1: a\nNameError: name 'a' is not defined"
    )


@pytest.mark.parametrize(
    ("sources", "expected"),
    [
        (["def f():\n    return [][0]", "\nf()"], "Line 2: f()\nLine 2 of an earlier cell: return"),
        (["print(1)\nif True"], "Line 2: if True\nSyntaxError: expected ':'"),
        (["import no_such_package"], "no_such_package is not available in the page"),
        (["input()"], "does not work in the page"),
        (["raise SystemExit"], "Line 1: raise SystemExit\nSystemExit"),
        ([f"a = {MUST_NOT_RUN}", "a"], json.dumps([0, "stopped with ZeroDivisionError"])),
    ],
)
def test_error_output_shows_cell_lines(sources, expected):
    assert expected in run_cells(*sources)


def test_syntax_error_is_reported_only_for_dependencies():
    assert "syntax error" in run_cells("a = (", "a", original_sources=["a = 1", "a"])
    assert run_cells("a = (", "2", original_sources=["a = 1", "2"]) == "2"


def test_output_is_truncated_at_limit():
    assert (
        len(run_cells("for k in range(10**5):\n    print(k)")) < runner.MAX_OUTPUT_CHARACTERS + 100
    )


def test_create_figure_returns_playground_on_timeout(monkeypatch):
    widgets = runner.widgets
    draw, slider = lambda k: widgets.links([k], [k]), widgets.slider(range(9))
    monkeypatch.setattr(runner, "FIGURE_TIMEOUT_SECONDS", 1e6)
    assert repr(runner.create_figure(draw, alt="A", k=slider)) == "<Figure: A>"
    monkeypatch.setattr(runner, "FIGURE_TIMEOUT_SECONDS", 1e-9)
    assert repr(runner.create_figure(draw, alt="A", k=slider)) == "<Playground: A>"


def build_entries(*notebook_cells):
    return list(cell_manifest.build_manifest(new_notebook(cells=list(notebook_cells))).values())


def test_manifest_marks_only_cells_needing_missing_package():
    sources = [
        "from dtwlib import tables, widgets",
        "a = tables.read('')",
        "b = a.series",
        "b",
        "a",
    ]
    reasons = [cell["unsupported_reason"] for cell in build_entries(*map(new_code_cell, sources))]
    assert ["pandas" in reason for reason in reasons] == [False, False, True, True, False]


def test_manifest_key_survives_move_and_position_key_survives_edit():
    heading = new_markdown_cell("### Exercise 1.1: a title")
    (before,) = build_entries(heading, new_code_cell("a"))
    *_, moved = build_entries(heading, new_code_cell("b"), new_code_cell("a"))
    *_, changed = build_entries(new_code_cell("b"), heading, new_code_cell("a + 1"))
    assert (moved["key"], changed["position_key"]) == (before["key"], before["position_key"])


def test_manifest_keys_match_released_format():
    heading = new_markdown_cell("### Exercise 1.1: a title")
    entries = build_entries(heading, new_code_cell("abc"), new_code_cell("abc"))
    assert [(entry["key"], entry["position_key"]) for entry in entries] == [
        ("ba7816bf8f01-1", "Exercise 1.1/code-1"),  # the SHA-256 test vector for "abc"
        ("ba7816bf8f01-2", "Exercise 1.1/code-2"),
    ]
