// Writes bytecode.zip into the given directory: the bytecode of each module that a page imports at
// start-up, under its source's name. Only Pyodide's own Python can produce it. See bundle.py.

import { startPyodide } from "./node_runtime.mjs";

const directory = process.argv[2];
const pyodide = await startPyodide(directory);
pyodide.mountNodeFS("/output", directory);
pyodide.runPython(`
import marshal, sys, zipfile
from importlib.util import MAGIC_NUMBER

import numpy.random, dtwlib.datasets, live.runner

HEADER = MAGIC_NUMBER + bytes([1]) + bytes(11)  # PEP 552: never checked against the source
specs = [getattr(module, "__spec__", None) for module in list(sys.modules.values())]
specs = {spec.name: spec for spec in specs if spec and str(spec.origin).endswith(".py")}
with zipfile.ZipFile("/output/bytecode.zip", "w") as archive:
    for name, spec in specs.items():
        file = name.replace(".", "/") + ("/__init__.py" if spec.parent == name else ".py")
        archive.writestr(file, HEADER + marshal.dumps(spec.loader.get_code(name)))
`);
