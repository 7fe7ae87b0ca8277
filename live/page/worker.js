// Starts Pyodide, and passes the page's jobs to runner.py one at a time.
/* global ASSETS, LOADER, PYTHON_INFO -- defined by bundle.py */

import { installKernels } from "./wasm_kernels.js";

const MAX_MEMORY_BYTES = 2 ** 30;
const WASM_PAGE_BYTES = 2 ** 16;
const MAX_UNBATCHED_WRITES = 200;
const BATCH_INTERVAL_MS = 100;
const resolveUrl = (file) => new URL(file, location.href).href;

// Capping memory raises MemoryError in Python before the browser kills the tab.
const grow = WebAssembly.Memory.prototype.grow;
WebAssembly.Memory.prototype.grow = function (pages) {
  if (this.buffer.byteLength + pages * WASM_PAGE_BYTES > MAX_MEMORY_BYTES)
    throw new RangeError(`Memory would exceed ${MAX_MEMORY_BYTES} bytes`);
  return grow.call(this, pages);
};

/** Resolves to a Blob for each asset, and posts the total progress meanwhile. */
function downloadAssets() {
  const total = Object.values(ASSETS).reduce((sum, asset) => sum + asset.size, 0);
  let loaded = 0;
  const reportProgress = (chunk, controller) => {
    postMessage({ progress: { loaded: (loaded += chunk.length), total } });
    controller.enqueue(chunk);
  };
  const fetchAsset = async ({ file }) => {
    const response = await fetch(resolveUrl(file), { cache: "force-cache" });
    if (!response.ok) throw new Error(`HTTP status ${response.status} for ${file}`);
    return new Response(
      response.body.pipeThrough(new TransformStream({ transform: reportProgress })),
    ).blob();
  };
  const { wasm, glue, stdlib, numpy, book } = ASSETS;
  return Promise.all([wasm, glue, stdlib, numpy, book].map(fetchAsset));
}

function decompress(blob, type = "application/zip") {
  const stream = blob.stream().pipeThrough(new DecompressionStream("gzip"));
  return new Response(stream, { headers: { "Content-Type": type } });
}

async function startPython() {
  const [[wasm, glue, stdlib, ...packages], { loadPyodide }] = await Promise.all([
    downloadAssets(),
    import(resolveUrl(LOADER)),
  ]);
  const glueUrl = URL.createObjectURL(await decompress(glue, "text/javascript").blob());
  const { default: createPyodideModule } = await import(glueUrl);

  // Pyodide fetches its WebAssembly by a fixed name: respond with the downloaded copy.
  const nativeFetch = fetch;
  self.fetch = async (url, ...rest) =>
    String(url).endsWith("pyodide.asm.wasm")
      ? decompress(wasm, "application/wasm")
      : nativeFetch(url, ...rest);

  const archives = packages.map((blob) => decompress(blob).arrayBuffer());
  const pyodide = await loadPyodide({
    createPyodideModule,
    indexURL: resolveUrl("."),
    packageBaseUrl: resolveUrl("."),
    stdLibURL: URL.createObjectURL(await decompress(stdlib).blob()),
    lockFileContents: { info: PYTHON_INFO, packages: {} },
    env: { PYTHONDONTWRITEBYTECODE: "1" },
  });
  const extractDir = pyodide.pyimport("site").getsitepackages()[0];
  for (const archive of archives) pyodide.unpackArchive(await archive, "zip", { extractDir });
  installKernels(pyodide);
  return pyodide.pyimport("live.runner").create_message_handler();
}

const handlerPromise = startPython();
handlerPromise.then(
  () => postMessage({ ready: true }),
  (error) => postMessage({ failure: `Python could not be loaded: ${error.message}.` }),
);

/** Posts a job's output. After MAX_UNBATCHED_WRITES, text is batched to keep the page responsive. */
function createOutputEmitter() {
  let buffer = "";
  let writeCount = 0;
  let nextFlushTime = 0;
  const flush = () => {
    if (buffer) postMessage({ output: ["text", buffer] });
    buffer = "";
    nextFlushTime = performance.now() + BATCH_INTERVAL_MS;
  };
  const emit = (kind, text) => {
    if (kind === "text") buffer += text;
    if (
      kind !== "text" ||
      ++writeCount <= MAX_UNBATCHED_WRITES ||
      performance.now() > nextFlushTime
    )
      flush();
    if (kind !== "text") postMessage({ output: [kind, text] });
  };
  return { emit, flush };
}

onmessage = async ({ data }) => {
  const handleMessage = await handlerPromise;
  try {
    const { emit, flush } = createOutputEmitter();
    const result = handleMessage(data, emit);
    flush();
    postMessage({ result });
  } catch (error) {
    const cause = /stack|recursion/i.test(error.message)
      ? "calls were nested too deeply"
      : error.message;
    postMessage({ failure: `Python had to stop: ${cause}.` });
  }
};
