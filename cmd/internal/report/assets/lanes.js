// Draws the lanes of the picture as SVG. The style sheet gives each class its colour.

const LANE_HEIGHT = 22;
const MIDDLE = LANE_HEIGHT / 2;
const AXIS_HEIGHT = 52;
/** Room at both ends of a lane, for the marks and labels of the outer columns. */
const MARGIN = 16;
const LETTER_WIDTH = 6.4;

/** @typedef {(x: number, y: number, r: number) => string} Shape */

/** @type {Shape} */
const circle = (x, y, r) => `M${x - r} ${y}a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0`;
/** @type {Shape} */
const diamond = (x, y, r) => `M${x - r} ${y}l${r} ${-r}l${r} ${r}l${-r} ${r}z`;
/** @type {Shape} */
const triangle = (x, y, r) => `M${x} ${y - r}l${r} ${1.8 * r}h${-2 * r}z`;

/** @type {Record<Action, Shape>} */
const SHAPES = {
  created: (x, y, r) => `M${x - r} ${y}h${2 * r}M${x} ${y - r}v${2 * r}`,
  changed: circle,
  respelled: (x, y, r) => circle(x, y, r * 0.8),
  replaced: (x, y, r) => diamond(x, y, r + 2),
  deleted: (x, y, r) => `M${x - r} ${y - r}l${2 * r} ${2 * r}m0 ${-2 * r}l${-2 * r} ${2 * r}`,
  renamed: (x, y, r) => `M${x - r} ${y - r}l${2 * r} ${r}l${-2 * r} ${r}z`,
  touched: (x, y, r) => circle(x, y, r / 2),
  bookkeeping: (x, y, r) => `M${x - r * 0.7} ${y}h${r * 1.4}`,
};

/** One strip of the picture. It gathers shapes into one path for each class, in the order of first use. */
class Lane {
  /**
   * @param {number} columns
   * @param {number} step The width of a column.
   */
  constructor(columns, step) {
    this.step = step;
    this.width = columns * step + 2 * MARGIN;
    this.radius = Math.min(Math.max(step * 0.3, 1.6), 4);
    /** @type {Map<string, string>} */
    this.paths = new Map();
    /** @type {SVGElement[]} */
    this.texts = [];
    /** @type {[number, number][]} */
    this.taken = [];
  }

  /** @param {number} column */
  x(column) {
    return Math.round((MARGIN + (column + 0.5) * this.step) * 10) / 10;
  }

  /**
   * @param {string} className
   * @param {string} path
   */
  add(className, path) {
    this.paths.set(className, (this.paths.get(className) ?? "") + path);
  }

  /**
   * Fills whole columns, and at least a few pixels.
   * @param {string} className
   * @param {{first: number, last: number}} span
   * @param {number} top
   * @param {number} height
   */
  fill(className, { first, last }, top, height) {
    const width = Math.max((last - first + 1) * this.step, className.startsWith("shade") ? 1 : 5);
    this.add(className, `M${this.x((first + last) / 2) - width / 2} ${top}h${width}v${height}h${-width}z`);
  }

  /**
   * @param {string} className
   * @param {number} x
   * @param {number} y
   * @param {string} text
   */
  write(className, x, y, text) {
    this.texts.push(svgElement("text", { class: className, x, y }, text));
  }

  /**
   * Keeps words off some columns, and off a margin around them.
   * @param {number} first
   * @param {number} last
   * @param {number} margin
   */
  take(first, last, margin) {
    this.taken.push([this.x(first) - margin, this.x(last) + margin]);
  }

  /**
   * Puts a word beside a span, on a side where it covers no mark and no other word, if there is one.
   * @param {string} className
   * @param {{first: number, last: number}} span
   * @param {string} word
   */
  label(className, { first, last }, word) {
    const width = word.length * LETTER_WIDTH;
    const free = (/** @type {number} */ x) => x > 0 && x + width < this.width && this.taken.every(([from, to]) => to < x || from > x + width);
    const x = [11, this.step / 2 + 5].flatMap((gap) => [this.x(last) + gap, this.x(first) - gap - width]).find(free);
    if (x === undefined) return false;
    this.taken.push([x - 14, x + width + 14]);
    this.write("word " + className, x, MIDDLE + 3.5, word);
    return true;
  }

  svg(height = LANE_HEIGHT) {
    const svg = svgElement("svg", { width: this.width, height, "aria-hidden": "true" });
    for (const [className, d] of this.paths) svg.append(svgElement("path", { class: className, d }));
    svg.append(...this.texts);
    return svg;
  }
}

/**
 * @param {Overview} data
 * @param {Row} row
 * @param {number} step
 * @param {Set<string>} said The words that the rows above have, which are not repeated.
 */
function drawRow(data, row, step, said) {
  const lane = new Lane(data.columns.length, step);
  const { band } = row.part, look = band?.look;
  // What many resources did is a blur, so a folded row shows its findings alone.
  const resource = row.folded ? undefined : data.resources[row.resources[0]];
  const isReplaced = (/** @type {Mark} */ mark) => mark.resource !== NONE && actionAt(data.resources[mark.resource], mark.first) === "replaced";
  const marks = [...new Map(row.marks.map((mark) => [`${mark.first} ${mark.last} ${mark.origin}`, mark])).values()];
  const flips = look === "zigzag" ? marks.map((mark) => mark.first).sort((a, b) => a - b) : [];
  const once = (/** @type {string} */ key) => !said.has(key) && Boolean(said.add(key));

  for (const [first, last] of resource ? lifeOf(resource, data.columns.length) : []) lane.add("life", `M${lane.x(first)} ${MIDDLE}H${lane.x(last)}`);
  for (const { column, from, up, down } of row.chains) {
    lane.add("chain", `M${lane.x(from)} ${MIDDLE}H${lane.x(column)}M${lane.x(column)} ${up ? 0 : MIDDLE}V${down ? LANE_HEIGHT : MIDDLE}`);
    lane.take(from, column, 5);
  }
  // Where marks are specks, a finding's word matters more.
  for (const column of step >= 4 ? resource?.columns ?? [] : []) lane.take(column, column, 5);
  for (const mark of marks) lane.take(mark.first, mark.last, look === "block" || look === "bar" ? step / 2 : 5);
  drawZigzag(lane, flips);
  if (band) for (const mark of marks) drawMark(lane, band, mark, once);
  if (row.folded && look === "chain") {
    const replaced = new Set(row.marks.filter(isReplaced).map((mark) => mark.first));
    for (const { first } of marks) {
      const action = replaced.has(first) ? "replaced" : "changed";
      lane.add(action, SHAPES[action](lane.x(first), MIDDLE, lane.radius));
    }
  }

  const covered = new Set(look === "triangle" ? marks.map((mark) => mark.first) : flips);
  const crowded = flips.length > 0 || marks.some((mark) => mark.origin);
  resource?.columns.forEach((column, i) => {
    const action = resource.actions[i];
    if (covered.has(column) && (look === "triangle" || action !== "replaced")) return;
    lane.add(action, SHAPES[action](lane.x(column), MIDDLE, lane.radius));
    const telling = look === "chain" && row.marks.some((mark) => mark.first === column) && (action === "replaced" || action === "changed");
    const word = telling && action === "changed" ? "only updated" : action === "respelled" ? "format only" : action;
    if (said.has(word) || crowded || (step < 30 && !telling)) return;
    if (lane.label(telling ? "of-chain" : "", { first: column, last: column }, word)) said.add(word);
  });
  return lane.svg();
}

/**
 * @param {Lane} lane
 * @param {number[]} flips
 */
function drawZigzag(lane, flips) {
  // Flips that are closer than this would run together into a bar.
  const leastGap = 4;
  let last = -Infinity, turns = 0;
  for (const x of flips.map((column) => lane.x(column))) {
    if (x - last < leastGap) continue;
    const y = MIDDLE + (turns % 2 ? 5 : -5);
    // A value holds until just before the next flip.
    lane.add("zigzag", turns++ ? `H${Math.max(last, x - Math.max(lane.step * 0.4, leastGap))}L${x} ${y}` : `M${x} ${y}`);
    if (lane.step >= 8 || flips.length < 30) lane.add("flip", circle(x, y, Math.max(lane.radius * 0.8, 2)));
    last = x;
  }
}

/**
 * @param {Lane} lane
 * @param {Band} band
 * @param {Mark} mark
 * @param {(key: string) => boolean} once
 */
function drawMark(lane, { look, word }, mark, once) {
  const x = lane.x(mark.first);
  const say = (/** @type {string} */ className) => once(`${word} ${mark.first}`) && lane.label(className, mark, word);
  switch (look) {
    case "zigzag":
      break;
    case "chain":
      if (mark.origin) lane.add("origin", circle(x, MIDDLE, 8));
      if (mark.origin && lane.texts.length === 0) lane.label("of-chain", mark, "began here");
      break;
    case "triangle":
      lane.add("drift", triangle(x, MIDDLE, 6.5));
      say("of-warning");
      break;
    case "bar":
      lane.fill("pending", mark, 2, LANE_HEIGHT - 4);
      say("of-warning");
      break;
    case "block":
      if (!mark.origin && mark.resource !== NONE) {
        lane.fill("broken", mark, 0, LANE_HEIGHT);
        say("of-fault");
        break;
      }
      lane.fill("fault", mark, 3, LANE_HEIGHT - (mark.origin ? 3 : 6));
      if ((mark.last - mark.first + 1) * lane.step >= word.length * LETTER_WIDTH + 8) {
        once(`${word} ${mark.first}`);
        lane.write("inside", lane.x((mark.first + mark.last) / 2), MIDDLE + 4, word);
      } else if (once(mark.resource === NONE ? word : `${word} ${mark.first}`)) {
        lane.label("of-fault", mark, word);
      }
  }
}

/**
 * @param {Column[]} columns
 * @param {number} step
 */
function drawAxis(columns, step) {
  const lane = new Lane(columns.length, step);
  const room = columns.reduce((longest, column) => Math.max(longest, column.version.length), 1) * 8 + 10;
  const every = [1, 2, 5, 10, 20, 50, 100, 200, 500, 1000, 2000].find((n) => n * step >= (n > 2 ? room * 1.5 : room)) ?? 5000;
  let day = "", dayEnds = -Infinity;
  columns.forEach((column, i) => {
    const x = lane.x(i), today = column.time?.slice(0, 10) ?? day;
    if (today !== day && x > dayEnds && x < lane.width - 64) {
      lane.write("", Math.max(x - 10, 4), 14, today);
      [day, dayEnds] = [today, x + 130];
    }
    const number = /^\d+$/.test(column.version) ? Number(column.version) : i + 1;
    if (number % every === 0) lane.write(column.failed && every === 1 ? "version failed" : "version", x, 30, column.version);
    const word = column.gap ? "no state" : column.failed ? "failed" : column.kind === "update" ? "" : column.kind;
    if (word && step >= word.length * 5.4) lane.write(column.failed ? "kind failed" : "kind", x, 44, word);
    if (column.failed) lane.fill("strip-failed", { first: i, last: i }, AXIS_HEIGHT - 3, 2);
  });
  return lane.svg(AXIS_HEIGHT);
}

/** @param {Column} column */
function shadeOf(column) {
  return column.gap ? "gap" : column.failed ? "failed" : column.kind === "refresh" ? "refresh" : "";
}

/**
 * Shades the columns of refreshes, failed runs and missing states, behind all rows.
 * @param {Column[]} columns
 * @param {number} step
 */
function drawBackdrop(columns, step) {
  const lane = new Lane(columns.length, step);
  columns.forEach((column, i) => {
    const shade = shadeOf(column);
    if (shade && (step >= 4 || shade === "gap")) lane.fill("shade-" + shade, { first: i, last: i }, 0, 1);
  });
  const svg = lane.svg(1);
  svg.setAttribute("class", "backdrop");
  svg.setAttribute("viewBox", `0 0 ${lane.width} 1`);
  svg.setAttribute("preserveAspectRatio", "none");
  return svg;
}
