"""Stored work survives the book's renames, Reset, and a move to another browser."""

import json
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.browser.page_actions import (
    click_button,
    expand_details,
    get_manifest_cell,
    open_context,
    open_page,
    run_cell,
    set_cell_text,
)

# Items as commit 8e84d16 stored them: that commit's cells, each with a comment added.
RELEASED_EDITS = json.loads(Path(__file__).with_name("released_edits.json").read_bytes())
CHAPTER_URL = "/notebooks/03_recurrence.html"
TABLE = "The table/code-1"


@pytest.fixture
def context(browser, server):
    with open_context(browser, server) as context:
        yield context


def open_with_items(context, page_name, items):
    page = open_page(context, f"/{page_name}.html")
    for name, item in items.items():
        key = f"dtw:/_static/live/:{page_name}:{name}"
        page.evaluate("item => localStorage.setItem(...item)", [key, json.dumps(item)])
    page.reload()
    expand_details(page)
    return page


def get_text(page, position_key):
    return page.evaluate("key => dtwLive.cells.find(c => c.positionKey === key).text", position_key)


@pytest.mark.parametrize("page_name", RELEASED_EDITS)
def test_released_edits_run_among_current_cells(context, page_name):
    """The first edit defines renamed names, and the second reads them."""
    page = open_with_items(context, page_name, RELEASED_EDITS[page_name])
    definer, reader = RELEASED_EDITS[page_name].values()
    for item in reader, definer:
        cell = get_manifest_cell(page, item["place"])
        assert cell.locator(".live-backup pre").text_content() == item["text"]
        assert get_text(page, item["place"]).endswith("# mine: peak")
    click_button(get_manifest_cell(page, definer["place"]), "Reset")
    assert run_cell(get_manifest_cell(page, reader["place"]))
    click_button(get_manifest_cell(page, definer["place"]), "Undo reset")
    click_button(get_manifest_cell(page, reader["place"]), "Reset")
    assert run_cell(get_manifest_cell(page, reader["place"]))


def test_migration_renames_only_variables_and_runs_once(context):
    template = """make_peak{} = 1  # peak
def scale(peak, size={name}): return peak * size
print(f"{{{name}(3)[0]}} peak", dict(peak={name}), x.peak, lambda peak: peak)"""
    position_key = "Playground/playground-1"
    item = {"text": template.format("", name="peak"), "place": position_key}
    page = open_with_items(context, "notebooks/01_lockstep", {"cell:000000000000-1": item})
    assert get_text(page, position_key) == template.format("_", name="make_peak")
    set_cell_text(get_manifest_cell(page, position_key), "peak = 1")
    page.reload()
    assert get_text(page, position_key) == "peak = 1"


def test_released_playground_choice_is_restored_under_new_name(context):
    items = {"entry:Playground/playground-1:metric": "squared gap"}
    page = open_with_items(context, "notebooks/02_alignments", items)
    selected = page.locator("[data-kind=Playground] option:checked")
    expect(selected).to_have_text("squared difference")


def test_reset_can_be_undone_after_reload(context):
    page = open_page(context, CHAPTER_URL)
    cell = get_manifest_cell(page, TABLE)
    set_cell_text(cell, "answer = 1")
    cell.get_by_role("button", name="Reset", exact=True).dblclick()
    page.reload()
    assert get_text(page, TABLE).startswith("def accumulate")
    set_cell_text(cell, "answer = 2")
    for expected in "answer = 1", "answer = 2":
        click_button(cell, "Undo reset")
        assert get_text(page, TABLE) == expected


def import_work(page, path):
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name="Import work").click()
    chooser.value.set_files(path)


def test_export_moves_every_page_to_another_browser(browser, server, context, tmp_path):
    context.add_init_script(
        "if (navigator.storage) navigator.storage.persist = async () => (window.asked = true)"
    )
    chapter = open_page(context, CHAPTER_URL)
    set_cell_text(get_manifest_cell(chapter, TABLE), "answer = '王'")
    assert chapter.evaluate("window.asked")
    assignment_url = "/book/assignments/a1_recurrence/a1_recurrence.html"
    open_page(context, assignment_url).get_by_label("Your written answer").fill("Because.")
    bar = chapter.locator(".live-backup-bar")
    expect(bar).to_contain_text("2 pages has not been downloaded")
    with chapter.expect_download() as download:
        bar.get_by_role("button", name="Export all work").click()
    download.value.save_as(path := tmp_path / "work.json")
    expect(bar).to_contain_text("All your work has been downloaded")

    with open_context(browser, server) as second_context:  # dismisses every dialog
        page = open_page(second_context, CHAPTER_URL)
        with page.expect_event("load"):
            import_work(page, path)
        assert get_text(page, TABLE) == "answer = '王'"
        written = open_page(second_context, assignment_url).get_by_label("Your written answer")
        expect(written).to_have_value("Because.")

        set_cell_text(get_manifest_cell(page, TABLE), "newer = 1")
        expect(page.locator(".live-backup-bar")).to_contain_text("1 page has not been downloaded")
        (invalid_path := tmp_path / "invalid.json").write_text('{"items": [null]}')
        for file, message in (path, "you kept the work"), (invalid_path, "it is not a file from"):
            import_work(page, file)
            expect(page.locator(".live-backup-bar")).to_contain_text(message)
        page.reload()
        assert get_text(page, TABLE) == "newer = 1"
