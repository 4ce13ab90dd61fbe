// "Needs you": what will not move until a person acts.

/** `mark` is shown beside a row whose status alone would not tell. @type {Record<Concern, {tone: Tone, mark?: string}>} */
const CONCERNS = {
  regressed: { tone: "red", mark: "broke" },
  question: { tone: "amber" },
  approval: { tone: "teal", mark: "to approve" },
  refused: { tone: "red", mark: "refused" },
  failed: { tone: "red", mark: "failed" },
  killed: { tone: "red", mark: "run died" },
  gate: { tone: "amber" },
  expired: { tone: "amber", mark: "expired" },
  leftover: { tone: "amber", mark: "leftover claim" },
  contradiction: { tone: "red", mark: "contradicted" },
  not_landed: { tone: "teal" },
  unknown: { tone: "red" },
  lint: { tone: "red" },
  doubted: { tone: "amber", mark: "doubted" },
  handed_back: { tone: "grey", mark: "handed back" },
  blocked: { tone: "grey" },
};

/** @type {(kind: Concern) => HTMLElement} */
const concernPill = (kind) => pill(CONCERNS[kind].tone, state.data.concerns[kind]);

/** Where the page can act, one link stands for the commands, which the open row still has. @type {(entity: Entity, need: Need) => HTMLElement} */
function needItem(entity, need) {
  const offered = state.freshness.updates === "server" && need.row && entity.decisions[need.row];
  const review = offered && need.row && rowLink(need.row, { class: "close", tabindex: -1 }, offered.includes("answer") ? "Answer" : "Review");
  return el("li", { class: `need ${CONCERNS[need.kind].tone}`, "data-key": `${need.kind} ${need.row}` },
    el("p", { class: "head" }, need.row ? rowTitle(entity, need.row) : el("span", { class: "title" }, entity.plan), concernPill(need.kind)),
    el("div", { class: "head reason" }, el("p", { class: "prose" }, need.reason), review),
    !review && need.next && nextStep(need.next));
}

/** @type {(entity: Entity, needs: Need[]) => HTMLElement} */
function attentionSection(entity, needs) {
  if (!needs.length) return section("attention", ["Needs you"], emptyCard(entity.missing ? "The plan is missing, so this is not known." : "Nothing needs you."));
  return section("attention", ["Needs you ", pill("amber", number(needs.length))],
    el("ul", { class: "card list" }, ...paged("attention", needs, 20, (need) => needItem(entity, need))));
}
