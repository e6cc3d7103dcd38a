// Wires the page together. The URL fragment says what is shown, so every view can be linked to.

function setUpTheme() {
  const button = byId("theme"), root = document.documentElement;
  const system = matchMedia("(prefers-color-scheme: dark)");
  const other = () => ((root.dataset.theme ?? (system.matches ? "dark" : "light")) === "dark" ? "light" : "dark");
  const label = () => (button.textContent = other() === "dark" ? "Dark" : "Light");
  button.addEventListener("click", () => {
    root.dataset.theme = other();
    label();
  });
  system.addEventListener("change", label);
  label();
  button.hidden = false;
}

function showAge() {
  const time = document.querySelector("time");
  if (!time) return;
  const minutes = Math.floor((Date.now() - Date.parse(time.dateTime)) / 60_000);
  const age = minutes < 120 ? counted(minutes, "minute") : minutes < 48 * 60 ? counted(Math.floor(minutes / 60), "hour") : counted(Math.floor(minutes / 1440), "day");
  if (minutes > 0) time.after(` (${age} ago)`);
}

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
    this.picture = new Picture(data, byId("picture"), (resource, column) => {
      history.replaceState(null, "", addressOf(data, resource, column));
      this.open(resource, column);
    });
    /** Counts the panels asked for, so that a slow one does not replace a later one. */
    this.asked = 0;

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
  }

  applyFilter() {
    const { resources } = this.data;
    this.picture.filter(this.filter.value);
    const passing = [...resources.keys()].filter(this.picture.passes).length;
    byId("count").textContent = this.filter.value.trim() && `${passing} of ${resources.length}`;
  }

  /** Shows the place in the picture that the fragment names. */
  follow() {
    const { data } = this;
    const address = new URLSearchParams(location.hash.slice(1));
    const finding = data.bands.flatMap((band) => band.findings).find(({ id }) => id === address.get("show"));
    const mark = finding?.marks[0];
    const resource = mark?.resource ?? data.resources.findIndex(({ argument }) => argument === address.get("resource"));
    const column = mark?.first ?? data.columns.findIndex(({ version }) => version === address.get("version"));
    if (resource === NONE && column === NONE) return;
    if (finding ? this.filter.value : resource !== NONE && !this.picture.passes(resource)) {
      this.filter.value = "";
      this.applyFilter();
    }
    this.open(resource, column);
    this.picture.show(resource, column, finding);
    byId("history").scrollIntoView();
    this.picture.view.focus({ preventScroll: true });
  }

  /**
   * @param {number} resource
   * @param {number} column
   */
  async open(resource, column) {
    const panel = byId("panel"), turn = ++this.asked;
    const opens = panel.hidden;
    panel.hidden = resource === NONE && column === NONE;
    this.picture.refit();
    if (panel.hidden) return;
    if (opens) byId("history").scrollIntoView();
    const content = await panelOf(this.data, resource, column);
    if (turn !== this.asked) return;
    byId("details").replaceChildren(element("div", "", ...content));
    panel.scrollTop = 0;
  }

  close() {
    history.replaceState(null, "", "#history");
    this.open(NONE, NONE);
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

setUpTheme();
showAge();
openFinding();
addEventListener("hashchange", openFinding);
addEventListener("click", (event) => {
  // A browser announces nothing for a link to the fragment that it already has.
  if (/** @type {Element} */ (event.target).closest("a")?.hash === location.hash) dispatchEvent(new Event("hashchange"));
});
unpack(byId("overview"))
  .then((data) => new Explorer(/** @type {Overview} */ (data)))
  .catch((error) => {
    byId("unscripted").textContent = `The picture cannot be drawn: the file is damaged, or the browser is too old (${error}).`;
    byId("unscripted").hidden = false;
  });
