// The filter. Whatever the page shows of a row finds that row.

/** Letters that Unicode does not split into a plain letter and a mark. @type {Record<string, string>} */
const PLAIN_LETTERS = { ł: "l", ø: "o", đ: "d", ð: "d", ħ: "h", ŧ: "t", ı: "i", ß: "ss", æ: "ae", œ: "oe", þ: "th", ς: "σ" };

/** In lower case, and without accents. @type {(text: string) => string} */
const folded = (text) =>
  text.normalize("NFKD").toLowerCase().replace(/\p{M}/gu, "").replace(/[łøđðħŧıßæœþς]/g, (letter) => PLAIN_LETTERS[letter]);

/** @type {(...parts: unknown[]) => string} */
const searchable = (...parts) => folded(parts.flat(Infinity).filter(Boolean).join("\n"));

/** @type {(need: Need) => string} */
const textOfNeed = (need) => searchable(state.data.concerns[need.kind], need.row, need.reason);

/** @type {(claim: Claim) => string} */
const textOfClaim = (claim) => searchable(claim.row, claim.seat, claim.branch, claimWarnings(claim));

/** Each row's text, in plan order. @type {(entity: Entity) => string[]} */
const textsOfRows = cached((entity) => {
  const events = groupBy(entity.history, (event) => event.row);
  return entity.rows.map((row) => searchable(
    row.row, row.text, row.dod && "DoD", state.data.statuses[row.status], row.why, row.milestone, row.notes, row.proof,
    row.needs, row.paths, row.allow, row.source, row.owner, row.branch, row.checkpoint, row.question, row.answer,
    row.receipt?.text, row.trouble?.why, row.proof_output, row.last_run?.follow_ups, row.last_run?.branch,
    row.claim && textOfClaim(row.claim),
    row.doubts?.map((doubt) => state.data.doubts[doubt]),
    row.contradictions?.map(({ text }) => text),
    row.hand_backs?.map(({ seat, note }) => [seat, note]),
    row.tries?.map(({ engine, result }) => [engine, result?.problem, result?.summary]),
    indexOf(entity).needs.get(row.row)?.map(textOfNeed),
    events.get(row.row)?.map(({ seat, what, note }) => [seat, what, note]),
  ));
});

/** Tests whether a folded text has every word of the filter. @returns {(text: string) => boolean} */
function filterTest() {
  const words = folded(state.place.filter).split(/\s+/).filter(Boolean);
  return (text) => words.every((word) => text.includes(word));
}

/** The rows that pass the filter. Those whose own id and text pass it come first. @type {(entity: Entity) => Row[]} */
function matchingRows(entity) {
  if (!state.place.filter.trim()) return entity.rows;
  const passes = filterTest();
  const texts = textsOfRows(entity);
  const found = groupBy(entity.rows.filter((_, at) => passes(texts[at])), (row) => passes(titleOf(row)));
  return [...(found.get(true) ?? []), ...(found.get(false) ?? [])];
}

/** @type {(row: Row) => string} */
const titleOf = cached((row) => searchable(row.row, row.text));
