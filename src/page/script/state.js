// All that the page is drawn from: the data, the reader's place in it, and what they have unfolded.

/**
 * The reader's place. It is kept in the address, so it can be linked to, and Back returns to it.
 * @typedef {{entity: string, row: string, filter: string, only: string}} Place
 */

/**
 * An entity's data, arranged for drawing.
 * @typedef {{rows: Map<string, Row>, needs: Map<string | null, Need[]>, milestones: Map<string, Row[]>}} Index
 */

/**
 * A decision, with the commit or the question that was on the screen when it was begun. It is spent once it has failed.
 * @typedef {{key: string, entity: string, row: string, decision: Decision, commit?: string, question?: string,
 *   text: string, isSent: boolean, isSpent?: boolean, problem?: string}} Form
 */

const state = {
  /** @type {Data} */
  data: { entities: [], problems: [], statuses: {}, concerns: {}, doubts: {} },
  /** The work that a file holds, as JSON. */
  work: { text: "{}" },
  /** @type {Freshness} */
  freshness: { read: "", updates: "none", problem: null, acts: [] },
  /** Whether the last request for news was answered. */
  isAnswered: true,
  /** @type {Place} */
  place: { entity: "", row: "", filter: "", only: "" },
  /** How many items each long list shows. @type {Map<string, number>} */
  lengths: new Map(),
  /** The decision that is being made. @type {Form | null} */
  form: null,
  /** How far down Needs you the open row was when it was last in there. */
  placeInQueue: 0,
  /** The entity that an address with none means. It stays the same though the entities change their order. */
  firstEntity: "",
  /** Whether each milestone or file is unfolded. @type {Map<string, boolean>} */
  unfolded: new Map(),
  /** The command that was last put on the clipboard. */
  copied: "",
  /** What a screen reader is told of the last action. */
  announcement: "",
};

/** @returns {Place} */
function placeInAddress() {
  const given = new URLSearchParams(location.hash.slice(1));
  /** @type {(name: string) => string} */
  const part = (name) => given.get(name) ?? "";
  const row = part("row").replace("~", "").toLowerCase();
  return { entity: part("entity"), row: row && `~${row}`, filter: part("filter"), only: part("only") };
}

/** The address of the reader's place, with these changes. @type {(change: Partial<Place>) => string} */
function addressOf(change) {
  const entity = state.place.entity || (state.data.entities.length > 1 ? state.firstEntity : "");
  const place = { ...state.place, entity, ...change };
  const parts = Object.entries({ ...place, row: place.row.replace("~", "") });
  return `#${new URLSearchParams(parts.filter(([, value]) => value))}`;
}

/** Two projects may have a row with the same id, so one never stands in for another. @returns {Entity | undefined} */
function chosenEntity() {
  state.firstEntity ||= state.data.entities[0]?.id ?? "";
  return state.data.entities.find(({ id }) => id === (state.place.entity || state.firstEntity));
}

/** Computes its result once for each object. @type {<K extends object, V>(compute: (key: K) => V) => (key: K) => V} */
function cached(compute) {
  const results = new WeakMap();
  return (key) => {
    if (!results.has(key)) results.set(key, compute(key));
    return results.get(key);
  };
}

/** @type {(entity: Entity) => Index} */
const indexOf = cached((entity) => ({
  rows: new Map(entity.rows.map((row) => [row.row, row])),
  needs: groupBy(entity.attention, (need) => need.row),
  milestones: groupBy(entity.rows, (row) => row.milestone ?? "Tasks"),
}));

/** For each entity, the rows that were completed when it was first drawn. @type {Map<string, Set<string>>} */
const completedAtFirst = new Map();

/**
 * Tests whether a row was already completed when the page opened. Lists are ordered by this, so that a row does not
 * leave its place while it is being watched.
 * @type {(entity: Entity) => (row: Row) => boolean}
 */
function isOldIn(entity) {
  const completed = () => entity.rows.filter((row) => row.status === "completed").map((row) => row.row);
  const old = completedAtFirst.get(entity.id) ?? new Set(completed());
  completedAtFirst.set(entity.id, old);
  return (row) => row.status === "completed" && old.has(row.row);
}

/** A watcher rewrites its file every 10 seconds, even when nothing changes. */
const MOST_SILENT_SECONDS = 25;

/** @returns {boolean} */
function isLive() {
  const { read, updates, problem } = state.freshness;
  if (updates === "none" || problem || !state.isAnswered) return false;
  return updates === "server" || secondsSince(read) < MOST_SILENT_SECONDS;
}
