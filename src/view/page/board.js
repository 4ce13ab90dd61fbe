// Draws the board from the page's data. Long lists are drawn a page at a time, so size costs little.

/** @typedef {"held" | "ready" | "waiting" | "gated" | "blocked" | "proven" | "completed" | "unknown"} Standing */
/** @typedef {{row: string, seat: string, since: string, expires: string, confirmed: boolean}} Claim */
/**
 * @typedef {{id: string, text: string, standing: Standing, line: number, milestone?: number, dod?: boolean,
 *   proof: string, needs?: string[], paths?: string[], claim?: Claim, why?: string}} Row
 */
/** @typedef {{line: number, code: string, message: string}} Finding */
/** @typedef {{time: string, what: string, row: string, seat: string, note?: string}} Happening */
/**
 * @typedef {{id: string, project: string, plan: string, place: string, flags: string, priority: number, clean: boolean,
 *   health: string, findings: Finding[], milestones: string[], rows: Row[], orphans: Claim[], history: Happening[]}} Entity
 */
/** @typedef {{row: (id: string) => Row | undefined, needs: (row: Row) => Row[], dependents: (row: Row) => Row[]}} Index */

/** @type {{written: string, live: boolean, entities: Entity[], problems: string[]}} */
const page = JSON.parse(byId("data").textContent ?? "");

/** @type {[Standing, string][]} */
const STANDINGS = [["held", "In flight"], ["ready", "Ready"], ["waiting", "Waiting"], ["gated", "Gated"],
  ["blocked", "Blocked"], ["proven", "Not landed"], ["unknown", "Unknown"], ["completed", "Completed"]];
/** @type {Standing[]} */
const BAR_ORDER = ["completed", "proven", "held", "ready", "gated", "blocked", "unknown", "waiting"];

/** What the reader has chosen. It lives in the address, so it outlasts a reload. */
const view = { entity: "", filter: "", only: "", ...Object.fromEntries(new URLSearchParams(location.hash.slice(1))) };
const filter = /** @type {HTMLInputElement} */ (byId("filter"));

/** @type {(entity: Entity) => Index} */
function indexOf(entity) {
  const rows = new Map(entity.rows.map((row) => [row.id, row]));
  /** @type {Map<string, Row[]>} */
  const dependents = new Map();
  for (const row of entity.rows) {
    for (const need of row.needs ?? []) dependents.get(need)?.push(row) ?? dependents.set(need, [row]);
  }
  return {
    row: (id) => rows.get(id),
    needs: (row) => (row.needs ?? []).flatMap((id) => rows.get(id) ?? []),
    dependents: (row) => dependents.get(row.id) ?? [],
  };
}

/** @type {(text: string) => string} */
const folded = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();

/** The rows that have every word of the filter. @type {(entity: Entity) => Row[]} */
function matching(entity) {
  const words = folded(view.filter).split(/\s+/).filter(Boolean);
  if (!words.length) return entity.rows;
  return entity.rows.filter((row) => {
    const text = folded([row.id, row.text, row.standing, row.claim?.seat, row.paths, entity.milestones[row.milestone ?? -1]].join(" "));
    return words.every((word) => text.includes(word));
  });
}

/** @type {(rows: Row[], standing: Standing) => number} */
const tally = (rows, standing) => rows.reduce((n, row) => n + Number(row.standing === standing), 0);

/** @type {(rows: Row[]) => HTMLElement} */
const bar = (rows) => el("span", { class: "bar", "aria-hidden": "true" }, ...BAR_ORDER.map((standing) => {
  const n = tally(rows, standing);
  return n > 0 && el("i", { class: standing, style: `flex: ${n}` });
}));

/** @type {(rows: Row[]) => string} */
const done = (rows) => `${tally(rows, "completed").toLocaleString("en")} of ${rows.length.toLocaleString("en")}`;

/** A plan that does not read clean has no known total, so it never looks finished. @type {(entity: Entity) => string} */
const progress = (entity) => (entity.clean ? done(entity.rows) : tally(entity.rows, "completed").toLocaleString("en"));

/** @type {(tone: string, text: string) => HTMLElement} */
const pill = (tone, text) => el("span", { class: `pill ${tone}` }, text);

/** @type {(title: string, ...content: Content[]) => HTMLElement} */
const section = (title, ...content) => el("section", {}, el("h2", {}, title), ...content);

/** @type {(id: string) => HTMLElement} */
const link = (id) => el("button", { class: "link", click: () => reveal(id) }, id);

/** @type {(id: string) => void} */
function reveal(id) {
  change({ filter: id, only: "" });
  /** @type {HTMLElement | null} */ (document.querySelector(".row > summary"))?.focus();
}

/** @type {(claim: Claim, row?: Row) => HTMLElement} */
function claimCard(claim, row) {
  const [since, expires] = [Date.parse(claim.since), Date.parse(claim.expires)];
  const lease = ticking(el("div", {}), (node) => {
    const left = expires - Date.now();
    const share = Math.min(100, Math.max(0, (100 * left) / (expires - since)));
    node.replaceChildren(
      el("span", { class: "bar", "aria-hidden": "true" }, el("i", { class: left > 0 ? "held" : "warning", style: `width: ${left > 0 ? share : 100}%` })),
      el("p", { class: "spread small", style: "margin-top: 5px" },
        el("span", {}, `held for ${span(Math.max(0, Date.now() - since))}`),
        left > 0 ? el("span", {}, `${span(left)} of lease left`) : pill("warning", `lease ended ${ago(claim.expires)}`)));
  });
  return el("article", { class: "card claim" },
    el("p", { class: "spread" }, el("b", {}, claim.seat), !claim.confirmed && pill("warning", "unconfirmed"),
      !row && pill("warning", "orphan"), row ? link(claim.row) : el("span", { class: "id" }, claim.row)),
    el("p", { class: "brief" }, row?.text ?? "This row is not in the plan on this branch."), lease);
}

/** @type {(row: Row, entity: Entity) => string | undefined} */
function nextCommand(row, entity) {
  const id = row.id.slice(1) + (page.entities.length > 1 ? ` --entity ${entity.id}` : entity.flags);
  switch (row.standing) {
    case "ready": return `git shadow throw ${id} --by SEAT`;
    case "gated": return `git shadow accept ${id} --by NAME --observed TEXT`;
    case "blocked": return `git shadow unblock ${id}`;
    case "proven": return `git shadow land ${id}`;
    case "waiting": return undefined;
    default: return `git shadow log ${id}`;
  }
}

/** @type {(command: string) => HTMLElement} */
function copyButton(command) {
  /** @type {(text: string) => () => void} */
  const say = (text) => () => void (button.textContent = text);
  const click = () => navigator.clipboard.writeText(command).then(say("Copied"), say("Select it to copy"));
  const button = el("button", { class: "copy", click }, "Copy");
  return button;
}

/**
 * A `details` element whose content is drawn when it first opens.
 * @type {(classes: string, summary: Content[], open: boolean, content: () => HTMLElement) => HTMLElement}
 */
function folding(classes, summary, open, content) {
  const toggle = () => void (node.children.length === 1 && node.append(content()));
  const node = el("details", { class: classes, open, toggle }, el("summary", {}, ...summary));
  if (open) toggle();
  return node;
}

/** @type {(row: Row, entity: Entity, index: Index) => HTMLElement} */
function rowItem(row, entity, index) {
  const aside = row.claim?.seat ?? row.why ?? "";
  const summary = [el("span", { class: "id" }, row.id),
    el("span", { class: "text" }, row.text, row.dod && " ", row.dod && pill("waiting", "DoD")),
    el("span", { class: "small" }, aside.length > 44 ? `${aside.slice(0, 43)}…` : aside),
    pill(row.standing, row.standing === "proven" ? "not landed" : row.standing)];
  return folding(`row ${row.standing}`, summary, view.filter === row.id, () => {
    /** @type {(name: string, ...value: Content[]) => Content[]} */
    const fact = (name, ...value) => (value[0] ? [el("dt", {}, name), el("dd", {}, ...value)] : []);
    /** @type {(rows: Row[]) => Content} */
    const links = (rows) => rows.length > 0 && paged(el("div", {}), rows, 40, ({ id }) => link(id));
    const command = nextCommand(row, entity);
    return el("dl", {},
      ...fact("Proof", el("code", {}, row.proof)),
      ...fact("State", row.why && `${row.standing} ${row.why}`),
      ...fact("Needs", links(index.needs(row))),
      ...fact("Frees", links(index.dependents(row))),
      ...fact("Paths", row.paths && el("code", {}, row.paths.join(", "))),
      ...fact("Line", el("code", {}, `${entity.plan}:${row.line}`)),
      ...fact("Next", command && el("code", {}, command), command && copyButton(command)));
  });
}

/** @type {(entity: Entity, shown: Row[], index: Index) => HTMLElement} */
function milestones(entity, shown, index) {
  /** @type {Map<number | undefined, {title: string, all: Row[], shown: Row[]}>} */
  const groups = new Map();
  const isShown = new Set(shown);
  for (const row of entity.rows) {
    const group = groups.get(row.milestone) ?? { title: entity.milestones[row.milestone ?? -1] ?? "Tasks", all: [], shown: [] };
    groups.set(row.milestone, group);
    group.all.push(row);
    if (isShown.has(row)) group.shown.push(row);
  }
  /** @type {(group: {all: Row[]}) => boolean} */
  const isOver = ({ all }) => all.every((row) => row.standing === "completed");
  // Work that can move comes first, and finished work last. Otherwise the order is the plan's.
  /** @type {(group: {all: Row[]}) => number} */
  const rank = (group) => (group.all.some((row) => row.standing === "held" || row.standing === "ready") ? 0 : 1 + Number(isOver(group)));
  const listed = [...groups.values()].filter((group) => group.shown.length).sort((a, b) => rank(a) - rank(b));
  for (const group of listed) group.shown.sort((a, b) => Number(a.standing === "completed") - Number(b.standing === "completed"));
  const isFiltered = Boolean(view.filter || view.only);
  const nothing = isFiltered ? "No row matches. Esc clears the filter."
    : entity.clean ? "No rows yet. Add one with git shadow add." : "The plan does not read clean, and no row could be read.";
  if (!listed.length) return el("p", { class: "card empty" }, nothing);
  return paged(el("div", { class: "milestones" }), listed, 20, (group, at) => folding("card milestone",
    [el("span", {}, group.title), el("span", { class: "small" }, done(group.all)), bar(group.all)],
    at < 20 && (isFiltered || (at < 6 && !isOver(group))),
    () => paged(el("div", {}), group.shown, 25, (row) => rowItem(row, entity, index))));
}

/** @type {(shown: Row[], index: Index) => Content} */
function dependencies(shown, index) {
  const open = shown.filter((row) => row.standing !== "completed");
  const { rows, total } = pictured(view.filter || view.only ? shown : open, index);
  const title = total > rows.length ? `Dependencies: ${rows.length} of ${count(total, "row")}; filter to see others` : "Dependencies";
  return total > 0 && section(title, el("div", { class: "card picture" }, picture(rows, index, reveal)));
}

/** @type {(entity: Entity) => HTMLElement} */
function health(entity) {
  const list = el("ul", { class: "card list" }, el("li", { class: "muted" }, entity.clean ? "No blocking finding." : `The plan ${entity.health}.`));
  return section("Plan health", paged(list, entity.findings, 5, (finding) => el("li", {},
    el("p", { class: "spread" }, pill("blocking", finding.code),
      el("span", { class: "small" }, finding.line ? `line ${finding.line}` : "whole file")),
    el("p", { class: "small" }, finding.message))));
}

/** @type {(entity: Entity, index: Index) => HTMLElement} */
function recent(entity, index) {
  if (!entity.history.length) return section("Recent history", el("p", { class: "card empty" }, "Nothing has happened yet."));
  return section("Recent history", paged(el("ul", { class: "card list" }), entity.history, 8, (event) => {
    const row = index.row(event.row);
    return el("li", {},
      el("p", { class: "spread" }, el("span", {}, el("b", {}, `${event.seat} `), `${event.what} `, row ? link(row.id) : event.row),
        ticking(el("time", { class: "small", datetime: event.time, title: event.time }), (node) => void (node.textContent = ago(event.time)))),
      el("p", { class: "small brief" }, event.note ?? row?.text));
  }));
}

/** @type {(rows: Row[]) => HTMLElement} */
function tiles(rows) {
  return el("div", { class: "tiles", role: "group", "aria-label": "Show only" }, ...STANDINGS.map(([standing, label]) => {
    const [n, id] = [tally(rows, standing), `only-${standing}`];
    const click = () => {
      change({ only: view.only === standing ? "" : standing });
      byId(id).focus();
    };
    const tile = { id, class: n ? standing : `${standing} none`, "aria-pressed": String(view.only === standing), click };
    return (n > 0 || standing !== "unknown") && el("button", tile, el("b", {}, n.toLocaleString("en")), label);
  }));
}

/** @type {(chosen?: Entity) => void} */
function drawProjects(chosen) {
  const cards = page.entities.length < 2 ? [] : page.entities.map((entity) => {
    const id = `entity-${entity.id}`;
    const click = () => {
      change({ entity: entity.id });
      byId(id).focus();
    };
    const facts = view.filter ? `${count(matching(entity).length, "matching row")}`
      : `${tally(entity.rows, "held")} in flight · ${tally(entity.rows, "ready")} ready · ${progress(entity)} done`;
    return el("button", { id, click, "aria-current": String(entity === chosen), title: entity.place },
      el("span", { class: "spread" }, el("b", {}, entity.project), entity.clean ? el("span", { class: "small" }, `P${entity.priority}`) : pill("blocking", "not clean")),
      bar(entity.rows), el("span", { class: "small" }, facts), entity.flags && el("span", { class: "id" }, entity.plan));
  });
  const problems = page.problems.map((problem) => el("p", { class: "card small" }, el("span", {}, pill("warning", "cannot be read")), problem));
  byId("projects").replaceChildren(...cards, ...problems);
}

function draw() {
  const entity = page.entities.find(({ id }) => id === view.entity) ?? page.entities.at(0);
  drawProjects(entity);
  if (!entity) return byId("board").replaceChildren(el("p", { class: "card empty" }, "No project on this computer yet. Run git shadow init in a repository."));
  const index = indexOf(entity);
  const found = matching(entity);
  const shown = found.filter((row) => !view.only || row.standing === view.only);
  const claims = [...shown.flatMap((row) => row.claim ?? []), ...(view.filter || view.only ? [] : entity.orphans)];
  byId("board").replaceChildren();
  fill(byId("board"), {}, [
    el("header", {},
      el("div", { class: "title" }, el("h1", {}, entity.project),
        el("span", { class: "muted" }, `${entity.place} · priority ${entity.priority} · ${progress(entity)} completed`),
        entity.clean ? pill("good", "plan reads clean") : pill("blocking", "the plan does not read clean")),
      bar(entity.rows)),
    tiles(found),
    claims.length > 0 && section("In flight", paged(el("div", { class: "claims" }), claims, 12, (claim) => claimCard(claim, index.row(claim.row)))),
    dependencies(shown, index),
    el("div", { class: "columns" },
      section("Milestones", milestones(entity, shown, index)),
      el("aside", { class: "column" }, health(entity), recent(entity, index)))]);
  byId("said").textContent = `${count(shown.length, "row")} shown`;
}

/** @type {(choice: Partial<typeof view>) => void} */
function change(choice) {
  Object.assign(view, choice);
  if (filter.value !== view.filter) filter.value = view.filter;
  draw();
  history.replaceState(null, "", `#${new URLSearchParams(Object.entries(view).filter(([, value]) => value))}`);
}

/** The system's theme until the reader picks one. */
function setUpTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)");
  const chosen = /** @type {{theme?: string}} */ (view);
  const apply = () => {
    const isDark = chosen.theme ? chosen.theme === "dark" : system.matches;
    document.documentElement.dataset.theme = isDark ? "dark" : "light";
    byId("theme").textContent = isDark ? "Light theme" : "Dark theme";
  };
  system.addEventListener("change", apply);
  byId("theme").addEventListener("click", () => {
    chosen.theme = document.documentElement.dataset.theme === "dark" ? "light" : "dark";
    apply();
    change({});
  });
  apply();
}

/** @type {(event: KeyboardEvent) => void} */
function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key === "Escape") return change({ filter: "", only: "" });
  const isTyping = event.target === filter;
  const step = isTyping ? Number(event.key === "ArrowDown" || event.key === "Enter") : Number(event.key === "j") - Number(event.key === "k");
  if (event.key === "/" && !isTyping) {
    event.preventDefault();
    filter.focus();
    filter.select();
  } else if (step) {
    event.preventDefault();
    const stops = [.../** @type {NodeListOf<HTMLElement>} */ (document.querySelectorAll(".milestone > summary, .milestone[open] .row > summary"))];
    stops[Math.max(0, stops.findIndex((stop) => stop === document.activeElement) + step)]?.focus();
  }
}

/** Under `--watch` the file is rewritten. Read it again, but never under the reader's hands. */
function followFile() {
  let touched = Date.now() - 10000;
  for (const name of ["keydown", "pointerdown", "pointermove", "wheel"]) addEventListener(name, () => void (touched = Date.now()), { passive: true });
  const isBusy = () => Date.now() - touched < 15000 || Boolean(getSelection()?.toString());
  setInterval(() => document.hidden || isBusy() || location.reload(), 10000);
  document.addEventListener("visibilitychange", () => document.hidden || location.reload());
}

setUpTheme();
filter.value = view.filter;
filter.addEventListener("input", () => change({ filter: filter.value }));
addEventListener("keydown", onKey);
ticking(byId("age"), (node) => void (node.textContent = `as of ${ago(page.written)}`));
setInterval(() => document.querySelectorAll("[data-ticks]").forEach((node) => clocks.get(node)?.()), 15000);
if (page.live) followFile();
draw();
