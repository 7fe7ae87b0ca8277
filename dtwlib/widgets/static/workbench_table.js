// The workbench's preview of a table, and the controls that set the arguments of `tables.read`.

const COLUMN_ROLES = [
  ["time", "Time"],
  ["time part", "Part of the time"],
  ["values", "Values"],
  ["series", "Series name"],
  ["label", "Label"],
  ["group", "Group"],
];
const MAX_ROLE_CONTROLS = 12; // wider tables show the rest on request
const UNDO_BUTTON_PROPERTIES = { className: "wb-chip", title: "Undo this choice" };
const READ_CHOICES = {
  layout: ["Time runs", ["columns", "Down the columns"], ["rows", "Along the rows"]],
  sep: [
    "Separator",
    [",", "Comma"],
    [";", "Semicolon"],
    ["\t", "Tab"],
    [" ", "Spaces"],
    ["|", "Bar"],
  ],
  decimal: ["Decimal mark", [".", "Point: 1.5"], [",", "Comma: 1,5"]],
  date_order: ["Date order", ["dmy", "Day first"], ["mdy", "Month first"], ["ymd", "Year first"]],
};
/** Each typed argument's label, example, validation pattern and parser. */
const READ_TEXT_FIELDS = {
  skip: ["Lines to skip", "2, 15", "[\\d,\\s]*", (text) => text.match(/\d+/g)?.map(Number)],
  missing: ["Missing values", "-999; n/a", ".*", (text) => text.split(";").map((x) => x.trim())],
  max_gap: ["Longest gap, in steps", "10", "\\d*", Number],
  date_format: ["Date format", "%d.%m.%Y", ".*", String],
  timezone: ["Time zone", "Europe/Berlin", ".*", String],
};

/** Returns the columns with `role`: the user's choice, or else the inferred ones. */
const getRoleColumns = (role, readArguments, schema) =>
  [(readArguments[role] ?? schema?.[role]) || []].flat();

/** Returns the changes to `readArguments` that give `column` the role `choice`, or none if null. */
function assignRole(column, choice, readArguments, schema) {
  const [changes, newRole] = [{}, choice === "time part" ? "time" : choice];
  for (const role of ["time", "series", "label", "group", "values"]) {
    const columns = getRoleColumns(role, readArguments, schema);
    const others = columns.filter((name) => name !== column);
    const isExclusive = choice === "time" || choice === "label";
    if (role === newRole) changes[role] = isExclusive ? [column] : [...others, column];
    else if (role !== "values") {
      if (columns.includes(column)) changes[role] = others.length ? others : false;
    } else if (!newRole || readArguments.values)
      changes.values = others.length ? others : undefined;
  }
  return changes;
}

function buildRoleControls({ columns, schema }, readArguments, setArguments, wasOpen) {
  const roleByColumn = new Map();
  for (const role of ["values", "group", "label", "series", "time"]) {
    const names = getRoleColumns(role, readArguments, schema);
    for (const name of names)
      roleByColumn.set(name, role === "time" && names.length > 1 ? "time part" : role);
  }
  const choices = [...COLUMN_ROLES, [null, schema ? "Not used" : "Undecided"]];
  const buildControls = (names) =>
    buildBox(
      "wb-grid",
      names.map((name) => {
        const onSelect = (role) => setArguments(assignRole(name, role, readArguments, schema));
        return buildSelect(name, choices, roleByColumn.get(name) ?? null, onSelect, `role ${name}`);
      }),
    );
  if (columns.length <= MAX_ROLE_CONTROLS) return buildControls(columns);
  const otherColumns = columns.slice(MAX_ROLE_CONTROLS / 3);
  const summary = buildElement("summary", {}, `${otherColumns.length} more columns`);
  const details = buildElement("details", { className: "wb-more-columns", open: wasOpen }, summary);
  details.ontoggle = () => details.children[1] ?? details.append(buildControls(otherColumns));
  if (wasOpen) details.ontoggle();
  return [buildControls(columns.slice(0, MAX_ROLE_CONTROLS / 3)), details];
}

function buildPreview({ name, rows, header_lines, data_line, error_line }) {
  const buildRow = ({ line, cells }) => {
    const isHeader = header_lines.includes(line);
    const kind =
      line === error_line ? "error" : isHeader ? "header" : line < data_line && "skipped";
    return buildElement(
      "tr",
      { className: kind ? `wb-${kind}` : "" },
      buildElement("th", { scope: "row" }, kind === "error" ? `▶ ${line}` : String(line)),
      cells.map((cell) => buildElement(isHeader ? "th" : "td", {}, cell)),
    );
  };
  const body = buildElement("tbody", {}, rows.map(buildRow));
  return buildScrollRegion(`First lines of ${name}`, buildElement("table", {}, body));
}

function buildReadOptions(preview, readArguments, setArguments) {
  const buildArgumentSelect = (name, label, choices) =>
    buildSelect(label, choices, readArguments[name], (value) => setArguments({ [name]: value }));
  const inferred = readArguments.header === undefined && preview.header_lines.join(" and ");
  const header = buildArgumentSelect("header", "Header line", [
    [undefined, inferred ? `Line ${inferred} (auto)` : "Automatic"],
    [false, "None"],
    ...(Array.isArray(readArguments.header)
      ? [[readArguments.header, `Line ${readArguments.header}`]]
      : []),
    ...preview.rows.map(({ line }) => [line, `Line ${line}`]),
  ]);
  const selects = Object.entries(READ_CHOICES).map(([name, [label, ...choices]]) =>
    buildArgumentSelect(name, label, [[undefined, "Automatic"], ...choices]),
  );
  const inputs = Object.entries(READ_TEXT_FIELDS).map(
    ([name, [label, example, pattern, parse]]) => {
      const value = readArguments[name] ?? "";
      const isPerFile = typeof value === "object" && !Array.isArray(value);
      const input = buildElement("input", { name, pattern, placeholder: `e.g. ${example}` });
      input.value = isPerFile ? "" : [value].flat().join(name === "missing" ? "; " : ", ");
      input.onchange = () => {
        const text = input.value.trim();
        if (input.reportValidity()) setArguments({ [name]: text ? parse(text) : undefined });
      };
      return buildField(label, input);
    },
  );
  return { header, others: [...selects, ...inputs] };
}

/** Returns a suggestion's button text: its meaning where a control names it, and its code. */
function describeSuggestion({ code, arguments: suggestion }) {
  const [[name, value], ...others] = Object.entries(suggestion);
  const meaning = !others.length && READ_CHOICES[name]?.slice(1).find(([x]) => x === value)?.[1];
  return meaning ? [meaning, buildElement("samp", {}, code)] : code;
}

/** Fills `container` with the "read" response. `actions` holds the controls' callbacks. */
function showTable(container, { preview, question, report }, state, actions) {
  const { readArguments, files } = state;
  const { setArguments } = actions;
  const isOpen = (selector) => Boolean(container.querySelector(selector)?.open);
  const buildDetails = (className, summary, content, open) =>
    buildElement(
      "details",
      { className, open: open || isOpen(`.${className}`) },
      buildElement("summary", {}, summary),
      content,
    );
  const options = buildReadOptions(preview, readArguments, setArguments);
  const fileChoices = files.map(({ name }) => [name, name]);
  const chosenNames = Object.keys(readArguments).filter((x) => readArguments[x] !== undefined);
  const undoButtons = chosenNames.map((name) =>
    buildButton(
      `${name}=${JSON.stringify(readArguments[name]).replace(/(?<=^.{30}).+/, "…")} ×`,
      () => setArguments({ [name]: undefined }),
      UNDO_BUTTON_PROPERTIES,
    ),
  );
  if (files.some((file) => file.encodingLabel))
    undoButtons.push(buildButton("encoding ×", actions.resetEncoding, UNDO_BUTTON_PROPERTIES));
  const suggestionButtons = question?.suggestions.map((suggestion) =>
    buildButton(describeSuggestion(suggestion), () => setArguments(suggestion.arguments)),
  );
  const needsOptions = question?.argument in READ_TEXT_FIELDS || question?.argument in READ_CHOICES;
  const message =
    question?.argument === "path"
      ? `${preview.name} holds one series. Add a second file to compare it with.`
      : question?.message;
  const notes = report?.notes.map((note) => buildElement("li", {}, note));
  replaceContent(
    container,
    question && buildQuestion(message, suggestionButtons),
    buildPreview(preview),
    buildBox(
      "wb-controls",
      buildBox(
        "wb-grid",
        files.length > 1 &&
          buildSelect("Preview of", fileChoices, preview.name, actions.setPreviewName),
        options.header,
      ),
      preview.columns.length > 0 &&
        buildElement(
          "fieldset",
          {},
          buildElement("legend", {}, "What each column holds"),
          buildRoleControls(preview, readArguments, setArguments, isOpen(".wb-more-columns")),
        ),
      buildDetails(
        "wb-options",
        "More options",
        buildBox("wb-grid", options.others),
        needsOptions && !suggestionButtons.length,
      ),
      undoButtons.length > 0 && buildBox("wb-row", "Your choices:", undoButtons),
    ),
    report &&
      buildBox(
        "wb-report",
        buildElement("strong", {}, report.title),
        buildElement("ul", {}, notes),
      ),
  );
  const [region, errorRow] = [".wb-scroll", ".wb-error"].map((x) => container.querySelector(x));
  if (errorRow) region.scrollTop = errorRow.offsetTop - region.clientHeight / 2;
}
