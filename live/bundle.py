"""Build the browser runtime (Pyodide, NumPy, dtwlib and the page scripts) into the site.

npm verifies Pyodide and the editor against the hashes in package-lock.json, and pip verifies NumPy
against the hash in live/requirements.txt.
"""

import contextlib
import gzip
import hashlib
import importlib.metadata
import io
import json
import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

PACKAGE_DIRECTORY = Path(__file__).parent
ROOT = PACKAGE_DIRECTORY.parent
NODE_MODULES = ROOT / "node_modules"
PYODIDE = NODE_MODULES / "pyodide"
BROWSER_MODULES = "__init__", "dependencies", "effects", "slicing", "runner", "wasm_kernels"


def can_build() -> bool:
    """Return whether npm, which the bundle requires, is on PATH."""
    return shutil.which("npm") is not None


def build_bundle(output_directory: Path) -> None:
    """Replace the contents of `output_directory` with the runtime's assets."""
    _install_node_packages()
    shutil.rmtree(output_directory, ignore_errors=True)
    output_directory.mkdir(parents=True)

    def write_asset(name: str, content: bytes) -> dict[str, str | int]:
        """Write `content` under a content-hashed name, so browsers can cache it indefinitely."""
        file = f"{hashlib.sha256(content).hexdigest()[:12]}-{name}"
        (output_directory / file).write_bytes(content)
        return {"file": file, "size": len(content)}

    lock = json.loads((PYODIDE / "pyodide-lock.json").read_bytes())
    wasm, glue = (
        _compress_asset((PYODIDE / f"pyodide.asm.{suffix}").read_bytes())
        for suffix in ("wasm", "mjs")
    )
    stdlib, numpy, book = _create_python_archives(lock["info"])
    assets = {
        "wasm": write_asset("pyodide.bin", wasm),
        "glue": write_asset("glue.bin", glue),
        "stdlib": write_asset("stdlib.bin", stdlib),
        "numpy": write_asset("numpy.bin", numpy),
        "book": write_asset("dtwlib.bin", book),
    }
    loader = write_asset("pyodide.js", (PYODIDE / "pyodide.mjs").read_bytes())["file"]
    worker = _run_esbuild("worker.js", ASSETS=assets, LOADER=loader, PYTHON_INFO=lock["info"])
    scripts = {
        "WORKER_FILE": write_asset("worker.js", worker)["file"],
        "EDITOR_FILE": write_asset("editor.js", _run_esbuild("editor.js"))["file"],
    }
    (output_directory / "live.js").write_bytes(_run_esbuild("main.js", **scripts))
    shutil.copy(PACKAGE_DIRECTORY / "page" / "live.css", output_directory)
    (output_directory / "licenses.txt").write_text(_collect_licenses(), encoding="utf-8")


def _install_node_packages() -> None:
    installed_lock = NODE_MODULES / ".package-lock.json"
    project_lock = ROOT / "package-lock.json"
    if not installed_lock.exists() or installed_lock.stat().st_mtime < project_lock.stat().st_mtime:
        # On Windows npm is npm.cmd, which subprocess does not find by its bare name.
        subprocess.run([shutil.which("npm") or "npm", "ci"], cwd=ROOT, check=True)


def _run_esbuild(entry: str, **constants: object) -> bytes:
    # The native executable: on Windows, .bin has a batch file, whose shell would reparse the JSON.
    executable = next(NODE_MODULES.glob("@esbuild/*/**/esbuild*"))
    command = [str(executable), f"live/page/{entry}", "--bundle", "--minify"]
    command += [f"--define:{name}={json.dumps(value)}" for name, value in constants.items()]
    return subprocess.run(command, cwd=ROOT, check=True, stdout=subprocess.PIPE).stdout


def _create_python_archives(python_info: dict[str, str]) -> list[bytes]:
    """Return the archives of the standard library, NumPy and the project.

    Modules imported at start-up are bytecode: compiling them would double the browser's wait.
    """
    numpy, project = _read_numpy_files(python_info), _create_archive(_read_project_files())
    with tempfile.TemporaryDirectory() as directory:
        Path(directory, "numpy.bin").write_bytes(_create_archive(numpy))
        Path(directory, "dtwlib.bin").write_bytes(project)
        subprocess.run(["node", PACKAGE_DIRECTORY / "compile_bytecode.mjs", directory], check=True)
        bytecode = _read_zip(Path(directory, "bytecode.zip"))
    stdlib = _read_zip(PYODIDE / "python_stdlib.zip")
    for files in stdlib, numpy:  # not the project, whose source readers can inspect
        for name in files.keys() & bytecode.keys():
            del files[name]
            files[f"{name}c"] = bytecode[name]
    return [_create_archive(stdlib), _create_archive(numpy), project]


def _read_numpy_files(python_info: dict[str, str]) -> dict[str, bytes]:
    """Return the files of NumPy's Pyodide wheel by name, without tests and build tools."""
    requirements = PACKAGE_DIRECTORY / "requirements.txt"
    digest = hashlib.sha256(requirements.read_bytes()).hexdigest()[:12]
    cache_directory = NODE_MODULES / ".cache" / digest
    if not any(cache_directory.glob("*.whl")):
        command = [sys.executable, "-m", "pip", "download", "--quiet", "--require-hashes"]
        command += [f"--python-version={python_info['python']}", "--only-binary=:all:"]
        command += [f"--platform=pyemscripten_{python_info['abi_version']}_wasm32"]
        command += [f"--requirement={requirements}", f"--dest={cache_directory}"]
        subprocess.run(command, check=True)
    return {
        name: content
        for name, content in _read_zip(next(cache_directory.glob("*.whl"))).items()
        if not {"tests", "f2py", "include", "_examples"} & set(name.split("/"))
        and not name.endswith((".pyi", ".a", ".pxd", "/"))
    }


def compile_kernels() -> Path:
    """Return the directory of dtwlib's WebAssembly kernels, which is cached by their source."""
    sources = [*sorted(ROOT.glob("dtwlib/_kernels/*.py")), PACKAGE_DIRECTORY / "wasm_compiler.py"]
    content = b"".join(
        [*map(Path.read_bytes, sources), importlib.metadata.version("numba").encode()]
    )
    directory = NODE_MODULES / ".cache" / f"kernels-{hashlib.sha256(content).hexdigest()[:12]}"
    if not directory.exists():
        directory.parent.mkdir(exist_ok=True)
        with tempfile.TemporaryDirectory(dir=directory.parent) as parent:
            output = Path(parent, "kernels")
            subprocess.run(
                [sys.executable, "-m", "live.wasm_compiler", output], cwd=ROOT, check=True
            )
            with contextlib.suppress(OSError):  # a concurrent build may have finished first
                output.rename(directory)
    return directory


def _read_project_files() -> dict[str, bytes]:
    """Return the files of dtwlib and its kernels, `BROWSER_MODULES`, fastdtw and tzdata."""
    paths = [
        *ROOT.glob("dtwlib/**/*"),
        *(PACKAGE_DIRECTORY / f"{name}.py" for name in BROWSER_MODULES),
    ]
    files = {path.relative_to(ROOT).as_posix(): path for path in paths}
    files |= {f"live/wasm/{path.name}": path for path in compile_kernels().glob("*.wasm")}
    for file in importlib.metadata.files("fastdtw") or []:
        if file.suffix == ".py" or file.name.startswith("LICENSE"):
            files[file.as_posix()] = Path(file.locate())
    for file in importlib.metadata.files("tzdata") or []:  # Pyodide has no time zones
        if file.parts[0] == "tzdata" or file.name.startswith("LICENSE"):
            files[file.as_posix()] = Path(file.locate())
    return {n: p.read_bytes() for n, p in files.items() if p.is_file() and "__pycache__" not in n}


def _read_zip(path: Path) -> dict[str, bytes]:
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def _create_archive(files: dict[str, bytes]) -> bytes:
    """Return a reproducible zip of `files`, compressed as a whole, which makes it smaller."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name in sorted(files):
            archive.writestr(zipfile.ZipInfo(name), files[name])
    return _compress_asset(buffer.getvalue())


def _compress_asset(content: bytes) -> bytes:
    # Not every server compresses. Asset names avoid .gz, which some serve with Content-Encoding.
    return gzip.compress(content, 6, mtime=0)


def _collect_licenses() -> str:
    packages = json.loads((ROOT / "package-lock.json").read_bytes())["packages"]
    notices = [
        "Pyodide is under the Mozilla Public License 2.0, with its source at "
        "https://github.com/pyodide/pyodide. It holds CPython, under the PSF License.\n"
        "NumPy's licences are inside its archive. Those of the editor follow."
    ]
    for name, package in packages.items():
        if name and not package.get("dev"):
            notices += [f"{name}\n\n{p.read_text('utf-8')}" for p in (ROOT / name).glob("LICENSE*")]
    return "\n\n".join(notices)
