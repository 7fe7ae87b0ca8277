// Brings edits that were stored by an earlier build into line with this build's cells.

import { appendElement, appendButton, MANIFEST } from "./dom.js";
import { renameIdentifiers } from "./renaming.js";
import * as storage from "./storage.js";

const RENAMED_CHOICES = new Map([["squared gap", "squared difference"]]);

/** Returns a playground's stored entry, with a choice under its current name. */
export const migrateEntry = (entry) => RENAMED_CHOICES.get(entry) ?? entry;

/** Applies the renames of the manifest's cells up to `cellKey` to code from storage version 1. */
export function migrateSource(source, cellKey) {
  const visibleCells = MANIFEST.cells.slice(0, MANIFEST.cells.findIndex(hasKey(cellKey)) + 1);
  const renames = visibleCells.flatMap((cell) => Object.entries(cell.renames ?? {}));
  const addedImports = visibleCells.at(-1)?.renames?.["<prefix>"] ?? ""; // later cells need them
  return addedImports + renameIdentifiers(source, new Map(renames));
}

const hasKey = (key) => (cell) => cell.key === key;

/** Migrates each stored edit that has no `version`, and keeps its text as a backup. */
export function migrateStoredEdits() {
  for (const name of storage.listNames().filter((name) => name.startsWith("cell:"))) {
    const [key, item] = [name.slice("cell:".length), storage.get(name)];
    const entry =
      MANIFEST.cells.find(hasKey(key)) ??
      MANIFEST.cells.find((cell) => cell.position_key === item?.place);
    const cellKey = entry?.key ?? storage.get(`added:${key}`)?.under;
    if (!item || item.version || !cellKey) continue;
    const text = migrateSource(item.text, cellKey);
    if (text !== item.text && storage.set(`unmigrated:${entry?.position_key ?? key}`, item.text))
      storage.set(name, { ...item, text, version: storage.VERSION });
  }
}

/** Shows the text that `cell` had before its migration, if there is one. */
export function showMigrationBackup(cell) {
  const name = `unmigrated:${cell.stableKey}`;
  if (!cell.editable || storage.get(name) === null) return;
  const details = appendElement(cell.element, "details", { className: "live-backup d-print-none" });
  appendElement(details, "summary", {
    textContent: "The book renamed some variables, and your edit was updated. Show it as it was.",
  });
  appendElement(details, "pre", { textContent: storage.get(name) });
  appendButton(appendElement(details, "div", { className: "live-bar" }), "Discard", () => {
    storage.set(name, null);
    details.remove();
  });
}

/** Matches stored edits by position key (`place`) when a rebuild has changed their cell's key. */
export function reattachEdits(cells) {
  const currentNames = new Set(MANIFEST.cells.map(({ key }) => `cell:${key}`));
  const orphanedNames = storage
    .listNames()
    .filter((name) => name.startsWith("cell:") && !currentNames.has(name));
  for (const name of orphanedNames.filter((name) => storage.get(name)?.place)) {
    const { text, place: positionKey } = storage.get(name);
    const target = cells.find((cell) => cell.positionKey === positionKey && cell.editable);
    if (!target || target.text !== target.original) {
      showOrphanedEdit(name, text);
      continue;
    }
    target.text = text;
    if (storage.get(target.storageKey) || text === target.original) storage.set(name, null);
  }
}

function showOrphanedEdit(name, text) {
  const container = appendElement(document.querySelector("article"), "div", {
    className: "live-stray",
  });
  appendElement(container, "p", {
    className: "live-note",
    textContent: "You wrote this in a cell that has left the page.",
  });
  appendElement(container, "pre", { textContent: text });
  appendButton(appendElement(container, "div", { className: "live-bar" }), "Discard", () => {
    storage.set(name, null);
    container.remove();
  });
}
