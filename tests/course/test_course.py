"""End-to-end tests of the assignments, from release to grades.csv."""

import asyncio
import json
import re
import shutil
import subprocess
import sys

import nbformat
import pytest
from nbformat.v4 import new_code_cell
from nbgrader.utils import compute_checksum
from toy import SANDBOXED, needs_grader, read_feedback, read_gradebook, run_grader, write_file

from course import __main__, assignments
from course.assignments import ROOT, SOURCE_DIRECTORY, load_assignments, release_assignments
from course.lab import Contents
from course.settings import Limits
from course.submissions import BLANK_NOTE

ASSIGNMENTS = load_assignments()


def run_cli(*arguments):
    command_line = [sys.executable, "-m", "course", *arguments]
    return subprocess.run(command_line, cwd=ROOT, capture_output=True, text=True, check=True).stdout


def get_secret_lines(assignment):
    """Return the long lines that occur only in solutions or hidden checks."""
    source = "\n".join(cell.source for cell in assignment.source.cells)
    region = re.compile(r"### BEGIN.*?### END", re.S)
    lines = {line.strip() for block in region.findall(source) for line in block.splitlines()}
    return {line for line in lines if len(line) > 25 and line not in region.sub("", source)}


@needs_grader
def test_cli_releases_and_grades_all_assignments(tmp_path):
    submissions, output_directory = tmp_path / "handed in", tmp_path / "the grades"
    run_cli("assignments", "--out", submissions / "untouched")
    shutil.copytree(SOURCE_DIRECTORY, submissions / "model")
    options = [] if SANDBOXED else ["--no-sandbox"]
    stdout = run_cli("grade", "--submissions", submissions, "--out", output_directory, *options)
    assert "[12/12]" in stdout
    rows = read_gradebook(output_directory)
    for name, assignment in ASSIGNMENTS.items():
        assert rows["model", name]["score"] == rows["model", name]["max_score"] == "20"
        assert rows["untouched", name]["score"] == "0"
        assert rows["model", name]["needs_a_look"] == ""
        assert rows["untouched", name]["needs_a_look"] == BLANK_NOTE
        released = nbformat.read(submissions / "untouched" / name / f"{name}.ipynb", 4)
        released = "\n".join(cell.source for cell in released.cells)
        (written,) = filter(assignments.is_written_answer, assignment.source.cells)
        assert [line for line in get_secret_lines(assignment) if line in released] == []
        assert written.source[:40] not in released
        assert not re.search("matplotlib|numba|from course", released)
        assert read_feedback(output_directory, "model", name).count("<img") == 1
        for student in ("model", "untouched"):
            page = read_feedback(output_directory, student, name)
            assert "hidden_checks" not in page
            assert not re.search(r"""(src|href)=["']?http|<script""", page)


@needs_grader
@pytest.mark.parametrize(
    "scratch",
    [
        "import io, sys\nsys.stdout = io.StringIO()\nsys.stdout = sys.__stdout__\n"
        "matches = True\nprint = 'x'\nexpect = round = float = gestures = None",
        "%matplotlib inline\n%time 1\nimport matplotlib.pyplot as plt\nplt.plot([1, 2]);",
    ],
)
def test_grade_ignores_names_from_scratch_cell(input_directory, output_directory, scratch):
    notebook = nbformat.read(SOURCE_DIRECTORY / "a1_recurrence" / "a1_recurrence.ipynb", 4)
    notebook.cells.insert(2, new_code_cell(scratch))
    write_file(input_directory / "ann" / "a1.ipynb", notebook)
    assert run_grader(input_directory, output_directory)["ann", "a1_recurrence"]["score"] == "20"
    assert read_feedback(output_directory, "ann", "a1_recurrence").count("<img") == 1 + (
        "plt" in scratch
    )


@pytest.mark.parametrize("name", ASSIGNMENTS)
def test_release_checksums_match_unmodified_cells(name):
    for cell in nbformat.reads(nbformat.writes(ASSIGNMENTS[name].released), 4).cells:
        assert compute_checksum(cell) == cell.metadata.nbgrader.checksum


@pytest.mark.parametrize("name", ASSIGNMENTS)
def test_assignment_quotes_configured_cell_limits(name):
    limits = Limits()
    expected = f"{limits.cell_seconds:g} seconds or at {limits.memory_mb / 1000:g} GB of memory"
    assert expected in ASSIGNMENTS[name].released.cells[-1].source


def test_expect_shows_hint_before_traceback():
    namespace = {}
    exec(ASSIGNMENTS["a1_recurrence"].released.cells[1].source, namespace)
    exec("matches = build_error = convert_argument = True\ndef mine(x): return x[9]", namespace)
    namespace["expect"](sum, [1, 2]).gives(3, "")
    with pytest.raises(AssertionError) as exception_info:
        namespace["expect"](namespace["mine"], [1, 2]).gives(3, "Mind the end.")
    traceback = "\n".join(exception_info.value._render_traceback_())
    assert re.search(r"Hint: Mind the end.*Traceback.*in mine.*IndexError", traceback, re.S)
    assert "in gives" not in traceback


def test_contents_manager_hides_solutions_directory():
    def list_directory(root, path):
        model = asyncio.run(Contents(root_dir=str(root)).get(path))
        return {entry["name"] for entry in model["content"]}

    assert "01_lockstep.ipynb" in list_directory(ROOT, "notebooks")
    assert "assignments" not in list_directory(ROOT, "notebooks") | list_directory(
        ROOT / "notebooks", ""
    )


def test_release_updates_only_unmodified_files(toy, output_directory):
    source, copy = (
        assignments.SOURCE_DIRECTORY / "toy" / "toy.ipynb",
        output_directory / "toy" / "toy.ipynb",
    )
    release_assignments(output_directory)
    source.write_text(source.read_text().replace("Double", "Twice"))
    release_assignments(output_directory)
    assert "Twice" in copy.read_text()
    for content in (copy.read_text().replace("YOUR ANSWER", "My answer"), "{half", json.dumps([])):
        copy.write_text(content)
        release_assignments(output_directory)
        assert copy.read_text() == content


def test_cli_requires_wsl_on_windows(monkeypatch, output_directory):
    monkeypatch.setattr(
        sys, "argv", ["course", "grade", "--submissions=in", f"--out={output_directory}"]
    )
    monkeypatch.setattr(sys, "platform", "win32")
    with pytest.raises(SystemExit, match="needs WSL"):
        __main__.main()
