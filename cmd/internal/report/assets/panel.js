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
  if (column === NONE) return blamePanel(data, resource, await blameOf(data, resource));
  const diffs = await diffsOf(column);
  return resource === NONE ? runPanel(data, column, diffs) : diffPanel(data, resource, column, diffs);
}

/**
 * @param {Overview} data
 * @param {Miss} miss
 * @returns {Child[]}
 */
function missPanel(data, { reason, candidates }) {
  const links = candidates.slice(0, MOST_LISTED).map(({ resource, column }) =>
    link(addressOf(data, resource, column), "event", data.resources[resource].urn));
  return [element("h4", "", "This link cannot be followed"), element("p", "", reason), ...links];
}

/**
 * @param {Overview} data
 * @param {number} index
 * @param {number} column
 * @param {VersionDiff | undefined} diffs
 * @returns {Child[]}
 */
function diffPanel(data, index, column, diffs) {
  const resource = data.resources[index], run = data.columns[column];
  const action = actionAt(resource, column), diff = diffs?.resources[index];
  const present = lifeOf(resource, data.columns.length).some(([first, last]) => first <= column && column <= last);
  const names = [resource.urn, ...(resource.formerly ?? [])];
  const copies = diffs?.oldCopies?.filter((copy) => names.includes(copy.urn)) ?? [];
  const left = copies.length > 0 && `${listOf(copies.map((copy) => `the old ${resource.type}${copy.id ? ` with id ${copy.id}` : ""}`))} left the state`;
  const what = action ? wordsFor(action) : left || (run.gap ? "unknown" : present ? "unchanged" : "not in the state");
  return [
    element("h4", "", link(addressOf(data, index, NONE), "", resource.name), " ", element("span", "faint", resource.type)),
    element("p", "", `${what} in version ${run.version}`),
    runLine(data, run),
    ...notesOf(diff?.notes),
    ...changeBlocks(diff?.changes),
    ...notesOf([
      diff?.omitted ? `and ${counted(diff.omitted, "more change")}; the command lists them` : "",
      diff?.bookkeeping ? `${counted(diff.bookkeeping, "change")} of the provider's bookkeeping left out; the command lists all` : "",
      action && !diff ? "This page holds only the diffs of newer versions. The command shows this one." : "",
    ]),
    action ? oldCopyList(copies) : notesOf([...new Set(copies.map((copy) => copy.note))])[0],
    related(data, (mark) => mark.resource === index && mark.first <= column && column <= mark.last),
    (action || left) && command(data, "log", resource.argument, "--since", run.version, "--until", run.version, "--all"),
  ];
}

/**
 * @param {Overview} data
 * @param {number} index
 * @param {Blame} blame
 * @returns {Child[]}
 */
function blamePanel(data, index, blame) {
  const resource = data.resources[index];
  const lineOf = (/** @type {string} */ version) => {
    const run = blame.older?.[version] ?? data.columns.find((column) => column.version === version);
    return run && runLine(data, run, index);
  };
  const groups = [...Map.groupBy(blame.properties, (property) => property.version)].flatMap(([version, properties]) => {
    const lastSet = [...Map.groupBy(properties, (property) => property.lastSet)].map(([set, read]) =>
      set && element("div", "last-set", element("p", "faint", `${listOf(read.map((property) => property.name))} last set in`), lineOf(set)));
    return [lineOf(version), ...properties.flatMap((property, i) => propertyLines(property, properties[i - 1])), ...lastSet];
  });
  return [
    element("h4", "", resource.name, " ", element("span", "faint", resource.type)),
    element("code", "urn", resource.urn),
    ...notesOf([
      [resource.id && `id ${resource.id}`, blame.source && `declared in ${blame.source}`].filter(Boolean).join(" · "),
      data.columns.length === 0 ? `This page covers no version. This is how the resource stood in ${blame.at}.` : "",
      blame.removed ? "It has left the state. These are its last properties." : "",
      groups.length > 0 ? "Each property stands under the run that last changed it." : "It has no property to show.",
    ]),
    ...groups,
    ...notesOf([
      blame.omitted ? `and ${blame.omitted} more; the command lists them` : "",
      blame.bookkeeping ? `${counted(blame.bookkeeping, "output")} of the provider's bookkeeping left out; the command shows them with --all` : "",
    ]),
    related(data, (mark) => mark.resource === index),
    command(data, "blame", resource.argument, "--at", blame.at),
  ];
}

/**
 * @param {Property} property
 * @param {Property | undefined} above
 */
function propertyLines(property, above) {
  const inside = [...changeBlocks(property.inside), ...notesOf([property.omitted ? `and ${counted(property.omitted, "more place")}` : ""])];
  return [
    element("p", "property", element("span", "faint", property.name), " ", property.value),
    ...notesOf(above?.note === property.note ? [] : [property.note]),
    inside.length > 0 && element("div", "inner", ...inside),
  ];
}

/** @param {Action} action */
function wordsFor(action) {
  return action === "bookkeeping" ? "only the provider's bookkeeping changed" : action === "respelled" ? "changed in format only" : action;
}

/** @param {string[]} names */
function listOf(names) {
  const shown = names.length > 4 ? [...names.slice(0, 3), `${names.length - 3} more`] : names;
  return new Intl.ListFormat("en-GB").format(shown);
}

/**
 * @param {Overview} data
 * @param {number} column
 * @param {VersionDiff | undefined} diffs
 * @returns {Child[]}
 */
function runPanel(data, column, diffs) {
  const run = data.columns[column];
  const order = ["replaced", "deleted", "changed", "created", "renamed", "respelled", "touched"];
  const all = data.resources.flatMap((resource, index) => {
    const action = actionAt(resource, column);
    return action ? [{ resource, index, action }] : [];
  });
  const kept = all.filter((event) => event.action === "bookkeeping").map((event) => event.resource.name);
  const events = all.filter((event) => event.action !== "bookkeeping").sort((a, b) => order.indexOf(a.action) - order.indexOf(b.action));
  const listed = events.slice(0, MOST_LISTED).map(({ resource, index, action }) =>
    link(addressOf(data, index, column), "event", iconOf(action), element("span", "", resource.name, " ", element("span", "faint", `${resource.type} ${wordsFor(action)}`))));
  return [
    element("h4", "", `Version ${run.version}`),
    runLine(data, run),
    ...notesOf([run.gap && `Its state is not in the index (${run.gap}).`, ...(run.notes ?? [])]),
    ...changeBlocks(run.config),
    events.length > 0 && element("div", "run", element("p", "faint", counted(events.length, "resource")), ...listed),
    ...notesOf([
      events.length > listed.length ? `and ${events.length - listed.length} more; the command lists them` : "",
      kept.length > 0 ? `Only the provider's bookkeeping changed in ${listOf(kept)}.` : "",
      run.oldCopies && !diffs ? `${oldCopiesLeft(run.oldCopies)}; the command lists them` : "",
      all.length === 0 && !run.oldCopies && !run.gap ? "No resource changed." : "",
    ]),
    oldCopyList(diffs?.oldCopies),
    related(data, (mark) => mark.first <= column && column <= mark.last),
    !run.gap && command(data, "diff", run.version),
  ];
}

/** @param {number} count */
function oldCopiesLeft(count) {
  return `${count} old ${count === 1 ? "copy" : "copies"} left the state`;
}

/** @param {OldCopy[]} copies */
function oldCopyList(copies = []) {
  const lines = copies.slice(0, MOST_LISTED).map(({ name, type, id }) =>
    element("p", "event", iconOf("deleted"), element("span", "", name, " ", element("span", "faint", type, id && `, id ${id}`))));
  const more = copies.length > lines.length ? `and ${copies.length - lines.length} more; the command lists them` : "";
  return copies.length > 0 && element("div", "run",
    element("p", "faint", oldCopiesLeft(copies.length)), ...lines, ...notesOf([more, ...new Set(copies.map((copy) => copy.note))]));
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
      element("span", "faint", run.time && ` · ${run.time} UTC${run.timeNote ?? ""}`)),
    element("p", "", run.message),
    element("p", "faint", run.kind === "refresh" ? "read from the cloud" : run.by),
    run.afterGap && element("p", "faint", "or an earlier version, whose state is not in the index"));
}

/**
 * The places within one string stand under one name.
 * @param {Change[]} changes
 */
function changeBlocks(changes = []) {
  const side = (/** @type {string} */ tag, /** @type {Excerpt | undefined} */ parts) =>
    parts && element(tag, "", parts[0], element("mark", "", parts[1]), parts[2]);
  return changes.map((change, i) => element("div", "change",
    change.name !== changes[i - 1]?.name && change.name && element("code", "path", change.name),
    change.place && element("code", "place", change.place), " ", element("span", "faint", change.remark),
    change.gist && element("code", "gist", change.gist), side("del", change.old), side("ins", change.new),
    change.lines && element("div", "statement", ...change.lines.map(({ sign, text }) => element(sign === "+" ? "ins" : sign ? "del" : "code", "", text)))));
}

/**
 * Links to the findings that have a mark which passes a test.
 * @param {Overview} data
 * @param {(mark: Mark) => boolean} test
 */
function related(data, test) {
  const links = data.bands.flatMap((band) => band.findings.filter((finding) => finding.marks.some(test)).map((finding) =>
    link("#" + finding.id, "related", element("span", "tag " + band.tone, band.tag), finding.summary)));
  const rest = links.slice(MOST_RELATED);
  const more = link("#findings", "related rest-of-findings", `and ${counted(rest.length, "more finding")}`);
  more.addEventListener("click", (event) => {
    event.preventDefault();
    event.stopPropagation();
    more.replaceWith(...rest);
    rest[0].focus();
  });
  return links.length > 0 && element("div", "run", ...links.slice(0, MOST_RELATED), rest.length > 0 && more);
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
  const code = element("code", "", ...parts.flatMap((part, i) => [i > 0 && " ", element("span", "", part)]));
  return element("div", "command", code, copyButton(code));
}
