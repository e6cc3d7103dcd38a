// Wires the page together.

/** Opens the finding that the fragment names, and whatever it is folded into. */
function openFinding() {
  const target = document.getElementById(location.hash.slice(1));
  const finding = target?.closest("details");
  for (let around = finding; around; around = around.parentElement?.closest("details")) around.open = true;
  finding?.scrollIntoView();
  finding?.querySelector("summary")?.focus({ preventScroll: true });
}

class Explorer {
  /** @param {Overview} data */
  constructor(data) {
    this.data = data;
    this.filter = /** @type {HTMLInputElement} */ (byId("filter"));
    this.picture = new Picture(data, byId("picture"), (resource, column, byKey) => this.choose(resource, column, byKey));
    /** Counts the panels asked for, so that a slow one does not replace a later one. */
    this.asked = 0;
    /** Whether the last choice was made with a key. */
    this.walking = false;

    byId("legend").append(...drawLegend(data));
    this.filter.addEventListener("input", () => this.applyFilter());
    byId("zoom-in").addEventListener("click", () => this.picture.magnify(2));
    byId("zoom-out").addEventListener("click", () => this.picture.magnify(0.5));
    byId("close").addEventListener("click", () => this.close());
    addEventListener("keydown", (event) => this.press(event));
    addEventListener("hashchange", () => this.follow());
    byId("unscripted").hidden = true;
    byId("controls").hidden = byId("stage").hidden = false;
    this.applyFilter();
    this.follow();
    // The browser has scrolled while the picture had no height.
    if (location.hash === "#history") byId("history").scrollIntoView();
  }

  applyFilter() {
    const { resources } = this.data;
    this.picture.filter(this.filter.value);
    const passing = [...resources.keys()].filter(this.picture.passes).length;
    byId("count").textContent = this.filter.value.trim() && `${passing} of ${resources.length}`;
  }

  /**
   * Each click is a step that Back undoes. A walk with the arrow keys is one step.
   * @param {number} resource
   * @param {number} column
   * @param {boolean} byKey
   */
  choose(resource, column, byKey) {
    const isNothing = resource === NONE && column === NONE;
    const address = isNothing ? "#history" : addressOf(this.data, resource, column);
    if (byKey && this.walking) history.replaceState(null, "", address);
    else if (address !== location.hash) history.pushState(null, "", address);
    this.walking = byKey;
    this.open(isNothing ? undefined : panelOf(this.data, resource, column));
  }

  /** Shows the place in the picture that the fragment names, and closes the panel if it names none. */
  follow() {
    const place = placeOf(this.data, location.hash.slice(1));
    this.walking = false;
    if (!place || "reason" in place) {
      this.picture.show(NONE, NONE);
      this.open(place && missPanel(this.data, place));
      if (place) byId("history").scrollIntoView();
      return;
    }
    const { resource, column, finding } = place;
    if (finding ? this.filter.value : resource !== NONE && !this.picture.passes(resource)) {
      this.filter.value = "";
      this.applyFilter();
    }
    this.open(panelOf(this.data, resource, column));
    this.picture.show(resource, column, finding);
    byId("history").scrollIntoView();
    this.picture.view.focus({ preventScroll: true });
  }

  /** @param {Child[] | Promise<Child[]> | undefined} content Undefined closes the panel. */
  async open(content) {
    const panel = byId("panel"), turn = ++this.asked;
    const opens = panel.hidden;
    panel.hidden = !content;
    this.picture.refit();
    if (!content) return;
    // As a sheet, the panel would cover the choice unless the picture is at the top.
    if (opens || getComputedStyle(panel).position === "fixed") byId("history").scrollIntoView();
    const children = await content;
    if (turn !== this.asked) return;
    byId("details").replaceChildren(element("div", "", ...children));
    panel.scrollTop = 0;
  }

  close() {
    this.choose(NONE, NONE, false);
    this.picture.view.focus({ preventScroll: true });
  }

  /** @param {KeyboardEvent} event */
  press(event) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    /** @type {Record<string, () => void>} */
    const keys = event.target === this.filter
      ? { Enter: () => this.enterPicture(), ArrowDown: () => this.enterPicture() }
      : {
        "/": () => this.filter.focus(),
        "+": () => this.picture.magnify(2),
        "=": () => this.picture.magnify(2),
        "-": () => this.picture.magnify(0.5),
        Escape: () => byId("panel").hidden || this.close(),
      };
    if (!Object.hasOwn(keys, event.key)) return;
    event.preventDefault();
    keys[event.key]();
  }

  enterPicture() {
    this.picture.view.focus();
    this.picture.choose(0, NONE);
  }
}

/** A click in the picture moves things, so the second of a double click would hit something else. */
function ignoreSecondClicks() {
  let inPicture = false;
  const screen = (/** @type {MouseEvent} */ event) => {
    if (event.detail <= 1) {
      inPicture = byId("picture").contains(/** @type {Node} */ (event.target));
    } else if (inPicture) {
      event.preventDefault();
      event.stopPropagation();
    }
  };
  addEventListener("mousedown", screen, true);
  addEventListener("click", screen, true);
}

ignoreSecondClicks();
openFinding();
addEventListener("hashchange", openFinding);
addEventListener("click", (event) => {
  // A browser announces nothing for a link to the fragment that it already has.
  if (/** @type {Element} */ (event.target).closest("a")?.href === location.href) dispatchEvent(new Event("hashchange"));
});
unpack(byId("overview"))
  .then((data) => new Explorer(/** @type {Overview} */ (data)))
  .catch((error) => {
    byId("unscripted").textContent = `The picture cannot be drawn: the file is damaged, or the browser is too old (${error}).`;
    byId("unscripted").hidden = false;
  });
