"""Behavior common to all live pages, tested on chapter 3."""

import json
import re

import pytest
from playwright.sync_api import expect

from tests.browser import page_actions

PAGE_URL = "/notebooks/03_recurrence.html"
HTML_INJECTION = "</pre></script><img src=x onerror=alert(1)>"


@pytest.fixture
def context(browser, server):
    with page_actions.open_context(browser, server) as context:
        yield context


@pytest.fixture
def page(context):
    return page_actions.open_page(context, PAGE_URL)


def get_cell(page, index=0):
    return page.locator("div.cell:has(.live-bar button)").nth(index)


def get_editor(page, index=0):
    return get_cell(page, index).locator(".cm-content")


def get_playground(page):
    return page.locator("[data-kind=Playground]")


def get_answer_input(page):
    return page.locator(".dtw-question input[type=text]").first


def test_runtime_is_fetched_on_demand_and_cached(context, server, site):
    def get_fetched_assets():
        return [site / path[1:] for path in server.requests if re.search(r"/live/\w+-", path)]

    server.requests.clear()
    page = page_actions.open_page(context, PAGE_URL)
    assert get_fetched_assets() == []
    page_actions.click_button(get_cell(page), "Run")
    expect(page.locator(".live-status")).to_contain_text("Python")
    expect(get_cell(page)).to_have_attribute("data-state", "done", timeout=page_actions.TIMEOUT_MS)
    page_actions.set_cell_text(get_cell(page), "1")
    assert 10e6 < sum(path.stat().st_size for path in get_fetched_assets()) <= 15e6
    server.requests.clear()
    second_page = page_actions.open_page(context, "/notebooks/01_lockstep.html")
    assert page_actions.run_cell(get_cell(second_page))
    assert [path for path in get_fetched_assets() if path.suffix == ".bin"] == []


def test_edit_affects_later_cells_until_reset(page):
    table_cell = page.locator("div.cell", has_text="def accumulate(x, y)")
    built_text = table_cell.locator(".cell_output").text_content()
    page_actions.set_cell_text(get_cell(page), "import numpy as np\nx, y = [1], [3, 4]")
    assert page_actions.run_cell(table_cell)
    expect(table_cell.locator(".cell_output")).to_have_text("[[2. 5.]]")
    page_actions.click_button(table_cell, "Reset")
    expect(table_cell.locator(".cell_output")).to_have_text(built_text)
    page_actions.click_button(get_cell(page), "Reset")
    expect(get_editor(page)).to_contain_text("import dtwlib")
    page.keyboard.press("ControlOrMeta+z")
    expect(get_editor(page)).to_contain_text("x, y = [1], [3, 4]")


def test_slicing_skips_unused_statements_in_pyodide(page):
    """Pyodide's Python version differs from the one that tests/live runs on."""
    page_actions.set_cell_text(get_cell(page, 0), "k = 1 / 0")
    page_actions.set_cell_text(get_cell(page, 1), "[k for k in range(2)]")
    assert page_actions.run_cell(get_cell(page, 1))
    expect(get_cell(page, 1).locator(".cell_output")).to_have_text("[0, 1]")


def test_input_and_output_are_not_parsed_as_html(page):
    source = f"class A:\n    def _repr_html_(self): return {HTML_INJECTION!r}\ndisplay(A())\n"
    page_actions.set_cell_text(
        get_cell(page), f"{source}print({HTML_INJECTION!r})\nraise ValueError({HTML_INJECTION!r})"
    )
    assert not page_actions.run_cell(get_cell(page))
    expect(get_cell(page).locator(".live-text")).to_contain_text(HTML_INJECTION)
    expect(get_cell(page).locator(".live-error")).to_contain_text(f"ValueError: {HTML_INJECTION}")
    get_playground(page).get_by_role("textbox").first.fill("<img/src=x>")
    expect(get_playground(page).get_by_role("alert")).to_contain_text(
        "<img/src=x>", timeout=page_actions.TIMEOUT_MS
    )
    assert page.locator("img[src=x]").count() == 0
    page.reload()
    expect(get_editor(page)).to_contain_text(HTML_INJECTION)
    assert page.locator("img[src=x]").count() == 0


def test_stop_and_resource_errors_preserve_cell_text(page):
    page_actions.set_cell_text(get_cell(page), "while True:\n    print('again')")
    page.keyboard.press("Shift+Enter")
    expect(get_cell(page)).to_contain_text("The output is cut", timeout=page_actions.TIMEOUT_MS)
    get_answer_input(page).fill("7")  # the main thread is still responsive
    page_actions.click_button(get_cell(page), "Stop")
    expect(get_cell(page)).to_contain_text("Stopped.")
    expect(get_editor(page)).to_contain_text("while True")
    for source, expected_error in [
        ("blocks = []\nwhile True:\n    blocks.append(bytes(10**7))", "MemoryError"),
        ("import numpy as np\nnp.ones((20_000, 20_000))", "Error"),
        ("def f():\n    return f()\nf()", "RecursionError"),
    ]:
        page_actions.set_cell_text(get_cell(page), source)
        assert not page_actions.run_cell(get_cell(page))
        expect(get_cell(page).locator(".live-error")).to_contain_text(expected_error)
    page_actions.set_cell_text(get_cell(page), "len(bytes(10**8))")
    assert page_actions.run_cell(get_cell(page))
    expect(get_cell(page).locator(".cell_output")).to_have_text("100000000")


def test_storage_syncs_between_tabs_and_survives_reload(context, page):
    second_tab = page_actions.open_page(context, PAGE_URL)
    page_actions.set_cell_text(get_cell(page, 0), "first = 1")
    page_actions.set_cell_text(get_cell(second_tab, 1), "second = 2")
    expect(get_editor(second_tab, 0)).to_have_text("first = 1")
    get_editor(second_tab, 0).press("End")
    second_tab.keyboard.type("0")
    get_answer_input(page).fill("7")
    get_answer_input(page).press("Enter")
    get_playground(second_tab).get_by_role("textbox").first.fill("1 2 3")
    expected_caption = page_actions.wait_for_caption(get_playground(second_tab))
    second_tab.close()
    page.reload()
    expect(get_editor(page, 0)).to_have_text("first = 10")
    expect(get_editor(page, 1)).to_have_text("second = 2")
    expect(get_answer_input(page)).to_have_value("7")
    expect(page.locator(".dtw-verdict").first).not_to_be_empty()
    expect(get_playground(page).get_by_role("textbox").first).to_have_value("1 2 3")
    page.get_by_role("button", name="Redraw with my entries").click()
    assert page_actions.wait_for_caption(get_playground(page)) == expected_caption


def test_edits_are_reattached_after_rebuild(page, site):
    for index in range(3):
        page_actions.set_cell_text(get_cell(page, index), f"edited = {index}")
    built_text = page.locator("#live-cells").text_content()
    manifest = json.loads(built_text)
    moved, changed, removed = manifest["cells"][:3]
    moved["position_key"] = "A new section/code-1"
    changed["key"] = "new text"
    removed |= {"key": "another cell", "position_key": "Another section/code-1"}
    html = (site / PAGE_URL[1:]).read_text("utf-8").replace(built_text, json.dumps(manifest))
    page.route(f"**{PAGE_URL}", lambda route: route.fulfill(body=html, content_type="text/html"))
    for _ in range(2):
        page.reload()
        expect(get_editor(page, 0)).to_have_text("edited = 0")
        expect(get_editor(page, 1)).to_have_text("edited = 1")
        expect(page.locator(".live-stray pre")).to_have_text("edited = 2")


def test_released_edit_is_reattached_by_stored_place(page):
    """The item is in the format that browsers hold, under a key that no cell has any more."""
    name = "dtw:/_static/live/:notebooks/03_recurrence:cell:000000000000-1"
    item = json.dumps({"text": "stored = 1", "place": "The recurrence/code-1"})
    page.evaluate("item => localStorage.setItem(...item)", [name, item])
    for _ in range(2):
        page.reload()
        expect(get_editor(page)).to_have_text("stored = 1")
        expect(page.locator(".live-stray")).to_have_count(0)


def test_storage_failure_shows_warning(page):
    page.evaluate("() => { Storage.prototype.setItem = () => { throw new Error('Full') } }")
    get_answer_input(page).fill("7")
    expect(page.locator(".live-warning")).to_contain_text("Copy your work")


def test_runtime_download_failure_is_reported_and_retried(context, page):
    context.route("**/*-numpy.bin", lambda route: route.fulfill(status=404), times=1)
    assert not page_actions.run_cell(get_cell(page))
    expect(get_cell(page).locator(".live-error")).to_contain_text("could not be loaded")
    assert page_actions.run_cell(get_cell(page))


def test_file_url_shows_serve_hint_and_quiz_works(browser, site):
    with browser.new_page() as page:
        page.goto((site / PAGE_URL[1:]).as_uri())
        expect(get_playground(page).locator(".dtw-note")).to_contain_text("make read")
        expect(get_playground(page).locator(".dtw-panel > svg").first).to_be_visible()
        expect(page.get_by_role("button", name="Run", exact=True)).to_have_count(0)
        get_answer_input(page).fill("-987")
        get_answer_input(page).press("Enter")
        expect(page.locator(".dtw-verdict").first).not_to_be_empty()
