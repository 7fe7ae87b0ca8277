"""Install the environment, build the book and serve it: `python -m scripts.book read`.

This runs before anything is installed, so it imports only the standard library.
"""

import argparse
import contextlib
import functools
import hashlib
import os
import shutil
import subprocess
import sys
import venv
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
DEFAULT_PORT = 8642  # localStorage is keyed by origin, so the port must be the same on every run
ENVIRONMENT_SOURCES = "requirements.txt", "pyproject.toml"
BOOK_SOURCES = [
    *ENVIRONMENT_SOURCES,
    *("_config.yml", "_toc.yml", "package-lock.json", "benchmarks/*"),
    *("book/**/*", "course/**/*", "dtwlib/**/*", "live/**/*", "notebooks/**/*"),
]


class RequestHandler(SimpleHTTPRequestHandler):
    """Serves files with explicit MIME types, since the Windows registry can hold wrong ones."""

    extensions_map = {
        ".css": "text/css",
        ".html": "text/html",
        ".js": "text/javascript",
        ".json": "application/json",
        ".mjs": "text/javascript",
        ".png": "image/png",
        ".svg": "image/svg+xml",
        ".wasm": "application/wasm",
    }


def run_in_environment(root: Path, program: str, *arguments: str) -> None:
    """Run the executable `program` of the virtual environment in `root`."""
    executable = f"Scripts/{program}.exe" if sys.platform == "win32" else f"bin/{program}"
    subprocess.run([root / ".venv" / executable, *arguments], cwd=root, check=True)


def install_environment(root: Path) -> None:
    """Install the requirements into `root`/.venv, unless it is newer than they are."""
    stamp = root / ".venv/installed"
    modified_time = max((root / name).stat().st_mtime for name in ENVIRONMENT_SOURCES)
    if stamp.exists() and stamp.stat().st_mtime >= modified_time:
        return
    if sys.version_info < (3, 15):
        sys.exit(
            f"Python 3.15 or later is needed, but {sys.executable} is {sys.version.split()[0]}. "
            "With make, add PYTHON=python3.15 to the command."
        )
    if Path(sys.prefix).resolve() != stamp.parent.resolve():  # Windows locks a running executable
        venv.create(stamp.parent, symlinks=os.name != "nt", with_pip=True)
    run_in_environment(root, "python", "-m", "pip", "install", "-r", "requirements.txt", "-e", ".")
    # Matplotlib lists the fonts on first use, and its notice on stderr would fail a chapter.
    run_in_environment(root, "python", "-c", "import matplotlib.pyplot")
    # Otherwise the project's "type": "module" applies to JupyterLab's yarn.js, which then crashes.
    stamp.with_name("package.json").write_text('{"type": "commonjs"}\n')
    stamp.touch()


def has_model_solutions(root: Path) -> bool:
    """Return False in the site's source download, which has only the students' assignments."""
    return (root / "notebooks/assignments").is_dir()


def compute_source_digest(root: Path) -> str:
    """Hash the book's source files, and whether npm is available to build the page's Python."""
    digest = hashlib.sha256(b"npm" if shutil.which("npm") else b"")
    for path in sorted(path for pattern in BOOK_SOURCES for path in root.glob(pattern)):
        name = path.relative_to(root).as_posix()
        is_generated = name.startswith("book/assignments/") and has_model_solutions(root)
        # A name with a space, such as a reader's "Copy of" a chapter, is no part of the book.
        is_ignored = any(part in name for part in ("/.", "__pycache__", " "))
        if path.is_file() and not is_generated and not is_ignored:
            digest.update(os.fsencode(name) + hashlib.sha256(path.read_bytes()).digest())
    return digest.hexdigest()


def build_book(root: Path, force: bool = False) -> None:
    """Build `root`/_build/html from scratch, if a source has changed or `force` is true.

    The site includes the PDF if Chromium is installed.
    """
    stamp, digest = root / "_build/built", compute_source_digest(root)
    if not force and stamp.exists() and stamp.read_text() == digest:
        return
    stamp.unlink(missing_ok=True)
    remove_directory(root / "_build")
    if has_model_solutions(root):
        remove_directory(root / "book/assignments")
        run_in_environment(root, "python", "-m", "course", "assignments", "--out=book/assignments")
    run_in_environment(root, "jupyter-book", "build", ".", "--warningiserror", "--keep-going")
    stamp.write_text(digest)
    run_in_environment(root, "python", "-m", "scripts.make_pdf", "--optional")


def remove_directory(directory: Path) -> None:
    if directory.exists():
        shutil.rmtree(directory)


def create_server(site_directory: Path, port: int) -> ThreadingHTTPServer:
    """Return a server for `site_directory`, bound to `port` on the loopback interface."""
    handler = functools.partial(RequestHandler, directory=site_directory)
    try:
        return ThreadingHTTPServer(("127.0.0.1", port), handler)
    except (OSError, OverflowError) as error:
        sys.exit(f"Cannot listen on port {port}: {error}")


def main() -> None:
    parser = argparse.ArgumentParser(
        "python -m scripts.book", description="Each command first runs those listed before it."
    )
    parser.add_argument("command", choices=["install", "build", "read"])
    parser.add_argument("--force", action="store_true", help="build even if no source has changed")
    parser.add_argument("--port", type=int, default=DEFAULT_PORT, help="default: %(default)s")
    arguments = parser.parse_args()
    try:
        install_environment(ROOT)
        if arguments.command != "install":
            build_book(ROOT, arguments.force)
    except (subprocess.CalledProcessError, OSError) as error:
        sys.exit(f"Error: {error}")
    if arguments.command == "read":
        with create_server(ROOT / "_build/html", arguments.port) as server:
            url = f"http://localhost:{server.server_port}/"
            print(f"The book is at {url} until you press Ctrl+C.", flush=True)
            with contextlib.suppress(KeyboardInterrupt):
                server.serve_forever()


if __name__ == "__main__":
    main()
