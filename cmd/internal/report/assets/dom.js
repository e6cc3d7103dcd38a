// Elements are built from text nodes alone, so nothing from a state is ever parsed as markup.

/** @typedef {Node | string | undefined | false} Child */

/**
 * @param {string} tag
 * @param {string} className
 * @param {...Child} children
 */
function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  for (const child of children) if (child) made.append(child);
  return made;
}

/**
 * @param {string} fragment
 * @param {string} className
 * @param {...Child} children
 */
function link(fragment, className, ...children) {
  const made = element("a", className, ...children);
  made.setAttribute("href", fragment);
  return made;
}

/**
 * @param {string} tag
 * @param {Record<string, string | number>} attributes
 * @param {string} [text]
 */
function svgElement(tag, attributes, text) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, String(value));
  if (text) made.textContent = text;
  return made;
}

/** @param {string} id */
function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * @param {number} n
 * @param {string} noun
 */
function counted(n, noun) {
  return `${n} ${noun}${n === 1 ? "" : "s"}`;
}
