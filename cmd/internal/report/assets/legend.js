// Names the marks and shades that a picture has.

/**
 * @param {string} className
 * @param {string} path
 */
function drawIcon(className, path) {
  const svg = svgElement("svg", { width: 20, height: 18, "aria-hidden": "true" });
  svg.append(svgElement("path", { class: className, d: path }));
  return svg;
}

/** @param {Action} action */
function iconOf(action) {
  return drawIcon(action, SHAPES[action](10, 9, 4));
}

/** @type {Record<Look, [className: string, path: string]>} */
const SAMPLES = {
  zigzag: ["zigzag", "M1 5h3l3 8h4l3-8h4"],
  chain: ["chain", "M10 1v16"],
  triangle: ["drift", triangle(10, 10, 6)],
  bar: ["pending", "M3 3h14v12H3z"],
  block: ["fault", "M3 3h14v12H3z"],
};

/** @param {Overview} data */
function drawLegend(data) {
  const entry = (/** @type {Element} */ icon, /** @type {string} */ words) => element("span", "", icon, words);
  const entries = [];
  for (const look of new Set(data.bands.map((band) => band.look))) {
    const bands = data.bands.filter((band) => band.look === look);
    const marks = bands.flatMap((band) => band.findings).flatMap((finding) => finding.marks);
    const nouns = [...new Set(bands.map((band) => band.noun))].join(", ");
    const isFull = (/** @type {Mark} */ mark) => mark.origin || mark.resource === NONE;
    if (look === "chain") {
      if (marks.some(isFull)) entries.push(entry(drawIcon("origin", circle(10, 9, 7)), "where a cascade began"), entry(drawIcon(...SAMPLES.chain), "what followed"));
    } else {
      const [className, path] = SAMPLES[look];
      const isPale = look === "block" && !marks.some(isFull);
      entries.push(entry(drawIcon(isPale ? "broken" : className, path), nouns));
      if (look === "block" && !isPale && !marks.every(isFull)) entries.push(entry(drawIcon("broken", path), "affected"));
    }
  }
  const used = new Set(data.resources.flatMap((resource) => [...new Set(resource.actions)]));
  for (const action of /** @type {Action[]} */ (Object.keys(SHAPES))) {
    if (used.has(action)) entries.push(entry(iconOf(action), action === "respelled" ? "format only" : action));
  }
  for (const [shade, words] of Object.entries({ refresh: "refresh", failed: "failed run", gap: "no state" })) {
    if (data.columns.some((column) => shadeOf(column) === shade)) entries.push(entry(element("i", shade), words));
  }
  return entries;
}
