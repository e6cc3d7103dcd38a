// The URL fragment says what is shown, so every view can be linked to.

/**
 * @typedef {{resource: number, column: number, finding?: Trace}} Place
 * @typedef {{reason: string, candidates: Place[]}} Miss Why an address leads nowhere, and what it may have meant.
 */

/**
 * Returns the fragment of a resource's blame, a version's run, or the diff where the two meet.
 * @param {Overview} data
 * @param {number} resource
 * @param {number} column
 */
function addressOf(data, resource, column) {
  const address = new URLSearchParams();
  if (resource !== NONE) address.set("resource", data.resources[resource].argument);
  if (column !== NONE) address.set("version", data.columns[column].version);
  return "#" + address;
}

/**
 * Returns what a fragment names in the picture, or undefined if it is not about the picture.
 * @param {Overview} data
 * @param {string} fragment Without the "#".
 * @returns {Place | Miss | undefined}
 */
function placeOf(data, fragment) {
  const address = new URLSearchParams(fragment);
  const shown = address.get("show"), name = address.get("resource"), version = address.get("version");
  if (shown !== null) return placeOfFinding(data, shown);
  if (/^[a-z]+-[0-9a-f]{10}$/.test(fragment) && !document.getElementById(fragment)) return placeOfFinding(data, fragment);
  if (name === null && version === null) return undefined;

  const column = version === null ? NONE : columnNamed(data, version);
  const resources = name === null ? [NONE] : resourcesNamed(data, name);
  const candidates = resources.filter((resource) => resource !== NONE).map((resource) => ({ resource, column }));
  if (resources.length === 0) return { reason: `This page has no resource "${name}".`, candidates };
  if (version !== null && column === NONE) return { reason: `This page has no version "${typed(version)}". ${extentOf(data)}`, candidates };
  if (resources.length > 1) return { reason: `"${name}" fits ${resources.length} resources.`, candidates };
  return { resource: resources[0], column };
}

/**
 * @param {Overview} data
 * @param {string} id
 * @returns {Place | Miss}
 */
function placeOfFinding(data, id) {
  const listed = document.getElementById(id)?.closest(".finding")?.id;
  const finding = data.bands.flatMap((band) => band.findings).find((trace) => trace.id === listed);
  if (finding) return { resource: finding.marks[0].resource, column: finding.marks[0].first, finding };
  const reason = listed
    ? `The finding ${id} has no mark in the versions that this page covers.`
    : `This page has no finding "${id}". It may be of another stack or time, or among those that the page leaves out.`;
  return { reason, candidates: [] };
}

/**
 * A "+" that was typed into an address is read as a space.
 * @param {string} text
 */
function typed(text) {
  return text.replaceAll(" ", "+");
}

/**
 * @param {Overview} data
 * @param {string} version
 */
function columnNamed({ columns }, version) {
  return columns.findIndex((column) => column.version === typed(version).replace(/^v/, ""));
}

/**
 * Returns the resources that fit the most exact way to name any.
 * @param {Overview} data
 * @param {string} text
 */
function resourcesNamed({ resources }, text) {
  /** @type {((resource: Resource) => (string | undefined)[])[]} */
  const ways = [
    (r) => [r.argument],
    (r) => [r.urn],
    (r) => r.formerly ?? [],
    (r) => [r.name, `${r.type}::${r.name}`, `${r.type} ${r.name}`],
    (r) => [r.id],
  ];
  for (const namesOf of ways) {
    const fitting = [...resources.keys()].filter((i) => namesOf(resources[i]).some((name) => name === text || name === typed(text)));
    if (fitting.length > 0) return fitting;
  }
  return [];
}

/** @param {Overview} data */
function extentOf({ columns }) {
  if (columns.length === 0) return "It covers none.";
  const first = columns[0].version, last = columns[columns.length - 1].version;
  return first === last ? `It covers only ${first}.` : `It covers ${first} to ${last}.`;
}
