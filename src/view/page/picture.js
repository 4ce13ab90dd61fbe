// The dependency picture: a row stands to the right of all that it needs.

const NODE = { width: 196, height: 44, across: 236, down: 56, margin: 16, most: 80 };

/**
 * The rows to draw: the wanted ones that have an edge, each with its neighbours, until the picture is full.
 * @param {Row[]} wanted
 * @param {Index} index
 * @returns {{rows: Row[], total: number}}
 */
function pictured(wanted, index) {
  /** @type {Set<Row>} */
  const all = new Set();
  for (const row of wanted) {
    const near = [...index.needs(row), ...index.dependents(row)];
    if (near.length) for (const each of [row, ...near]) all.add(each);
  }
  return { rows: [...all].slice(0, NODE.most).sort((a, b) => a.line - b.line), total: all.size };
}

/**
 * Each row's column and place in it. A cycle is cut where it is first met.
 * @param {Row[]} rows
 * @param {(row: Row) => Row[]} needs
 * @returns {Map<Row, {x: number, y: number}>}
 */
function layOut(rows, needs) {
  /** @type {Map<Row, number>} */
  const depths = new Map();
  /** @type {(row: Row) => number} */
  const depth = (row) => {
    if (!depths.has(row)) {
      depths.set(row, 0);
      depths.set(row, Math.max(0, ...needs(row).map((need) => depth(need) + 1)));
    }
    return depths.get(row) ?? 0;
  };
  /** @type {Row[][]} */
  const columns = [];
  for (const row of rows) (columns[depth(row)] ??= []).push(row);
  /** @type {Map<Row, {x: number, y: number}>} */
  const places = new Map();
  columns.forEach((column, at) => {
    /** @type {(row: Row) => number} */
    const beside = (row) => Math.min(...needs(row).map((need) => places.get(need)?.y ?? Infinity), at ? Infinity : 0);
    let y = NODE.margin;
    for (const row of column.sort((a, b) => beside(a) - beside(b) || a.line - b.line)) {
      if (Number.isFinite(beside(row))) y = Math.max(y, beside(row));
      places.set(row, { x: NODE.margin + at * NODE.across, y });
      y += NODE.down;
    }
  });
  return places;
}

const ruler = /** @type {CanvasRenderingContext2D} */ (document.createElement("canvas").getContext("2d"));

/** Cuts text to a node's width. @type {(text: string, font: string) => string} */
function fitted(text, font) {
  ruler.font = font;
  const letters = [...text.slice(0, 120)];
  /** @type {(text: string) => boolean} */
  const fits = (text) => ruler.measureText(text).width <= NODE.width - 20;
  if (fits(letters.join(""))) return letters.join("");
  letters.length = Math.min(letters.length, 40);
  while (letters.length && !fits(`${letters.join("")}…`)) letters.pop();
  return `${letters.join("").trimEnd()}…`;
}

/**
 * @param {Row[]} rows
 * @param {Index} index
 * @param {(id: string) => void} choose
 * @returns {SVGElement}
 */
function picture(rows, index, choose) {
  const drawn = new Set(rows);
  const edges = new Map(rows.map((row) => [row, index.needs(row).filter((need) => drawn.has(need))]));
  const places = layOut(rows, (row) => edges.get(row) ?? []);
  const all = [...places.values()];
  const width = Math.max(...all.map(({ x }) => x)) + NODE.width + NODE.margin;
  const height = Math.max(...all.map(({ y }) => y)) + NODE.height + NODE.margin;
  const arrow = { id: "arrow", viewBox: "0 0 8 8", refX: 7, refY: 4, markerWidth: 6, markerHeight: 6, orient: "auto" };
  const drawing = svg("svg", { width, height, role: "group", "aria-label": "Dependencies" },
    svg("marker", arrow, svg("path", { d: "M0 0L8 4L0 8z" })));
  for (const [row, to] of places) {
    for (const need of edges.get(row) ?? []) {
      const from = places.get(need) ?? to;
      const [x1, y1, y2] = [from.x + NODE.width, from.y + NODE.height / 2, to.y + NODE.height / 2];
      // An edge that skips a column runs in the gap between two nodes, so that it joins no others.
      const lane = y2 + (y1 < y2 ? -1 : 1) * NODE.down / 2;
      const last = to.x - (NODE.across - NODE.width);
      const d = last > x1
        ? `M${x1} ${y1}C${x1 + 24} ${y1} ${x1 + 12} ${lane} ${x1 + 40} ${lane}H${last}C${last + 24} ${lane} ${last + 12} ${y2} ${to.x} ${y2}`
        : `M${x1} ${y1}C${x1 + 22} ${y1} ${to.x - 26} ${y2} ${to.x} ${y2}`;
      drawing.append(svg("path", { d, class: need.standing === "completed" && "met", "marker-end": "url(#arrow)" }));
    }
  }
  const mono = getComputedStyle(document.body).getPropertyValue("--mono");
  for (const [row, { x, y }] of places) {
    const label = `${row.id} ${row.standing === "held" ? row.claim?.seat : row.standing}`;
    /** @type {(event: KeyboardEvent) => void} */
    const keydown = (event) => {
      if (event.key !== "Enter" && event.key !== " ") return;
      event.preventDefault();
      choose(row.id);
    };
    const node = { class: row.standing, transform: `translate(${x} ${y})`, tabindex: 0, role: "button" };
    drawing.append(svg("g", { ...node, click: () => choose(row.id), keydown },
      svg("title", {}, `${row.id} ${row.text}`),
      svg("rect", { width: NODE.width, height: NODE.height, rx: 8 }),
      svg("text", { x: 10, y: 17, class: "label" }, fitted(label, `11px ${mono}`)),
      svg("text", { x: 10, y: 34 }, fitted(row.text, "12px Inter, system-ui, sans-serif"))));
  }
  return drawing;
}
