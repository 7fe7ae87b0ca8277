// Entry point: initializes the page's cells, and exposes them as `window.dtwLive`.

import { startAssignment } from "./assignment/index.js";
import { appendBackupBar } from "./backup.js";
import { Cell } from "./cell.js";
import {
  appendElement,
  cells,
  notifyChange,
  onChange,
  CAN_RUN,
  MANIFEST,
  FILE_PROTOCOL_MESSAGE,
} from "./dom.js";
import {
  migrateEntry,
  migrateStoredEdits,
  reattachEdits,
  showMigrationBackup,
} from "./migration.js";
import { startProgress } from "./progress.js";
import { stopWorker, submitJob } from "./worker_client.js";
import * as storage from "./storage.js";

/** Inserts an empty user cell after `previousCell`. */
function addCell(key, previousCell) {
  const element = Object.assign(document.createElement("div"), { className: "cell", id: key });
  const input = appendElement(element, "div", { className: "cell_input" });
  appendElement(appendElement(input, "div", { className: "highlight-python" }), "pre");
  previousCell.element.after(element);
  const cell = new Cell({ key, kind: "answer", source: "", editable: true }, element);
  cells.splice(cells.indexOf(previousCell) + 1, 0, cell);
  connectWidgets(cell);
  notifyChange();
  return cell;
}

/** Handles the events that the widgets' mount.js dispatches. */
function connectWidgets(cell) {
  const listen = (type, handler) =>
    cell.element.addEventListener(type, ({ target, detail }) => handler(detail, target));
  if (!CAN_RUN) cell.element.dataset.noPython = FILE_PROTOCOL_MESSAGE;
  else if (cell.unsupportedReason)
    cell.element.dataset.noPython = `This is live only in JupyterLab: ${cell.unsupportedReason}.`;
  else
    listen("dtw-ask", (detail, host) => {
      const widgetIndex = [...cell.output.querySelectorAll(".dtw-host")].indexOf(host);
      // Use the sources that created the widget, ignoring later edits.
      detail.reply = submitJob({
        ...(cell.lastJob ?? cell.createJob(true)),
        widget_index: widgetIndex,
        request: detail.request,
      });
    });
  if (!["quiz", "playground"].includes(cell.kind)) return;
  listen("dtw-remember", ({ name, value }) =>
    storage.set(`entry:${cell.positionKey}:${name}`, value),
  );
  listen("dtw-recall", ({ name, callback }) =>
    storage.watch(`entry:${cell.positionKey}:${name}`, (entry) => callback(migrateEntry(entry))),
  );
}

migrateStoredEdits();
for (const entry of MANIFEST.cells) cells.push(new Cell(entry, document.getElementById(entry.id)));
for (const cell of cells.filter(({ element }) => element)) connectWidgets(cell);
reattachEdits(cells);

window.dtwLive = { cells, addCell, storage, stop: () => stopWorker(), canRun: CAN_RUN };
startAssignment(window.dtwLive);
cells.forEach(showMigrationBackup);
if (cells.some((cell) => cell.input)) appendBackupBar(document.querySelector("article"));
onChange(() => cells.forEach((cell) => cell.refresh()));
// The widgets render on DOMContentLoaded, and their listeners were added before this one.
document.addEventListener("DOMContentLoaded", () => {
  startProgress();
  notifyChange();
});
notifyChange();
