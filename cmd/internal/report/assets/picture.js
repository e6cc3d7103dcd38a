// Lays out the picture, and turns clicks and keys into choices.

const WIDEST_COLUMN = 96;
/** How far, in pixels, a click may miss a mark. */
const REACH = 9;
/** On a phone a column starts out wide enough for a finger, unless there are so many that nothing would be in view. */
const FINGER = 24, MOST_FOR_FINGERS = 60;
/** A name that does not fit is cut in the middle, since names often differ only at the end. */
const NAME_END = 12;
/** What A4 and Letter have room for, in pixels, and how much of that the names get. */
const PAPER = 690, NAMES_ON_PAPER = 210;
/** Where this holds, picture.css puts each name above its lane. */
const narrow = matchMedia("screen and (max-width: 700px)");

class Picture {
  /**
   * @param {Overview} data
   * @param {HTMLElement} view
   * @param {(resource: number, column: number, byKey: boolean) => void} onChoice
   */
  constructor(data, view, onChoice) {
    this.data = data;
    this.view = view;
    this.onChoice = onChoice;
    this.parts = partsOf(data);
    this.passes = matcher(data, "");
    /** @type {Row[]} */
    this.rows = [];
    /** @type {HTMLElement[]} The line of each row. */
    this.lines = [];
    this.axis = element("div", "");
    this.cursor = element("div", "cursor");
    /** The chosen row is the axis while part is undefined, and the chosen column the name while it is NONE. */
    this.choice = { part: /** @type {Part | undefined} */ (undefined), resource: NONE, column: NONE };
    /** @type {Trace | undefined} The finding whose rows are lit. */
    this.lit = undefined;
    /** @type {number | undefined} 1 fits all columns. It is undefined until the reader zooms. */
    this.zoom = undefined;
    this.fitting = 1;
    this.step = 1;
    this.names = 0;
    this.drawnWidth = 0;
    view.addEventListener("click", (event) => this.click(event));
    view.addEventListener("mousemove", (event) => this.hover(event));
    view.addEventListener("keydown", (event) => this.press(event));
    new ResizeObserver(() => requestAnimationFrame(() => this.refit())).observe(view);
    // No script runs while a browser lays out its pages, so the picture is drawn for them beforehand.
    addEventListener("beforeprint", () => this.draw(true));
    addEventListener("afterprint", () => this.draw());
  }

  refit() {
    if (this.view.clientWidth !== this.drawnWidth) this.draw();
    this.reveal();
  }

  /** @param {boolean} onPaper Fits every version on a page, whatever the window and the zoom. */
  draw(onPaper = false) {
    const { data, view } = this;
    const { scrollTop, scrollLeft } = view, isFirst = this.drawnWidth === 0;
    this.axis = element("div", "row axis", element("div", "name", "version"));
    const sheet = element("div", "sheet", this.axis);
    view.replaceChildren(sheet);
    this.drawnWidth = view.clientWidth;
    this.names = onPaper ? NAMES_ON_PAPER : /** @type {HTMLElement} */ (this.axis.firstChild).offsetWidth;
    this.fitting = ((onPaper ? PAPER : view.clientWidth) - this.names - 2 * MARGIN - 1) / Math.max(data.columns.length, 1);
    const least = this.zoom === undefined && narrow.matches && data.columns.length <= MOST_FOR_FINGERS ? FINGER : 0;
    this.step = Math.min(onPaper ? this.fitting : Math.max(this.fitting * (this.zoom ?? 1), least), WIDEST_COLUMN);
    view.style.setProperty("--stroke", this.step < 6 ? "1.2" : "2");
    this.axis.append(drawAxis(data.columns, this.step));
    sheet.prepend(drawBackdrop(data.columns, this.step));
    this.rows = [];
    this.lines = [];
    /** @type {Set<string>} */
    const said = new Set();
    for (const part of this.parts) {
      const rows = rowsOf(part, this.passes);
      if (rows.length > 0) sheet.append(this.heading(part));
      for (const row of rows) {
        const line = element("div", row.folded ? "row more" : "row", this.nameOf(row), drawRow(data, row, this.step, said));
        line.classList.toggle("harmless", part.band?.tone === "info");
        this.rows.push(row);
        this.lines.push(sheet.appendChild(line));
      }
    }
    if (this.rows.length === 0) sheet.append(element("div", "heading", element("p", "faint", "No resource fits.")));
    view.scrollTo(isFirst ? view.scrollWidth : scrollLeft, scrollTop);
    this.markChoice();
  }

  /** @param {Part} part */
  heading({ band }) {
    const title = band
      ? [element("span", "tag " + band.tone, band.tag), link("#" + band.findings[0].id, "", band.title)]
      : [element("b", "", this.parts.length > 1 ? "Other resources" : "Resources"), element("span", "faint", "most changed first")];
    return element("div", "heading", element("p", "", ...title));
  }

  /** @param {Row} row */
  nameOf(row) {
    if (row.folded) return element("div", "name", `and ${row.resources.length} more…`);
    const resource = this.data.resources[row.resources[0]];
    if (!resource) return element("div", "name faint", "the stack");
    const paths = new Set(row.part.band?.findings.flatMap(({ path, marks }) => (path && marks[0].resource === row.resources[0] ? path : [])));
    const letters = [...resource.name], cut = letters.length > 2 * NAME_END ? letters.length - NAME_END : letters.length;
    const name = element("b", "", element("span", "start", letters.slice(0, cut).join("")), letters.slice(cut).join(""));
    return element("div", "name", name, element("small", "", resource.type), paths.size > 0 && element("i", "", listOf([...paths])));
  }

  /** Returns the index of the chosen row, which is NONE for the axis. */
  get at() {
    return this.rows.findIndex((row) => row.part === this.choice.part && row.resources.includes(this.choice.resource));
  }

  /** Returns the chosen line, unless the filter hides it. */
  get line() {
    return this.choice.part ? this.lines[this.at] : this.axis;
  }

  markChoice() {
    const { line, choice } = this;
    const lit = new Set(this.lit?.marks.map((mark) => mark.resource));
    this.lines.forEach((other, i) => {
      const { part, resources } = this.rows[i];
      other.classList.toggle("chosen", other === line);
      other.classList.toggle("lit", part === choice.part && resources.some((resource) => lit.has(resource)));
    });
    this.cursor.remove();
    if (!line || choice.column === NONE) return;
    const width = Math.max(this.step, 16);
    this.cursor.style.width = `${width}px`;
    this.cursor.style.left = `${this.names + MARGIN + (choice.column + 0.5) * this.step - width / 2}px`;
    line.append(this.cursor);
  }

  /** Scrolls the choice into view, clear of the axis and the names. */
  reveal() {
    const { view, line } = this;
    const within = (/** @type {number} */ value, /** @type {number} */ least, /** @type {number} */ most) => Math.min(Math.max(value, least), most);
    if (line && line !== this.axis) {
      view.scrollTop = within(view.scrollTop, line.offsetTop + line.offsetHeight + LANE_HEIGHT - view.clientHeight, line.offsetTop - AXIS_HEIGHT - (narrow.matches ? 0 : 2 * LANE_HEIGHT));
    }
    if (this.choice.column !== NONE) {
      const x = MARGIN + this.choice.column * this.step;
      view.scrollLeft = within(view.scrollLeft, x + this.step + 2 * MARGIN + this.names - view.clientWidth, x - 2 * MARGIN);
    }
  }

  /**
   * Shows a choice that came from a link. It stays in the chosen part, if that has the resource.
   * @param {number} resource
   * @param {number} column
   * @param {Trace} [finding]
   */
  show(resource, column, finding) {
    const holds = (/** @type {Part | undefined} */ part) =>
      finding ? part?.band?.findings.includes(finding) : resource !== NONE && part?.members.has(resource);
    const part = [this.choice.part, ...this.parts].find(holds);
    this.choice = { part, resource, column };
    this.lit = finding;
    if (part && this.rows[this.at]?.folded !== false) {
      part.limit = Math.max(part.limit, [...part.members.keys()].filter(this.passes).indexOf(resource) + 1);
      this.draw();
    }
    this.markChoice();
    if (finding && this.line) this.view.scrollTop = this.line.offsetTop;
    this.reveal();
  }

  /**
   * @param {number} at
   * @param {number} column
   * @param {boolean} byKey
   */
  choose(at, column, byKey = true) {
    const row = this.rows[at];
    this.choice = { part: row?.part, resource: row?.resources[0] ?? NONE, column };
    this.lit = undefined;
    this.markChoice();
    this.reveal();
    if (!row?.folded) this.onChoice(this.choice.resource, column, byKey);
  }

  /** @param {number} at */
  unfold(at) {
    const { part } = this.rows[at];
    part.limit = Math.max(part.limit * 3, ROWS_AT_A_TIME);
    this.draw();
  }

  /** @param {string} text */
  filter(text) {
    this.passes = matcher(this.data, text);
    this.view.scrollTop = 0;
    this.draw();
  }

  /**
   * Zooms around the chosen column, or else the middle of the view.
   * @param {number} factor
   */
  magnify(factor) {
    if (factor > 1 && this.step >= WIDEST_COLUMN) return;
    const half = (this.view.clientWidth - this.names) / 2;
    const centre = this.choice.column === NONE ? (this.view.scrollLeft + half - MARGIN) / this.step : this.choice.column + 0.5;
    this.zoom = Math.max((this.step / this.fitting) * factor, 1);
    this.draw();
    this.view.scrollLeft = MARGIN + centre * this.step - half;
  }

  /**
   * Returns the row and column under the pointer, or of a mark near it.
   * @param {MouseEvent} event
   */
  locate(event) {
    const target = /** @type {Element} */ (event.target);
    const line = /** @type {HTMLElement | null} */ (target.closest(".row"));
    if (!line) return undefined;
    const at = this.lines.indexOf(line);
    if (target.closest(".name")) return { at, column: NONE };
    const place = (event.clientX - line.getBoundingClientRect().left - this.names - MARGIN) / this.step - 0.5;
    const distance = (/** @type {number} */ column) => Math.abs(column - place) * this.step;
    const near = at === NONE ? [] : stopsOf(this.data, this.rows[at]).filter((column) => distance(column) <= REACH);
    const column = near.sort((a, b) => distance(a) - distance(b))[0] ?? Math.round(place);
    return { at, column: Math.min(Math.max(column, 0), this.data.columns.length - 1) };
  }

  /** @param {MouseEvent} event */
  click(event) {
    const place = this.locate(event);
    if (place && this.rows[place.at]?.folded) this.unfold(place.at);
    else if (place) this.choose(place.at, place.column, false);
  }

  /** @param {MouseEvent} event */
  hover(event) {
    const place = this.locate(event);
    const row = place && this.rows[place.at], run = place && this.data.columns[place.column];
    const resource = row && !row.folded ? this.data.resources[row.resources[0]] : undefined;
    const action = place && resource && actionAt(resource, place.column);
    const about = run ? [`${action ? action + " in" : "version"} ${run.version}: ${run.operation}`, run.time, run.message] : [resource?.urn];
    this.view.title = about.filter(Boolean).join("\n");
  }

  /** @param {KeyboardEvent} event */
  press(event) {
    if (event.target !== this.view || event.ctrlKey || event.metaKey || event.altKey) return;
    const { at, choice: { column } } = this;
    const stops = at === NONE || event.shiftKey ? [...this.data.columns.keys()] : [NONE, ...stopsOf(this.data, this.rows[at])];
    const down = (/** @type {number} */ rows) => this.choose(Math.min(Math.max(at + rows, NONE), this.rows.length - 1), column);
    const across = (/** @type {number | undefined} */ stop) => this.choose(at, stop ?? column);
    /** @type {Record<string, () => void>} */
    const keys = {
      ArrowDown: () => down(1),
      ArrowUp: () => down(-1),
      PageDown: () => down(15),
      PageUp: () => down(-15),
      ArrowRight: () => across(stops.find((stop) => stop > column)),
      ArrowLeft: () => across(stops.findLast((stop) => stop < column)),
      Home: () => across(stops[0]),
      End: () => across(stops.at(-1)),
      Enter: () => {
        if (this.rows[at]?.folded) this.unfold(at);
        this.choose(at, column);
      },
    };
    if (!Object.hasOwn(keys, event.key)) return;
    event.preventDefault();
    keys[event.key]();
  }
}
