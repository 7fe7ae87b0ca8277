"""The entry point that installs, builds and serves the book."""

import http.client
import json
import mimetypes
import os
import subprocess
import threading

import pytest

from scripts import book


def write_file(path, text=""):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


@pytest.fixture
def root(tmp_path):
    for name in (*book.ENVIRONMENT_SOURCES, "notebooks/01.ipynb", "book/assignments/a1/a1.ipynb"):
        write_file(tmp_path / name)
    return tmp_path


@pytest.fixture
def commands(monkeypatch):
    """Record the commands instead of running them."""
    recorded = []

    def record_command(root, *command):
        recorded.append(" ".join(command))
        (root / "_build").mkdir(exist_ok=True)

    monkeypatch.setattr(book, "run_in_environment", record_command)
    monkeypatch.setattr(book.venv, "create", lambda path, **_: path.mkdir(exist_ok=True))
    return recorded


def get_steps(commands):
    return [
        command.removeprefix("python -m ").removeprefix("scripts.").split()[0]
        for command in commands
    ]


def test_install_keeps_environment_scripts_commonjs(root, commands):
    book.install_environment(root)
    assert json.loads((root / ".venv/package.json").read_text()) == {"type": "commonjs"}


def test_install_warms_font_cache_and_repeats_only_for_newer_requirements(root, commands):
    book.install_environment(root)
    book.install_environment(root)
    assert len(commands) == 2 and "matplotlib.pyplot" in commands[1]
    os.utime(root / ".venv/installed", (0, 0))
    book.install_environment(root)
    assert len(commands) == 4


@pytest.mark.parametrize(
    ("name", "expected_build_count"),
    [
        ("notebooks/01.ipynb", 2),
        ("dtwlib/new.py", 2),
        ("benchmarks/results.json", 2),
        ("notebooks/Copy of 01.ipynb", 1),
        ("notebooks/.ipynb_checkpoints/01.ipynb", 1),
        ("dtwlib/__pycache__/new.pyc", 1),
    ],
)
def test_build_repeats_only_for_changed_source(root, commands, name, expected_build_count):
    book.build_book(root)
    write_file(root / name, "changed")
    book.build_book(root)
    assert get_steps(commands) == ["jupyter-book", "make_pdf"] * expected_build_count


def test_failed_build_is_repeated(root, commands, monkeypatch):
    def fail_command(root, *command):
        raise subprocess.CalledProcessError(1, command)

    book.build_book(root)
    with monkeypatch.context() as patch, pytest.raises(subprocess.CalledProcessError):
        patch.setattr(book, "run_in_environment", fail_command)
        book.build_book(root, force=True)
    book.build_book(root)
    assert get_steps(commands).count("jupyter-book") == 2


def test_assignments_are_regenerated_only_from_model_solutions(root, commands):
    book.build_book(root)
    assert (root / "book/assignments/a1/a1.ipynb").exists()
    write_file(root / "notebooks/assignments/a2/a2.ipynb")
    book.build_book(root)
    assert not (root / "book/assignments/a1").exists()
    assert get_steps(commands) == ["jupyter-book", "make_pdf", "course", "jupyter-book", "make_pdf"]


def test_server_ignores_system_mime_types_and_reports_busy_port(tmp_path, monkeypatch):
    mimetypes.init()
    monkeypatch.setitem(mimetypes.types_map, ".js", "text/plain")
    write_file(tmp_path / "live.js")
    with book.create_server(tmp_path, 0) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        connection = http.client.HTTPConnection(*server.server_address)
        connection.request("GET", "/live.js?v=1")
        assert connection.getresponse().getheader("Content-Type") == "text/javascript"
        with pytest.raises(SystemExit, match=f"port {server.server_port}"):
            book.create_server(tmp_path, server.server_port)
