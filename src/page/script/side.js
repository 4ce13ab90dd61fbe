// The sections beside the rows: who holds what, what happened last, and what is wrong with the plan.

/** @type {(entity: Entity, claim: Claim) => HTMLElement} */
function claimItem(entity, claim) {
  const isElsewhere = claim.kind === "elsewhere";
  const isDead = indexOf(entity).rows.get(claim.row)?.concerns?.includes("killed");
  return el("li", { class: "claim", "data-key": claim.row },
    el("p", { class: "head" }, el("b", {}, claim.seat), ...claimWarnings(claim).map((warning) => pill("amber", warning))),
    el("p", {}, rowTitle(entity, claim.row), isElsewhere && ` is held on ${claim.branch ?? "another branch"}`),
    isDead ? el("p", { class: "small" }, "Its run died, so nothing is working on it.") : lease(claim));
}

/** Claims that are not live work come first. @type {(entity: Entity, claims: Claim[]) => HTMLElement} */
function claimsSection(entity, claims) {
  if (!claims.length) return section("claims", ["Held"], emptyCard("Nobody holds a row."));
  /** @type {(claim: Claim) => number} */
  const isWork = (claim) => Number(!hasExpired(claim) && claim.kind !== "leftover");
  const sorted = [...claims].sort((a, b) => isWork(a) - isWork(b) || Date.parse(a.since) - Date.parse(b.since));
  const first = Math.max(8, Math.min(100, claims.filter((claim) => !isWork(claim)).length));
  return section("claims", ["Held ", pill("indigo", number(claims.length))],
    el("ul", { class: "card list" }, ...paged("claims", sorted, first, (claim) => claimItem(entity, claim))));
}

/** @type {(entity: Entity, event: Happening) => HTMLElement} */
function eventItem(entity, { time, seat, what, row, note }) {
  return el("li", { "data-key": `${time} ${what} ${row}` },
    el("p", { class: "spread" }, el("span", {}, el("b", {}, seat ?? "Someone"), ` ${what}`), timeAgo(time)),
    el("p", {}, rowTitle(entity, row)),
    note && el("p", { class: "small prose" }, note));
}

/** @type {(entity: Entity, events: Happening[]) => HTMLElement} */
function historySection(entity, events) {
  const items = paged("history", events, 6, (event) => eventItem(entity, event));
  return section("history", ["Recent history"],
    events.length ? el("ul", { class: "card list" }, ...items) : emptyCard("Nothing has happened yet."));
}

/** @type {(findings: Finding[]) => HTMLElement} */
function healthSection(findings) {
  /** @type {(finding: Finding) => HTMLElement} */
  const item = ({ code, line, message, fix }) => el("li", {},
    el("p", { class: "spread" }, pill("red", code), el("span", { class: "small" }, line ? `line ${line}` : "whole file")),
    el("p", { class: "prose" }, message),
    el("p", { class: "small" }, ...wordsWithCode(fix)));
  return section("health", ["Plan health"], el("ul", { class: "card list" }, ...paged("health", findings, 5, item)));
}
