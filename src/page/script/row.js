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
function evidence({ receipt, doubts = [], allow = [], proof = "" }) {
  if (!receipt) return [];
  const passed = proof.startsWith("cmd") ? "The proof passed" : "The result was observed";
  /** @type {(doubt: string) => HTMLElement} */
  const doubted = (doubt) => verdict(allow.includes(doubt) ? "grey" : "amber", "!",
    el("code", {}, doubt), `: ${state.data.doubts[doubt]}`, allow.includes(doubt) && ", which the row allows");
  return [
    el("ul", { class: "verdicts" },
      receipt.proven ? verdict("green", "✓", `${passed} ${ago(receipt.time)}`) : verdict("amber", "!", "No proof is known to have passed"),
      receipt.failed_without_work && verdict("green", "✓", "It fails without the work"),
      ...doubts.map(doubted)),
    codeBlock(`${receipt.time} ${receipt.text}`),
  ];
}

/** @type {(attempt: Try) => HTMLElement} */
function tryItem({ kind, engine, started, result }) {
  const what = { work: `Work by ${engine}`, review: `Review by ${engine}`, proof: "Proof" }[kind];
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

/** @type {(entity: Entity, row: Row) => Content[]} */
function rowBody(entity, row) {
  const { needs = [], contradictions = [], hand_backs: handBacks = [], tries = [] } = row;
  const isAsking = row.status === "needs_person";
  const reason = !isAsking && row.why !== state.data.statuses[row.status] && row.why;
  return [
    reason && el("p", { class: "prose why", "data-key": "why" }, reason),
    row.claim && lease(row.claim),
    part("Question", prose(row.question)),
    part("Answer", prose(row.answer)),
    part("Why it did not land", prose(row.trouble?.why)),
    part("Contradiction", ...contradictions.map(({ line, text }) => prose(`Line ${line}: ${text}`))),
    row.next && nextStep(row.next),
    part("Notes", prose(row.notes)),
    part("Handed back", ...handBacks.flatMap(({ seat, time, note }) =>
      [el("p", { class: "spread" }, el("b", {}, seat), timeAgo(time)), prose(note)])),
    part("Checkpoint", prose(row.checkpoint)),
    part("Proof", codeBlock(row.proof)),
    part("Evidence", ...evidence(row)),
    part("Tries", tries.length > 0 && el("ol", { class: "tries" }, ...tries.map(tryItem))),
    part("End of the proof's output", codeBlock(row.proof_output)),
    part("Follow-ups that the engine proposes", ...(row.last_run?.follow_ups ?? []).map(prose)),
    relatedRows(entity, "Needs", needs),
    relatedRows(entity, "Also waits for", (row.waits_for ?? []).filter((id) => !needs.includes(id))),
    relatedRows(entity, "Needed by", row.dependents ?? []),
    facts(entity, row),
  ];
}

/** @type {(entity: Entity, id: string) => HTMLElement} */
function rowPanel(entity, id) {
  const row = indexOf(entity).rows.get(id);
  const warnings = row?.claim ? claimWarnings(row.claim) : [];
  return el("section", { id: "row", class: "card", "data-key": `row ${id}`, "aria-labelledby": "row-title" },
    el("p", { class: "spread" },
      el("span", { class: "id" }, id),
      row && statusPill(row.status),
      row?.dod && pill("grey", "DoD"),
      ...warnings.map((warning) => pill("amber", warning)),
      el("a", { class: "close", href: addressOf({ row: "" }) }, "Close")),
    el("h2", { id: "row-title", tabindex: -1 }, row ? (row.text ?? id) : "This plan has no such row."),
    ...(row ? rowBody(entity, row) : []));
}
