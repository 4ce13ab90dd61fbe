// "Needs you": what will not move until a person acts.

/** `mark` is shown beside a row whose status alone would not tell. @type {Record<Concern, {label: string, tone: Tone, mark?: string}>} */
const CONCERNS = {
  regressed: { label: "Landed, then broke", tone: "red", mark: "broke" },
  question: { label: "Question", tone: "amber" },
  refused: { label: "Refused", tone: "red", mark: "refused" },
  failed: { label: "Failed", tone: "red", mark: "failed" },
  approval: { label: "To approve", tone: "teal", mark: "to approve" },
  killed: { label: "Its run died", tone: "red", mark: "run died" },
  handed_back: { label: "Handed back", tone: "grey", mark: "handed back" },
  blocked: { label: "Blocked", tone: "grey" },
  gate: { label: "Gate is due", tone: "amber" },
  expired: { label: "Lease expired", tone: "amber", mark: "expired" },
  leftover: { label: "Leftover claim", tone: "amber", mark: "leftover claim" },
  contradiction: { label: "Contradiction", tone: "red", mark: "contradicted" },
  not_landed: { label: "Waits to be merged", tone: "teal" },
  unknown: { label: "Unreadable record", tone: "red" },
  lint: { label: "Plan needs mending", tone: "red" },
  doubted: { label: "Completed with doubts", tone: "amber", mark: "doubted" },
};

/** @type {(entity: Entity, need: Need) => HTMLElement} */
function needItem(entity, need) {
  const { label, tone } = CONCERNS[need.kind];
  const key = `${need.kind} ${need.row}`;
  return el("li", { class: `need ${tone}`, "data-key": key },
    el("p", { class: "head" }, need.row ? rowTitle(entity, need.row) : el("span", { class: "title" }, entity.plan), pill(tone, label)),
    el("p", { class: "prose" }, need.reason),
    need.next && nextStep(need.next));
}

/** @type {(entity: Entity, needs: Need[]) => HTMLElement} */
function attentionSection(entity, needs) {
  if (!needs.length) return section("attention", ["Needs you"], emptyCard("Nothing needs you."));
  return section("attention", ["Needs you ", pill("amber", number(needs.length))],
    el("ul", { class: "card list" }, ...paged("attention", needs, 10, (need) => needItem(entity, need))));
}
