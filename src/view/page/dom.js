// Builds elements. Text only ever becomes a text node, so nothing in a plan can be markup.

/** @typedef {Node | string | false | null | undefined} Content */
/** @typedef {Record<string, string | number | boolean | ((event: any) => void)>} Attributes */

/**
 * @template {Element} T
 * @param {T} node
 * @param {Attributes} attributes A function listens for the event that its key names.
 * @param {Content[]} children
 * @returns {T}
 */
function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else if (value !== false) node.setAttribute(name, String(value));
  }
  for (const child of children) if (child) node.append(child);
  return node;
}

/** @type {(tag: string, attributes: Attributes, ...children: Content[]) => HTMLElement} */
const el = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);

/** @type {(tag: string, attributes: Attributes, ...children: Content[]) => SVGElement} */
const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** @type {(id: string) => HTMLElement} */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @type {(n: number, noun: string) => string} */
const count = (n, noun) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;

/**
 * The two largest units: `7h 59m`.
 * @param {number} milliseconds
 * @returns {string}
 */
function span(milliseconds) {
  const minutes = Math.floor(Math.abs(milliseconds) / 60000);
  if (minutes >= 1440) return `${Math.floor(minutes / 1440)}d ${Math.floor(minutes / 60) % 24}h`;
  return minutes >= 60 ? `${Math.floor(minutes / 60)}h ${minutes % 60}m` : `${minutes}m`;
}

/** @type {(stamp: string) => string} */
const ago = (stamp) => (Date.now() - Date.parse(stamp) < 60000 ? "just now" : `${span(Date.now() - Date.parse(stamp))} ago`);

/** What each element that shows the time does when the clock moves. @type {WeakMap<Element, () => void>} */
const clocks = new WeakMap();

/** @type {(node: HTMLElement, draw: (node: HTMLElement) => void) => HTMLElement} */
function ticking(node, draw) {
  node.dataset.ticks = "";
  clocks.set(node, () => draw(node));
  draw(node);
  return node;
}

/**
 * Appends the first items, and a button that gives the true total and appends more.
 * @template T
 * @param {HTMLElement} parent
 * @param {T[]} items
 * @param {number} first
 * @param {(item: T, index: number) => HTMLElement} draw
 * @param {number} [from]
 * @returns {HTMLElement}
 */
function paged(parent, items, first, draw, from = 0) {
  const to = Math.min(items.length, from + first);
  for (let at = from; at < to; at++) parent.append(draw(items[at], at));
  if (to === items.length) return parent;
  const click = () => {
    const shown = parent.children.length - 1;
    more.remove();
    paged(parent, items, Math.min(first * 4, 500), draw, to);
    /** @type {HTMLElement | null} */ (parent.children[shown].querySelector("summary, button"))?.focus();
  };
  const label = `Show more (${to.toLocaleString("en")} of ${items.length.toLocaleString("en")} shown)`;
  const more = el(parent.tagName === "UL" ? "li" : "div", {}, el("button", { class: "more", click }, label));
  parent.append(more);
  return parent;
}
