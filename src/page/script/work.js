// Gets a row's work. A file holds the work of some rows, and the server gives any row's when it is asked.

/**
 * `of` is the row as it was when its work was asked for. With neither `work` nor `problem`, the answer has yet to come.
 * @typedef {{of: string, work?: Work | null, problem?: string}} Fetched
 */

/** In milliseconds. */
const UNDER_WAY_PAUSE = 10000;

/** By entity and row. @type {Map<string, Fetched>} */
const fetchedWork = new Map();

/** Only the work that is looked at is parsed. @type {(work: {text: string}) => Record<string, string>} */
const embeddedWork = cached(({ text }) => JSON.parse(text));

/** @type {(entity: Entity, id: string) => string} */
const keyOf = (entity, id) => `${entity.id} ${id}`;

/** @type {(row: Row) => string} */
const versionOf = cached((row) => JSON.stringify(row));

/** @type {(entity: Entity, row: Row) => Fetched} */
function workOf(entity, row) {
  const key = keyOf(entity, row.row);
  const known = fetchedWork.get(key);
  // Work that is under way changes though its row does not.
  const of = versionOf(row) + (row.claim ? Math.floor(Date.now() / UNDER_WAY_PAUSE) : "");
  if (state.freshness.updates !== "server") {
    const text = embeddedWork(state.work)[key] ?? "null";
    if (known?.of !== text) fetchedWork.set(key, { of: text, work: JSON.parse(text) });
  } else if (known?.of !== of && isLive()) {
    fetchedWork.set(key, { ...known, of });
    void fetchWork(entity, row, of);
  }
  return fetchedWork.get(key) ?? { of };
}

/** @type {(entity: Entity, row: Row, of: string) => Promise<void>} */
async function fetchWork(entity, row, of) {
  const key = keyOf(entity, row.row);
  /** @type {{work?: Work | null, problem?: string}} */
  let answer;
  try {
    answer = await (await fetch(`${location.pathname}?work=${entity.id}${row.row}`, { cache: "no-store" })).json();
  } catch {
    answer = { problem: "the watcher did not answer" };
  }
  if (fetchedWork.get(key)?.of === of) fetchedWork.set(key, { of, ...answer });
  draw();
}
