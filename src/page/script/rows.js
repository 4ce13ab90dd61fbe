// The plan's rows: by milestone, or as one list of what the filter found.

/** How many milestones with open work start unfolded. */
const UNFOLDED_AT_FIRST = 6;

/** What the status leaves unsaid, in a few words. @type {(row: Row) => string | undefined} */
function remarkOn(row) {
  if (row.status === "needs_person") return undefined;
  if (row.status === "not_landed") return row.branch && `on ${row.branch}`;
  if (row.status === "held") return row.claim?.seat;
  const said = state.data.statuses[row.status].split(" ");
  const words = row.why.split(/,? /);
  const repeated = words.findIndex((word, at) => word !== said[at]);
  return repeated < 0 ? undefined : row.why.split(" ").slice(repeated).join(" ");
}

/** @type {(entity: Entity, row: Row) => HTMLElement} */
function rowItem(entity, row) {
  const concerns = (indexOf(entity).needs.get(row.row) ?? []).map((need) => CONCERNS[need.kind]);
  const marked = concerns.find((concern) => concern.mark);
  return el("li", { "data-key": row.row }, rowLink(row.row, { class: `row ${row.status}` },
    el("span", { class: "id" }, row.row),
    el("span", { class: "text" }, row.text),
    el("span", { class: "marks" },
      el("span", { class: "small remark" }, remarkOn(row)),
      row.dod && pill("grey", "DoD"),
      marked?.mark && pill(marked.tone, marked.mark),
      statusPill(row.status))));
}

/** @type {(entity: Entity, title: string, rows: Row[], startsUnfolded: boolean) => HTMLElement} */
function milestoneItem(entity, title, rows, startsUnfolded) {
  const key = `${entity.id} ${title}`;
  const isUnfolded = state.unfolded.get(key) ?? startsUnfolded;
  state.unfolded.set(key, isUnfolded);
  const counts = countsOf(rows);
  const isOld = isOldIn(entity);
  const inOrder = () => [...rows.filter((row) => !isOld(row)), ...rows.filter(isOld)];
  return el("li", { class: "card milestone", "data-key": title },
    el("button", { "data-action": "fold", "data-fold": key, "aria-expanded": String(isUnfolded) },
      el("span", {}, title),
      el("span", { class: "small" }, `${number(counts.completed ?? 0)} of ${number(rows.length)}`),
      progressBar(counts)),
    isUnfolded && el("ul", {}, ...paged(`milestone ${title}`, inOrder(), 25, (row) => rowItem(entity, row))));
}

/** Milestones with open work come first. Otherwise the order is the plan's. @type {(entity: Entity) => HTMLElement} */
function milestonesSection(entity) {
  if (!entity.rows.length) {
    const why = entity.clean && !entity.missing ? "No rows yet." : "No row could be read.";
    return section("rows", ["Rows"], emptyCard(why));
  }
  const isOld = isOldIn(entity);
  const milestones = groupBy([...indexOf(entity).milestones], ([, rows]) => rows.every(isOld));
  const open = milestones.get(false) ?? [];
  const unfolded = open.slice(0, UNFOLDED_AT_FIRST);
  const items = paged("milestones", [...open, ...(milestones.get(true) ?? [])], 20, (milestone) =>
    milestoneItem(entity, milestone[0], milestone[1], unfolded.includes(milestone)));
  return section("rows", ["Rows"], el("ul", { class: "milestones" }, ...items));
}

/** @type {(entity: Entity, rows: Row[]) => HTMLElement} */
function foundSection(entity, rows) {
  const items = paged("found", rows, 50, (row) => rowItem(entity, row));
  return section("found", [`${count(rows.length, "row")} found`],
    rows.length ? el("ul", { class: "card" }, ...items) : emptyCard("No row matches. Esc clears the filter."));
}

/** A button for each status that some row has, which shows only those rows. @type {(counts: Counts) => HTMLElement} */
function statusButtons(counts) {
  const statuses = /** @type {Status[]} */ (Object.keys(state.data.statuses));
  const shown = statuses.filter((status) => counts[status] || status === state.place.only);
  return el("div", { class: "statuses", role: "group", "aria-label": "Show only" }, ...shown.map((status) => {
    const action = { "data-action": "only", "data-key": status, "aria-pressed": String(status === state.place.only) };
    return el("button", { class: STATUS_TONES[status], ...action },
      el("b", {}, number(counts[status] ?? 0)), ` ${state.data.statuses[status]}`);
  }));
}
