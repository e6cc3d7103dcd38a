// Which rows the picture has: a part for each group of findings, and then the other resources.

/**
 * @typedef {object} Row
 * @property {number[]} resources One, or all those that a folded row stands for. NONE is the stack as a whole.
 * @property {boolean} folded
 * @property {Mark[]} marks
 * @property {{column: number, from: number, up: boolean, down: boolean}[]} chains The cascades that pass through it; one may join from an earlier column.
 * @property {Part} part
 *
 * @typedef {object} Part
 * @property {Band} [band]
 * @property {Map<number, Mark[]>} members The marks of each resource, in the order of the rows.
 * @property {number} limit How many rows are shown before the rest is folded.
 */

const ROWS_OF_A_BAND = 12;
const ROWS_AT_A_TIME = 200;

/**
 * @param {Overview} data
 * @returns {Part[]}
 */
function partsOf(data) {
  /** @type {Part[]} */
  const parts = data.bands.map((band) => {
    /** @type {Map<number, Mark[]>} */
    const members = new Map();
    for (const mark of band.findings.flatMap((finding) => finding.marks)) {
      if (!members.has(mark.resource)) members.set(mark.resource, []);
      members.get(mark.resource)?.push(mark);
    }
    return { band, members, limit: ROWS_OF_A_BAND };
  });
  const changes = data.resources.map((r) => r.actions.filter((action) => action !== "created").length);
  const others = [...data.resources.keys()]
    .filter((resource) => !parts.some((part) => part.members.has(resource)))
    .sort((a, b) => changes[b] - changes[a]);
  return [...parts, { members: new Map(others.map((resource) => [resource, []])), limit: ROWS_AT_A_TIME }];
}

/**
 * @param {Part} part
 * @param {(resource: number) => boolean} passes
 * @returns {Row[]}
 */
function rowsOf(part, passes) {
  const resources = [...part.members.keys()].filter(passes);
  const shown = resources.length <= part.limit + 4 ? resources.length : part.limit;
  const sets = resources.slice(0, shown).map((resource) => [resource]);
  if (shown < resources.length) sets.push(resources.slice(shown));
  /** @type {Row[]} */
  const rows = sets.map((set, i) => ({
    resources: set, folded: i === shown, marks: set.flatMap((resource) => part.members.get(resource) ?? []), chains: [], part,
  }));
  if (part.band?.look === "chain") addChains(part.band, rows);
  return rows;
}

/**
 * Joins the rows of each cascade, from the first to the last.
 * @param {Band} band
 * @param {Row[]} rows
 */
function addChains(band, rows) {
  const places = new Map(rows.flatMap((row, i) => row.resources.map((resource) => [resource, i])));
  for (const { marks } of band.findings) {
    const column = marks.reduce((latest, mark) => Math.max(latest, mark.last), 0);
    const starts = new Map(marks.flatMap(({ resource, first }) => (places.has(resource) ? [[places.get(resource) ?? 0, first]] : [])));
    const joined = [...starts.keys()].sort((a, b) => a - b);
    const top = joined[0], bottom = joined[joined.length - 1];
    for (let i = top; i <= bottom; i++) rows[i].chains.push({ column, from: starts.get(i) ?? column, up: i > top, down: i < bottom });
  }
}

/**
 * Returns the columns of a row at which there is something to see, in order.
 * @param {Overview} data
 * @param {Row} row
 */
function stopsOf(data, row) {
  const events = row.resources.flatMap((resource) => data.resources[resource]?.columns ?? []);
  return [...new Set([...events, ...row.marks.map((mark) => mark.first)])].sort((a, b) => a - b);
}

/**
 * Returns a test for the resources that hold every word of a filter.
 * @param {Overview} data
 * @param {string} filter
 * @returns {(resource: number) => boolean}
 */
function matcher(data, filter) {
  const words = filter.toLowerCase().split(/\s+/).filter(Boolean);
  return (resource) => {
    if (words.length === 0 || resource === NONE) return words.length === 0;
    const { urn, id } = data.resources[resource];
    // Every URN holds the names of the stack and the project, so those count only in a pasted one.
    const whole = urn.toLowerCase(), own = `${whole.split("::").slice(2).join("::") || whole} ${id?.toLowerCase() ?? ""}`;
    return words.every((word) => (word.startsWith("urn:") ? whole : own).includes(word));
  };
}
