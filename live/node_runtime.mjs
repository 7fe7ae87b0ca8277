// Starts the page's Python under Node.js, for the build and the benchmark.

import fs from "node:fs";
import { gunzipSync } from "node:zlib";
import { loadPyodide } from "pyodide";
import { installKernels } from "./page/wasm_kernels.js";

/** Resolves to Pyodide, with the archives of NumPy and dtwlib in `directory` installed. */
export async function startPyodide(directory) {
  const pyodide = await loadPyodide();
  const extractDir = pyodide.pyimport("site").getsitepackages()[0];
  for (const file of fs.globSync("*{numpy,dtwlib}.bin", { cwd: directory })) {
    const archive = new Uint8Array(gunzipSync(fs.readFileSync(`${directory}/${file}`)));
    pyodide.unpackArchive(archive, "zip", { extractDir });
  }
  installKernels(pyodide);
  return pyodide;
}
