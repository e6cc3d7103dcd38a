// The data that hist packed into the page. picture.go and details.go declare the same types.

/**
 * @typedef {"created" | "changed" | "replaced" | "deleted" | "renamed" | "respelled" | "touched"} Action
 * @typedef {[shared: string, differing: string, shared: string]} Excerpt
 * @typedef {{name: string, old?: Excerpt, new?: Excerpt, remark?: string}} Change
 * @typedef {{version: string, kind: string, operation: string, failed?: boolean, time?: string, by?: string, message?: string}} Run
 * @typedef {Run & {gap?: string, notes?: string[], config?: Change[]}} Column
 * @typedef {{name: string, type: string, urn: string, id?: string, argument: string, earlier?: boolean, columns: number[], actions: Action[]}} Resource
 * @typedef {{resource: number, first: number, last: number, origin?: boolean}} Mark
 * @typedef {{id: string, summary: string, path?: string, marks: Mark[]}} Trace
 * @typedef {{kind: string, tag: string, tone: string, title: string, findings: Trace[]}} Band
 * @typedef {{columns: Column[], resources: Resource[], bands: Band[], perPack: number, selector: string}} Overview
 * @typedef {{version: string, name: string, value: string, note?: string}} Property
 * @typedef {{notes?: string[], changes?: Change[], omitted?: number}} CellDiff
 * @typedef {{source?: string, removed?: boolean, properties: Property[], omitted?: number, older?: Record<string, Run>, diffs: Record<number, CellDiff>}} Details
 */

/** Stands for no resource or no column. */
const NONE = -1;

/**
 * @template T
 * @param {Element} holder
 * @returns {Promise<T>}
 */
function unpack(holder) {
  const text = atob(holder.textContent ?? "");
  const bytes = new Uint8Array(text.length).map((_, i) => text.charCodeAt(i));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

/** @type {Map<number, Promise<Details[]>>} */
const unpacked = new Map();

/**
 * @param {Overview} data
 * @param {number} resource
 * @returns {Promise<Details>}
 */
async function detailsOf(data, resource) {
  const number = Math.floor(resource / data.perPack);
  const pack = unpacked.get(number) ?? unpack(document.querySelectorAll("data.pack")[number]);
  unpacked.set(number, pack);
  return (await pack)[resource % data.perPack];
}

/**
 * Returns the spans of columns in which a resource was in the state. One that is still there ends
 * past the last column.
 * @param {Resource} resource
 * @param {number} columns
 * @returns {[first: number, last: number][]}
 */
function lifeOf(resource, columns) {
  /** @type {[number, number][]} */
  const spans = resource.earlier ? [[-0.5, columns - 0.5]] : [];
  resource.actions.forEach((action, i) => {
    if (action === "created") spans.push([resource.columns[i], columns - 0.5]);
    if (action === "deleted") spans[spans.length - 1][1] = resource.columns[i];
  });
  return spans;
}

/**
 * Returns the URL fragment of a resource's blame, a version's run, or the diff where the two meet.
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
