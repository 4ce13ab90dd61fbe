// The dependency picture: a row stands to the right of all that it needs.

const NODE = { width: 172, height: 46, across: 208, down: 58, margin: 16 };
const MOST_NODES = 80;

/** @typedef {{x: number, y: number}} Point */

/**
 * The wanted rows that have an edge, each with its neighbours.
 * @type {(entity: Entity, wanted: Row[]) => Row[]}
 */
function connectedRows(entity, wanted) {
  /** @type {Set<string>} */
  const ids = new Set();
  for (const { row, needs = [], dependents = [] } of wanted) {
    if (needs.length || dependents.length) ids.add(row);
    for (const id of needs) ids.add(id);
    for (const id of dependents) ids.add(id);
  }
  const { rows } = indexOf(entity);
  return [...ids].flatMap((id) => rows.get(id) ?? []);
}

/**
 * Each row's place. A cycle is cut where it is first met.
 * @type {(rows: Row[], needs: (row: Row) => Row[]) => Map<Row, Point>}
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
  /** @type {Map<Row, Point>} */
  const places = new Map();
  columns.forEach((column, at) => {
    /** The height of the row's highest need. @type {(row: Row) => number} */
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

/** An edge that skips a column runs in the gap between two nodes, so that it joins no others. @type {(from: Point, to: Point) => string} */
function edgePath(from, to) {
  const gap = NODE.across - NODE.width;
  const x1 = from.x + NODE.width;
  const y1 = from.y + NODE.height / 2;
  const y2 = to.y + NODE.height / 2;
  /** @type {(x: number, yFrom: number, yTo: number) => string} */
  const bend = (x, yFrom, yTo) => `C${x + gap * 0.6} ${yFrom} ${x + gap * 0.3} ${yTo} ${x + gap} ${yTo}`;
  if (to.x - gap === x1) return `M${x1} ${y1}${bend(x1, y1, y2)}`;
  const between = y2 + ((y1 < y2 ? -1 : 1) * NODE.down) / 2;
  return `M${x1} ${y1}${bend(x1, y1, between)}H${to.x - gap}${bend(to.x - gap, between, y2)}`;
}

/** @type {(rows: Row[]) => HTMLElement} */
function dependencyPicture(rows) {
  const drawn = new Map(rows.map((row) => [row.row, row]));
  const needsOf = cached((/** @type {Row} */ row) => (row.needs ?? []).flatMap((id) => drawn.get(id) ?? []));
  const places = layOut(rows, needsOf);
  const width = Math.max(...[...places.values()].map(({ x }) => x)) + NODE.width + NODE.margin;
  const height = Math.max(...[...places.values()].map(({ y }) => y)) + NODE.height + NODE.margin;
  const arrow = { id: "arrow", viewBox: "0 0 8 8", refX: 7, refY: 4, markerWidth: 6, markerHeight: 6, orient: "auto" };
  const edges = [...places].flatMap(([row, to]) => needsOf(row).map((need) =>
    svg("path", { d: edgePath(places.get(need) ?? to, to), class: need.status === "completed" && "met", "marker-end": "url(#arrow)" })));
  const nodes = [...places].map(([row, { x, y }]) => {
    const style = `left: ${x}px; top: ${y}px; width: ${NODE.width}px; height: ${NODE.height}px`;
    return rowLink(row.row, { class: `node ${STATUS_TONES[row.status]} ${row.status}`, style, title: row.text, "data-key": row.row },
      el("b", {}, `${row.row} ${state.data.statuses[row.status]}`), el("span", {}, row.text));
  });
  return el("div", { class: "card picture" },
    svg("svg", { width, height, "aria-hidden": "true" }, svg("marker", arrow, svg("path", { d: "M0 0L8 4L0 8z" })), ...edges),
    ...nodes);
}

/** @type {(entity: Entity, wanted: Row[]) => Content} */
function dependenciesSection(entity, wanted) {
  const all = connectedRows(entity, wanted);
  if (!all.length) return undefined;
  const rows = all.slice(0, MOST_NODES).sort((a, b) => a.line - b.line);
  const left = all.length > rows.length && `${rows.length} of ${count(all.length, "row")}; filter to see others`;
  return section("dependencies", ["Dependencies ", left && el("span", { class: "small" }, left)], dependencyPicture(rows));
}
