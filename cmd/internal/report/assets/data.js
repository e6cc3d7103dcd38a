// The data that hist packed into the page. The Go files beside assets declare the same types.

/**
 * @typedef {"created" | "changed" | "replaced" | "deleted" | "renamed" | "respelled" | "touched" | "bookkeeping"} Action
 * @typedef {"zigzag" | "chain" | "triangle" | "bar" | "block"} Look
 * @typedef {[shared: string, differing: string, shared: string]} Excerpt
 * @typedef {{name: string, place?: string, gist?: string, old?: Excerpt, new?: Excerpt, remark?: string, lines?: {sign?: "+" | "-", text: string}[]}} Change
 * @typedef {{version: string, kind: string, operation: string, failed?: boolean, time?: string, timeNote?: string, by?: string, message?: string, afterGap?: boolean}} Run
 * @typedef {Run & {gap?: string, notes?: string[], config?: Change[], oldCopies?: number}} Column
 * @typedef {{name: string, type: string, urn: string, id?: string, formerly?: string[], argument: string, earlier?: boolean, columns: number[], actions: Action[]}} Resource
 * @typedef {{resource: number, first: number, last: number, origin?: boolean}} Mark
 * @typedef {{id: string, summary: string, path?: string, marks: Mark[]}} Trace
 * @typedef {{look: Look, word: string, noun: string, tag: string, tone: string, title: string, findings: Trace[]}} Band
 * @typedef {{columns: Column[], resources: Resource[], bands: Band[], perPack: number, selector: string}} Overview
 * @typedef {{version: string, name: string, value: string, note?: string, inside?: Change[], omitted?: number, lastSet?: string}} Property
 * @typedef {{at: string, source?: string, removed?: boolean, properties: Property[], omitted?: number, bookkeeping?: number, older?: Record<string, Run>}} Blame
 * @typedef {{notes?: string[], changes?: Change[], omitted?: number, bookkeeping?: number}} CellDiff
 * @typedef {{urn: string, name: string, type: string, id?: string, note?: string}} OldCopy
 * @typedef {{resources: Record<number, CellDiff>, oldCopies?: OldCopy[]}} VersionDiff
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

/** @type {Map<Element, Promise<unknown>>} */
const unpacked = new Map();

/**
 * @template T
 * @param {Element} holder
 */
function unpackOnce(holder) {
  if (!unpacked.has(holder)) unpacked.set(holder, unpack(holder));
  return /** @type {Promise<T[]>} */ (unpacked.get(holder));
}

/**
 * @param {Overview} data
 * @param {number} resource
 * @returns {Promise<Blame>}
 */
async function blameOf(data, resource) {
  const pack = await unpackOnce(document.querySelectorAll("data.blames")[Math.floor(resource / data.perPack)]);
  return pack[resource % data.perPack];
}

/**
 * @param {number} column
 * @returns {Promise<VersionDiff | undefined>} Undefined if the page had no room for it.
 */
async function diffsOf(column) {
  const firstOf = (/** @type {Element} */ holder) => Number(holder.getAttribute("value"));
  const holder = [...document.querySelectorAll("data.diffs")].findLast((other) => firstOf(other) <= column);
  return holder && (await unpackOnce(holder))[column - firstOf(holder)];
}

/**
 * @param {Resource} resource
 * @param {number} column
 * @returns {Action | undefined}
 */
function actionAt(resource, column) {
  return resource.actions[resource.columns.indexOf(column)];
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
