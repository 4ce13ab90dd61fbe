// Puts the sections together. `draw` makes the whole page from the state, and is the only thing that changes it.

/** A plan that does not read clean has no known total, so it never looks finished. @type {(entity: Entity) => string} */
const progressOf = ({ clean, missing, counts, rows }) =>
  missing ? "no plan" : `${number(counts.completed ?? 0)}${clean ? ` of ${number(rows.length)}` : ""} completed`;

/** @type {(entity: Entity, chosen: Entity | undefined) => HTMLElement} */
function projectCard(entity, chosen) {
  const facts = state.place.filter ? `${count(matchingRows(entity).length, "row")} found`
    : dotted(`${entity.counts.held ?? 0} held`, `${number(entity.counts.ready ?? 0)} ready`, progressOf(entity));
  const href = addressOf({ entity: entity.id, row: "" });
  return el("a", { class: "card", href, title: entity.place, "aria-current": entity === chosen && "true", "data-key": entity.id },
    el("span", { class: "head" }, el("b", {}, entity.project), entity.missing && pill("red", "plan missing"), entity.attention.length > 0 && pill("amber", `${number(entity.attention.length)} for you`)),
    progressBar(entity.counts),
    el("span", { class: "small" }, dotted(entity.plan !== "PLAN.md" && entity.plan, facts)));
}

/** @type {(chosen: Entity | undefined) => Content} */
function projects(chosen) {
  const { entities, problems } = state.data;
  const cards = entities.length > 1 || !chosen ? entities.map((entity) => projectCard(entity, chosen)) : [];
  const lost = problems.map((problem) =>
    el("p", { class: "card small" }, el("span", {}, pill("amber", "cannot be read")), el("span", {}, ...wordsWithCode(problem))));
  return cards.length + lost.length > 0 && el("nav", { "aria-label": "Projects" }, ...cards, ...lost);
}

/** Other clones' claims are only as new as the last fetch. @type {(fetched: string | null) => HTMLElement} */
function boardAge(fetched) {
  const isFresh = fetched !== null && secondsSince(fetched) < 120;
  return pill(isFresh ? "grey" : "amber", fetched ? `board fetched ${ago(fetched)}` : "board never fetched");
}

/** @type {(entity: Entity, counts: Counts) => HTMLElement} */
const heading = (entity, counts) => el("div", { class: "heading", "data-key": "heading" },
  el("div", { class: "spread" },
    el("h1", {}, entity.project),
    el("span", { class: "small" }, dotted(entity.place, `priority ${entity.priority}`)),
    entity.has_remote && boardAge(entity.fetched),
    entity.missing && pill("red", entity.missing),
    !entity.clean && !entity.missing && pill("red", "the plan does not read clean"),
    el("span", { class: "small" }, progressOf(entity))),
  progressBar(entity.counts),
  statusButtons(counts));

/** @typedef {{main: Content[], side: Content[]}} Columns */

/** @type {(rows: Row[]) => Claim[]} */
const claimsOn = (rows) => rows.filter((row) => row.claim).map((row) => /** @type {Claim} */ (row.claim));

/** @type {(entity: Entity) => Columns} */
function everything(entity) {
  const isOld = isOldIn(entity);
  return {
    main: [
      attentionSection(entity, entity.attention),
      ...runsOf(entity).map((run) => runSection(entity, run)),
      milestonesSection(entity),
      dependenciesSection(entity, entity.rows.filter((row) => !isOld(row))),
    ],
    side: [
      entity.findings.length > 0 && healthSection(entity.findings),
      claimsSection(entity, [...claimsOn(entity.rows), ...entity.orphans]),
      historySection(entity, entity.history),
    ],
  };
}

/** The rows come first, so that they are in view. Other sections keep what concerns them. @type {(entity: Entity, rows: Row[]) => Columns} */
function filtered(entity, rows) {
  const ids = new Set(rows.map((row) => row.row));
  const passesFilter = filterTest();
  /** For what has no row in this plan. @type {(text: string) => boolean} */
  const passes = (text) => !state.place.only && passesFilter(text);
  const needs = entity.attention.filter((need) => ids.has(need.row ?? "") || passes(textOfNeed(need)));
  const claims = [...claimsOn(rows), ...entity.orphans.filter((claim) => passes(textOfClaim(claim)))];
  const events = entity.history.filter(({ row, seat, note }) => ids.has(row) || passes(searchable(row, seat, note)));
  const findings = entity.findings.filter(({ code, message }) => passes(searchable(code, message)));
  return {
    main: [foundSection(entity, rows), needs.length > 0 && attentionSection(entity, needs), dependenciesSection(entity, rows)],
    side: [
      findings.length > 0 && healthSection(findings),
      claims.length > 0 && claimsSection(entity, claims),
      events.length > 0 && historySection(entity, events),
    ],
  };
}

/** @type {(entity: Entity) => Content[]} */
function board(entity) {
  const { filter, only, row } = state.place;
  const found = matchingRows(entity);
  const isFiltered = Boolean(filter.trim() || only);
  const shown = only ? found.filter(({ status }) => status === only) : found;
  const { main, side } = isFiltered ? filtered(entity, shown) : everything(entity);
  const announcement = state.announcement || (isFiltered && `${count(shown.length, "row")} found`);
  return [
    heading(entity, countsOf(found)),
    !row && recentActs(entity),
    el("div", { class: "columns", "data-key": entity.id },
      el("div", { class: "column" }, ...main),
      el("div", { class: "column side" }, ...side),
      row && rowPanel(entity, row)),
    el("p", { class: "unseen", role: "status", "data-key": "announcement" }, announcement),
  ];
}

/** @returns {Content[]} */
function liveSign() {
  const { read, updates } = state.freshness;
  const tone = isLive() ? "green" : updates === "none" ? "grey" : "amber";
  return [
    el("span", { class: `pill ${tone}`, role: "status" }, isLive() ? "Live" : "Not live"),
    !isLive() && el("time", { class: "small", datetime: read, title: read }, `as of ${ago(read)}`),
  ];
}

/** @returns {boolean} */
function isDark() {
  const chosen = document.documentElement.dataset.theme;
  return chosen ? chosen === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
}

function draw() {
  const entity = chosenEntity();
  const { entities } = state.data;
  const { problem } = state.freshness;
  const needs = entities.reduce((sum, { attention }) => sum + attention.length, 0);
  const title = `${needs ? `(${needs}) ` : ""}${entities.length === 1 ? entities[0].project : "This computer"} · git shadow`;
  if (document.title !== title) document.title = title;
  document.body.classList.toggle("has-row", Boolean(entity && state.place.row));
  const none = entities.length ? "That project is not on this page any more." : "No project yet. Run git shadow init in a repository.";
  update(byId("theme"), isDark() ? "Light" : "Dark", el("span", {}, " theme"));
  update(byId("live"), ...liveSign());
  update(byId("board"),
    problem && el("p", { class: "card notice amber", "data-key": "problem" }, `This is the last that could be read: ${problem}`),
    projects(entity),
    ...(entity ? board(entity) : [el("h1", {}, "This computer"), emptyCard(none)]));
  document.body.classList.toggle("has-wide-row", findAll("#row.wide").length > 0);
}
