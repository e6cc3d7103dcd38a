// What the panel shows: a diff, a blame or a run.

const MOST_LISTED = 300;
const MOST_RELATED = 4;

/**
 * @param {Overview} data
 * @param {number} resource
 * @param {number} column
 * @returns {Promise<Child[]>}
 */
async function panelOf(data, resource, column) {
  if (resource === NONE) return runPanel(data, column);
  const details = await detailsOf(data, resource);
  return column === NONE ? blamePanel(data, resource, details) : diffPanel(data, resource, column, details.diffs[column]);
}

/**
 * @param {Overview} data
 * @param {number} index
 * @param {number} column
 * @param {CellDiff | undefined} diff
 * @returns {Child[]}
 */
function diffPanel(data, index, column, diff) {
  const resource = data.resources[index], run = data.columns[column];
  const action = resource.actions[resource.columns.indexOf(column)];
  const present = lifeOf(resource, data.columns.length).some(([first, last]) => first <= column && column <= last);
  const what = action ?? (run.gap ? "unknown" : present ? "unchanged" : "not in the state");
  return [
    element("h4", "", link(addressOf(data, index, NONE), "", resource.name), " ", element("span", "faint", resource.type)),
    element("p", "", `${what} in version ${run.version}`),
    runLine(data, run),
    ...notesOf(diff?.notes),
    ...(diff?.changes ?? []).map(changeBlock),
    ...notesOf([
      diff?.omitted ? `and ${counted(diff.omitted, "more change")}; the command lists them` : "",
      action && !diff ? "This page holds only the newer diffs of this resource. The command shows this one." : "",
    ]),
    related(data, (mark) => mark.resource === index && mark.first <= column && column <= mark.last),
    action && command(data, "log", resource.argument, "--since", run.version, "--until", run.version, "--all"),
  ];
}

/**
 * @param {Overview} data
 * @param {number} index
 * @param {Details} details
 * @returns {Child[]}
 */
function blamePanel(data, index, details) {
  const resource = data.resources[index];
  const properties = details.properties.flatMap((property, i, all) => {
    const run = all[i - 1]?.version !== property.version
      && (details.older?.[property.version] ?? data.columns.find((column) => column.version === property.version));
    const repeats = !run && all[i - 1].note === property.note;
    return [
      run && runLine(data, run, index),
      element("p", "property", element("span", "faint", property.name), " ", property.value),
      ...notesOf(repeats ? [] : [property.note]),
    ];
  });
  return [
    element("h4", "", resource.name, " ", element("span", "faint", resource.type)),
    element("code", "urn", resource.urn),
    ...notesOf([
      [resource.id && `id ${resource.id}`, details.source && `declared in ${details.source}`].filter(Boolean).join(" · "),
      details.removed ? "It has left the state. These are its last properties." : "",
      properties.length > 0 ? "Each property stands under the run that last changed it." : "It has no property to show.",
    ]),
    ...properties,
    ...notesOf([details.omitted ? `and ${details.omitted} more; the command lists them` : ""]),
    related(data, (mark) => mark.resource === index),
    command(data, "blame", resource.argument, "--at", data.columns[data.columns.length - 1].version),
  ];
}

/**
 * @param {Overview} data
 * @param {number} column
 * @returns {Child[]}
 */
function runPanel(data, column) {
  const run = data.columns[column];
  const order = ["replaced", "deleted", "changed", "created", "renamed", "respelled", "touched"];
  const events = data.resources
    .map((resource, index) => ({ resource, index, action: resource.actions[resource.columns.indexOf(column)] }))
    .filter((event) => event.action)
    .sort((a, b) => order.indexOf(a.action) - order.indexOf(b.action));
  const listed = events.slice(0, MOST_LISTED).map(({ resource, index, action }) =>
    link(addressOf(data, index, column), "event", drawIcon(action), element("span", "", resource.name, " ", element("span", "faint", `${resource.type} ${action}`))));
  return [
    element("h4", "", `Version ${run.version}`),
    runLine(data, run),
    ...notesOf([run.gap && `Its state is not in the index (${run.gap}).`, ...(run.notes ?? [])]),
    ...(run.config ?? []).map(changeBlock),
    !run.gap && element("div", "run", element("p", "faint", events.length > 0 ? counted(events.length, "resource") : "No resource changed."), ...listed),
    ...notesOf([events.length > listed.length ? `and ${events.length - listed.length} more; the command lists them` : ""]),
    related(data, (mark) => mark.first <= column && column <= mark.last),
    !run.gap && command(data, "diff", run.version),
  ];
}

/**
 * Describes a run, with a link to what it did: to one resource, or to all.
 * @param {Overview} data
 * @param {Run} run
 * @param {number} resource
 */
function runLine(data, run, resource = NONE) {
  const column = data.columns.findIndex((other) => other.version === run.version);
  const version = element("b", "", "v" + run.version);
  return element("div", "run",
    element("p", "", column === NONE ? version : link(addressOf(data, resource, column), "", version), " ", run.operation,
      element("span", "faint", run.time && ` · ${run.time} UTC`)),
    element("p", "", run.message),
    element("p", "faint", run.kind === "refresh" ? "read from the cloud" : run.by));
}

/** @param {Change} change */
function changeBlock(change) {
  const side = (/** @type {string} */ tag, /** @type {Excerpt | undefined} */ parts) =>
    parts && element(tag, "", parts[0], element("mark", "", parts[1]), parts[2]);
  return element("div", "change",
    element("code", "", change.name), " ", element("span", "faint", change.remark), side("del", change.old), side("ins", change.new));
}

/**
 * Links to the findings that have a mark which passes a test.
 * @param {Overview} data
 * @param {(mark: Mark) => boolean} test
 */
function related(data, test) {
  const links = data.bands.flatMap((band) => band.findings.filter((finding) => finding.marks.some(test)).map((finding) =>
    link("#" + finding.id, "related", element("span", "tag " + band.tone, band.tag), finding.summary)));
  const more = links.length > MOST_RELATED ? `and ${counted(links.length - MOST_RELATED, "more finding")}` : "";
  return links.length > 0 && element("div", "run", ...links.slice(0, MOST_RELATED), ...notesOf([more]));
}

/** @param {(string | undefined)[]} notes */
function notesOf(notes = []) {
  return notes.filter(Boolean).map((note) => element("p", "note", note));
}

/**
 * @param {Overview} data
 * @param {...string} words Each is already quoted for a shell.
 */
function command(data, ...words) {
  const parts = ["hist", ...words, data.selector].filter(Boolean);
  return element("code", "command", ...parts.flatMap((part, i) => [i > 0 && " ", element("span", "", part)]));
}
