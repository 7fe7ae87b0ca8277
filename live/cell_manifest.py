"""The cell manifest: each code cell's storage keys, and whether it can run in the browser."""

import hashlib
import json
import re
from collections import Counter
from pathlib import Path
from typing import Any

from nbformat import NotebookNode

from live.dependencies import find_dependencies
from live.slicing import Statement, compute_slice, is_valid_syntax, parse_statements


def build_manifest(notebook: NotebookNode) -> dict[int, dict[str, Any]]:
    """Build the manifest entries of a notebook's code cells.

    An edit is stored under the cell's `key`: its `grade_id`, or else a hash of its source. If a
    later build changes that key, the edit is matched by `position_key`: the cell's section, kind
    and ordinal. Browsers have stored both values, so their formats must not change.

    Returns
    -------
    dict of int to dict
        The entries, by index in `notebook.cells`.
    """
    manifest = {}
    section = ""
    occurrences: Counter[str] = Counter()
    for index, cell in enumerate(notebook.cells):
        if cell.cell_type == "markdown":
            section = [section, *re.findall(r"^#+ ([^:\n]+)", cell.source, re.MULTILINE)][-1]
        if cell.cell_type != "code":
            continue
        kind = _classify_cell(cell)
        digest = hashlib.sha256(cell.source.encode()).hexdigest()[:12]
        position_prefix = f"{section}/{kind}"
        occurrences.update([digest, position_prefix])
        source_key = f"{digest}-{occurrences[digest]}"
        manifest[index] = {
            "id": f"cell-{index}",
            "key": cell.metadata.get("nbgrader", {}).get("grade_id", source_key),
            "position_key": f"{position_prefix}-{occurrences[position_prefix]}",
            "kind": kind,
            "source": cell.source,
            "editable": cell.metadata.get("editable", True),
        }
    entries = list(manifest.values())
    sources = [entry["source"] for entry in entries]
    for entry, indices in zip(entries, find_dependencies(sources, []), strict=True):
        entry["dependencies"] = [entries[index]["key"] for index in indices]
    statements = parse_statements(sources)
    for cell_index, (index, cell) in enumerate(manifest.items()):
        cell["unsupported_reason"] = _get_unsupported_reason(
            notebook.cells[index], cell_index, statements
        )
    return manifest


def add_renames(entries: list[dict[str, Any]], page: str) -> list[dict[str, Any]]:
    """Return `entries`, each with the `renames` that page/migration.js applies to stored edits."""
    renames = json.loads(Path(__file__).with_name("renames.json").read_bytes()).get(page, {})
    return [
        entry | {"renames": renames.get(entry["key"]) or renames.get(entry["position_key"], {})}
        for entry in entries
    ]


def _classify_cell(cell: NotebookNode) -> str:
    if cell.metadata.get("nbgrader", {}).get("solution"):
        return "answer"
    for tag in ("quiz", "check", "starter", "solution"):
        if tag in cell.metadata.get("tags", []):
            return tag
    return "playground" if "playground(" in cell.source else "code"


def _get_unsupported_reason(
    cell: NotebookNode, cell_index: int, statements: list[Statement]
) -> str:
    """Return why `cell` cannot run in the browser, or "" if it can."""
    targets = [statement for statement in statements if statement.cell_index == cell_index]
    preceding = [statement for statement in statements if statement.cell_index < cell_index]
    packages: set[str] = set()
    for statement in compute_slice(targets, preceding, set()) + targets:
        packages |= statement.missing_packages
    if not is_valid_syntax(cell.source):
        packages.add("IPython")
    return format_missing_packages(sorted(packages)) if packages else ""


def format_missing_packages(names: list[str]) -> str:
    """Return the `unsupported_reason` of a cell that imports the unavailable packages `names`."""
    package_list = " and ".join(dict.fromkeys(n.replace("sklearn", "scikit-learn") for n in names))
    return f"it needs {package_list}, which the page's Python does not have"
