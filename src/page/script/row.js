// One row in full, as `show` gives it.

/** A heading and its content, or nothing if there is no content. @type {(heading: string, ...content: Content[]) => Content} */
const part = (heading, ...content) =>
  content.some(Boolean) && el("div", { class: "part", "data-key": heading }, el("h3", {}, heading), ...content);

/** @type {(text: string | null | undefined) => Content} */
const prose = (text) => text && el("p", { class: "prose" }, text);

/** @type {(text: string | undefined) => Content} */
const codeBlock = (text) => text && el("pre", {}, text);

/** @type {(tone: Tone, sign: string, ...words: Content[]) => HTMLElement} */
const verdict = (tone, sign, ...words) =>
  el("li", { class: tone }, el("b", { "aria-hidden": "true" }, sign), el("span", {}, ...words));

/** @type {(row: Row) => Content[]} */
function evidence({ receipt, doubts = [], allow = [], proof = "", concerns = [] }) {
  if (!receipt) return [];
  const passed = proof.startsWith("cmd") ? "The proof passed" : "The result was observed";
  /** @type {(doubt: string) => HTMLElement} */
  const doubted = (doubt) => verdict(allow.includes(doubt) ? "grey" : "amber", "!",
    el("code", {}, doubt), `: ${state.data.doubts[doubt]}`, allow.includes(doubt) && ", which the row allows");
  return [
    el("ul", { class: "verdicts" },
      concerns.includes("regressed") && verdict("red", "✗", "The proof has failed since"),
      receipt.proven ? verdict(concerns.includes("regressed") ? "grey" : "green", "✓", `${passed} ${ago(receipt.time)}`) : verdict("amber", "!", "No proof is known to have passed"),
      receipt.failed_without_work && verdict("green", "✓", "It fails without the work"),
      ...doubts.map(doubted)),
    codeBlock(`${receipt.time} ${receipt.text}`),
  ];
}

/** @type {(attempt: Try) => HTMLElement} */
function tryItem({ kind, engine, started, result }) {
  const what = { work: `Work by ${engine}`, review: `Review by ${engine}`, examine: `Examined by ${engine}`, proof: "Proof" }[kind];
  const cost = typeof result?.cost_usd === "number" && dollars(result.cost_usd);
  return el("li", { class: result ? (result.problem ? "red" : "green") : "grey" },
    el("p", { class: "spread" }, el("span", {}, what),
      el("span", { class: "small", title: started }, result ? dotted(duration(result.seconds), cost) : "not finished")),
    el("p", { class: "small prose" }, result?.problem ?? result?.summary));
}

/** @type {(entity: Entity, name: string, ids: string[]) => Content} */
function relatedRows(entity, name, ids) {
  /** @type {(id: string) => HTMLElement} */
  const item = (id) => {
    const row = indexOf(entity).rows.get(id);
    return el("li", { class: "head", "data-key": id }, rowTitle(entity, id), row ? statusPill(row.status) : pill("grey", "not in the plan"));
  };
  return part(name, ids.length > 0 && el("ul", { class: "related" }, ...paged(`${state.place.row} ${name}`, ids, 10, item)));
}

/** @type {(entity: Entity, row: Row) => HTMLElement} */
function facts(entity, row) {
  const size = row.last_run?.size;
  const all = {
    Milestone: row.milestone,
    Owner: row.owner,
    Branch: row.branch ?? row.last_run?.branch,
    Change: size && `${count(size.files, "file")}, +${size.added} −${size.removed}`,
    Cost: row.cost_usd !== undefined && dollars(row.cost_usd),
    Paths: row.paths?.join(", "),
    Allows: row.allow?.join(", "),
    From: row.source,
    Line: `${entity.plan}:${row.line}`,
  };
  return el("dl", { class: "part", "data-key": "facts" }, ...Object.entries(all).map(([name, value]) =>
    value && el("div", { "data-key": name }, el("dt", {}, name), el("dd", {}, value))));
}

/** Where the row stands, why it needs a person, and what moves it on. @type {(entity: Entity, row: Row) => Content[]} */
function standing(entity, row) {
  const needs = indexOf(entity).needs.get(row.row) ?? [];
  const isTold = needs.some(({ kind, reason }) => kind === "question" || reason === row.why);
  return [
    !isTold && row.why !== state.data.statuses[row.status] && el("p", { class: "prose why", "data-key": "why" }, row.why),
    ...needs.map(({ kind, reason }) => el("p", { class: `concern prose ${CONCERNS[kind].tone}`, "data-key": kind },
      el("b", {}, `${state.data.concerns[kind]}: `), reason)),
    row.claim && !row.concerns?.includes("killed") && lease(row.claim),
  ];
}

/** @type {(entity: Entity, row: Row) => Content[]} */
function rowBody(entity, row) {
  const { needs = [], contradictions = [], hand_backs: handBacks = [], tries = [], concerns = [] } = row;
  const hint = row.next ?? workOf(entity, row).work?.next;
  const [next, hasButtons] = [hint && nextStep(hint), decisionsFor(entity, row.row).length > 0];
  return [
    part("Question", !concerns.includes("question") && prose(row.question)),
    part("Answer", prose(row.answer)),
    part("Contradiction", ...(concerns.includes("contradiction") ? contradictions.slice(1) : contradictions)
      .map(({ line, text }) => prose(`Line ${line}: ${text}`))),
    !hasButtons && next,
    part("Notes", prose(row.notes)),
    part("Handed back", ...handBacks.flatMap(({ seat, time, note }) =>
      [el("p", { class: "spread" }, el("b", {}, seat), timeAgo(time)), prose(note)])),
    part("Checkpoint", prose(row.checkpoint)),
    part("Proof", codeBlock(row.proof)),
    part("Evidence", ...evidence(row)),
    part("Tries", tries.length > 0 && el("ol", { class: "tries" }, ...tries.map(tryItem))),
    part("End of the proof's output", codeBlock(row.proof_output)),
    part("Follow-ups that the engine proposes", ...(row.last_run?.follow_ups ?? []).map(prose)),
    hasButtons && next,
    relatedRows(entity, "Needs", needs),
    relatedRows(entity, "Also waits for", (row.waits_for ?? []).filter((id) => !needs.includes(id))),
    relatedRows(entity, "Needed by", row.dependents ?? []),
    facts(entity, row),
  ];
}

/** A row that needs a person is not green, whatever its status. @type {(row: Row) => HTMLElement} */
function ownStatus({ status, concerns = [] }) {
  if (concerns.includes("regressed")) return pill("red", "completed, then broke");
  return status === "ready" && concerns.length ? pill("grey", state.data.statuses[status]) : statusPill(status);
}

/** A row with work to read, or a decision to make, covers the board. @type {(entity: Entity, id: string) => HTMLElement} */
function rowPanel(entity, id) {
  const row = indexOf(entity).rows.get(id);
  const warnings = row?.claim ? claimWarnings(row.claim) : [];
  const { work, problem } = row ? workOf(entity, row) : {};
  const isWide = Boolean(work) || (state.freshness.updates === "server" && id in entity.decisions);
  const summary = row?.last_run?.summary;
  return el("section", { id: "row", class: isWide ? "card wide" : "card", "data-key": `row ${id}`, "aria-labelledby": "row-title" },
    el("p", { class: "spread" },
      el("span", { class: "id" }, id),
      row && ownStatus(row),
      row?.dod && pill("grey", "DoD"),
      ...warnings.map((warning) => pill("amber", warning)),
      el("span", { class: "steps" }, queueSteps(entity, id), el("a", { class: "close", href: addressOf({ row: "" }) }, "Close"))),
    el("div", { class: "body", "data-key": "body", tabindex: isWide && 0 },
      el("div", {},
        recentActs(entity),
        el("h2", { id: "row-title", tabindex: -1 }, row ? (row.text ?? id) : "This plan has no such row."),
        ...(row ? standing(entity, row) : []),
        work && part("The engine says", prose(summary)),
        problem && el("p", { class: "concern amber" }, `Its work cannot be shown: ${problem}`),
        ...(work ? workParts(work) : [])),
      row && el("div", { class: "details" }, ...rowBody(entity, row))),
    decisionBar(entity, id));
}
