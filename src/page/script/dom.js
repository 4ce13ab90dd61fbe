// Builds elements, and changes those on the page to match. Text only ever becomes a text node, so it is never markup.

/** @typedef {Node | string | false | null | undefined} Content */
/** @typedef {Record<string, string | number | false | null | undefined>} Attributes */

/**
 * @template {Element} T
 * @param {T} node
 * @param {Attributes} attributes Those that are false, null or undefined are left out.
 * @param {Content[]} children
 * @returns {T}
 */
function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "string" || typeof value === "number") node.setAttribute(name, String(value));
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

/** @type {(selector: string) => HTMLElement[]} */
const findAll = (selector) => [.../** @type {NodeListOf<HTMLElement>} */ (document.querySelectorAll(selector))];

/**
 * Gives an element these children, and touches only what differs, so that focus, selection and scrolling stay.
 * @type {(parent: Element, ...children: Content[]) => void}
 */
function update(parent, ...children) {
  const focused = document.activeElement;
  matchChildren(parent, el("div", {}, ...children));
  // An element loses the focus when it is moved.
  if (focused instanceof HTMLElement && focused !== document.activeElement) focused.focus({ preventScroll: true });
}

/**
 * Nodes with the same identity are paired in order. `data-key` tells apart those that come, go or change places.
 * @type {(node: Node) => string}
 */
const identity = (node) => `${node.nodeName} ${node instanceof Element ? node.getAttribute("data-key") : ""}`;

/** @type {(parent: Node, model: Node) => void} */
function matchChildren(parent, model) {
  const unpaired = groupBy([...parent.childNodes], identity);
  const children = [...model.childNodes].map((wanted) => {
    const kept = unpaired.get(identity(wanted))?.shift();
    if (kept) matchNode(kept, wanted);
    return kept ?? wanted;
  });
  for (const nodes of unpaired.values()) for (const node of nodes) node.remove();
  let next = parent.firstChild;
  for (const child of children) {
    if (child === next) next = child.nextSibling;
    else parent.insertBefore(child, next);
  }
}

/** @type {(node: Node, model: Node) => void} */
function matchNode(node, model) {
  if (node.isEqualNode(model)) return;
  if (!(node instanceof Element && model instanceof Element)) {
    node.nodeValue = model.nodeValue;
    return;
  }
  for (const name of node.getAttributeNames()) if (!model.hasAttribute(name)) node.removeAttribute(name);
  for (const { name, value } of model.attributes) if (node.getAttribute(name) !== value) node.setAttribute(name, value);
  matchChildren(node, model);
}

/** @type {<T, K>(items: T[], keyOf: (item: T) => K) => Map<K, T[]>} */
function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return groups;
}
