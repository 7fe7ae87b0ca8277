// For each line on stdin, times the call in call.pickle inside Pyodide. See page.py.

import readline from "node:readline";
import { startPyodide } from "../live/node_runtime.mjs";

const [directory, cloudpickleDirectory] = process.argv.slice(2);
const pyodide = await startPyodide(directory);
const extractDir = pyodide.pyimport("site").getsitepackages()[0];
pyodide.mountNodeFS(`${extractDir}/cloudpickle`, cloudpickleDirectory);
pyodide.mountNodeFS("/calls", directory);

const measureTime = pyodide.runPython(`
import pickle, timeit

def measure_time():
    try:
        with open("/calls/call.pickle", "rb") as file:
            call = pickle.load(file)
    except ModuleNotFoundError:
        return None
    timeit.timeit(call, number=1)  # loads the kernels
    seconds = timeit.timeit(call, number=1)
    count, round_count = max(int(0.005 / seconds), 1), min(int(1 / seconds) + 1, 50)
    return min(timeit.repeat(call, number=count, repeat=round_count)) / count

measure_time`);

readline
  .createInterface({ input: process.stdin })
  .on("line", () => console.log(JSON.stringify(measureTime() ?? null)));
