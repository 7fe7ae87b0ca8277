// Lays out a figure's panels and controls, and renders the frame that the controls select.

/** Deserializes the output of `pack` in _serialization.py. */
async function unpack(packed) {
  const bytes = Uint8Array.from(atob(packed), (character) => character.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  const nodes = [];
  const resolveReference = (item) => (Array.isArray(item) ? nodes[item[0]] : item);
  for (const node of await new Response(stream).json()) {
    let sum = 0;
    if (node.differences)
      nodes.push(
        node.differences.map((delta) => (delta === null ? NaN : (sum += delta) * node.unit)),
      );
    else if (Array.isArray(node)) nodes.push(node.map(resolveReference));
    else
      nodes.push(
        Object.fromEntries(
          Object.entries(node).map(([key, item]) => [key, resolveReference(item)]),
        ),
      );
  }
  return nodes.at(-1);
}

/** Renders `item` over hidden copies of `longestItems`, which prevents layout shift. */
function addFixedHeightItem(parent, item, longestItems, renderItem) {
  const stack = addElement(parent, "div", { class: "dtw-stack" });
  for (const placeholder of longestItems)
    renderItem(addElement(stack, "div", { class: "dtw-ghost" }), placeholder);
  const visibleNode = addElement(stack, "div");
  renderItem(visibleNode, item);
  return visibleNode;
}

function drawHeading(parent, [title, legend], panel) {
  if (title) addElement(parent, "div", { class: "dtw-title" }, title);
  const legendNode = addElement(parent, "div", { class: "dtw-legend" });
  for (const mark of legend) {
    const entry = addElement(legendNode, "span");
    const svg = addSvgElement(entry, "svg", { width: 18, height: 12 });
    if (mark.kind === "points") drawPoint(svg, [9, 6], 4, mark.color, mark.hollow);
    else if (mark.kind === "arrows") drawArrow(svg, [1, 6], [16, 6], mark.color, 0);
    else if (["line", "rule"].includes(mark.kind))
      drawPath(svg, "M1,6H17", mark.color, 2.2, getDashAttributes(mark));
    else {
      const fill = { fill: mark.color, "fill-opacity": mark.kind === "bars" ? 0.85 : 0.2 };
      drawPath(svg, "M4,1h10v10h-10Z", mark.color, mark.kind === "cells" ? 1.6 : 0, fill);
    }
    entry.append(mark.label);
  }
  if (!panel.scaleLabel) return;
  const [low, high] = panel.limits;
  const entry = addElement(
    legendNode,
    "span",
    {},
    `${panel.scaleLabel} ${formatNumber(Math.abs(low) < high / 500 ? 0 : low)}`,
  );
  const gradientStops = `rgba(${HEATMAP_RGB},0.05), rgba(${HEATMAP_RGB},${panel.text ? 0.6 : 1})`;
  addElement(entry, "span", {
    class: "dtw-ramp",
    style: `background:linear-gradient(90deg, ${gradientStops})`,
  });
  entry.append(formatNumber(high));
}

function drawPanels(stage, columns, onCellClick) {
  stage.replaceChildren();
  const entries = columns.flatMap((panels) => {
    const isWide = panels.some((panel) => panel.wide);
    const column = addElement(stage, "div", {
      class: isWide ? "dtw-column dtw-wide" : "dtw-column",
    });
    return panels.map((panel) => {
      addFixedHeightItem(
        column,
        [panel.title, panel.legend],
        panel.longestHeadings,
        (parent, heading) => drawHeading(parent, heading, panel),
      );
      return [addElement(column, "div", { class: `dtw-panel dtw-${panel.kind}` }), panel];
    });
  });
  if (!stage.clientWidth) return; // collapsed: the ResizeObserver redraws when it is expanded
  renderPanels(entries, onCellClick);
}

function addButton(parent, text, name, onClick) {
  const node = addElement(
    parent,
    "button",
    { type: "button", "aria-label": name, title: name },
    text,
  );
  node.addEventListener("click", onClick);
  return node;
}

/** Adds a control to `parent`. Returns it with accessors for its index in `control.texts`. */
function addControl(parent, control, redraw) {
  const row = addElement(parent, "div", { class: "dtw-control" });
  const field = addElement(row, "label");
  addElement(field, "span", {}, control.label);
  const lastIndex = control.texts.length - 1;
  const isSelect = control.kind === "select";
  const input = isSelect
    ? addElement(field, "select")
    : addElement(field, "input", { type: "range", min: 0, max: lastIndex });
  input.autocomplete = "off"; // or Back restores a value that has not been drawn
  if (isSelect)
    control.texts.forEach((text, value) => addElement(input, "option", { value }, text));
  const style = `min-width:${Math.max(...control.texts.map((text) => text.length))}ch`;
  const readout = isSelect
    ? null
    : addElement(field, "span", { class: "dtw-readout", style, "aria-hidden": true });
  const getIndex = () => +input.value;
  const setIndex = (index) => {
    input.value = clamp(index, 0, lastIndex);
    if (isSelect) return;
    readout.textContent = control.texts[getIndex()];
    input.setAttribute("aria-valuetext", control.texts[getIndex()]);
  };
  setIndex(control.start);

  let timer = null;
  let playButton = null;
  const pause = () => {
    clearInterval(timer);
    timer = null;
    if (playButton) playButton.textContent = playButton.ariaLabel = playButton.title = "Play";
  };
  const moveTo = (index) => (setIndex(index), redraw());
  input.addEventListener("input", () => (pause(), moveTo(getIndex())));
  if (control.kind === "player") {
    const buttons = addElement(row, "div", { class: "dtw-buttons" });
    addButton(buttons, "‹", "Step back", () => (pause(), moveTo(getIndex() - 1)));
    playButton = addButton(buttons, "Play", "Play", () => {
      if (timer) return pause();
      playButton.textContent = playButton.ariaLabel = playButton.title = "Pause";
      moveTo(getIndex() === lastIndex ? 0 : getIndex() + 1);
      const advanceFrame = () =>
        getIndex() < lastIndex && input.isConnected ? moveTo(getIndex() + 1) : pause();
      timer = setInterval(advanceFrame, clamp(14000 / lastIndex, 60, 900));
    });
    addButton(buttons, "›", "Step forward", () => (pause(), moveTo(getIndex() + 1)));
  }
  const selectText = (text) =>
    control.texts.includes(text) && setIndex(control.texts.indexOf(text));
  return { ...control, getIndex, setIndex, selectText };
}

/**
 * Creates an empty figure. `showFigure` renders a packed string; `showError` overlays a message.
 * A click on a cell calls `onPick` with the option text for each of two controls, by name.
 */
function createFigureView(el, onPick) {
  const root = addElement(el, "div", { class: "dtw-figure", role: "group" });
  const stage = addElement(root, "div", {
    class: "dtw-stage",
    role: "img",
    "aria-label": el.dataset.alt,
  });
  const controlBar = addElement(root, "div", { class: "dtw-controls" });
  const footer = addElement(root, "div", { class: "dtw-caption" });
  const alertNode = addElement(root, "div", { role: "alert" });
  const showError = (message) => {
    alertNode.textContent = message;
    alertNode.classList.toggle("dtw-problem", message !== "");
    root.toggleAttribute("data-problem", message !== "");
  };
  let latestPacked, figure, controls, editor, editorButtons, caption;

  function redraw() {
    if (!figure) return;
    const frame = figure.frames[controls.reduce((k, c) => k * c.texts.length + c.getIndex(), 0)];
    const challenge = frame.columns.flat().find((panel) => panel.challenge)?.challenge;
    if (challenge !== editor?.challenge) editor = challenge && new PathEditor(challenge);
    if (editor && !editorButtons) addEditorButtons();
    const columns = frame.columns.map((panels) =>
      panels.map((panel) => editor?.applyToPanel(panel) ?? panel),
    );
    drawPanels(stage, columns, handleCellClick);
    caption.textContent = [frame.caption, editor?.getCaption()].filter(Boolean).join("\n");
  }

  function addEditorButtons() {
    stage.tabIndex = 0;
    editorButtons = addElement(controlBar, "div", { class: "dtw-buttons" });
    const names = { "↑": "Vertical step", "↗": "Diagonal step", "→": "Horizontal step" };
    for (const text of [...Object.values(PATH_EDITOR_KEYS), "Best path"])
      addButton(
        editorButtons,
        text,
        names[text] ?? text,
        () => (editor?.runCommand(text), redraw()),
      );
  }

  function handleCellClick(panel, i, j) {
    if (panel.challenge) editor.selectCell(i, j);
    else {
      const picked = { [panel.pick[0]]: String(i), [panel.pick[1]]: String(j) };
      for (const control of controls) control.selectText(picked[control.name]);
      onPick?.(picked);
    }
    redraw();
  }

  async function showFigure(packed) {
    latestPacked = packed;
    const loaded = await unpack(packed);
    if (packed !== latestPacked) return; // superseded by a later call
    figure = loaded;
    controls ??= figure.controls.map((control) => addControl(controlBar, control, redraw));
    const hasEditor = figure.frames[0].columns.flat().some((panel) => panel.challenge);
    const editorPlaceholder = hasEditor
      ? `\nYour path costs ${"00 + ".repeat(8)}\n${PATH_EDITOR_HELP}`
      : "";
    footer.style.minHeight = `${footer.offsetHeight}px`; // prevents layout shift
    footer.replaceChildren();
    const longestCaptions = figure.longestCaptions.map((text) => (text + editorPlaceholder).trim());
    caption = addFixedHeightItem(
      footer,
      "",
      longestCaptions,
      (parent, text) => (parent.textContent = text),
    );
    caption.ariaLive = "polite";
    redraw();
  }

  root.addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const command = PATH_EDITOR_KEYS[event.key === "D" ? "d" : event.key];
    if (!editor || !command || event.target.matches("input, select")) return;
    event.preventDefault();
    editor.runCommand(command);
    redraw();
  });
  let width = 0;
  const observer = new ResizeObserver(() => {
    if (width === root.clientWidth) return;
    width = root.clientWidth;
    requestAnimationFrame(() => ((footer.style.minHeight = ""), redraw()));
  });
  observer.observe(root);
  return { showFigure, showError, controlBar };
}
