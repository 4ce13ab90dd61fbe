// The small pieces that several sections use.

/** In the order of the progress bar. @type {Record<Status, Tone>} */
const STATUS_TONES = {
  completed: "grey", not_landed: "teal", held: "indigo", ready: "green", needs_person: "amber", gated: "amber",
  blocked: "red", broken: "red", unknown: "red", crowded: "grey", waiting: "grey",
};
const STATUSES = /** @type {Status[]} */ (Object.keys(STATUS_TONES));

/** @type {(tone: Tone, text: string) => HTMLElement} */
const pill = (tone, text) => el("span", { class: `pill ${tone}` }, text);

/** @type {(status: Status) => HTMLElement} */
const statusPill = (status) => pill(STATUS_TONES[status], state.data.statuses[status]);

/** @type {(id: string, heading: Content[], ...content: Content[]) => HTMLElement} */
const section = (id, heading, ...content) => el("section", { id, "data-key": id }, el("h2", {}, ...heading), ...content);

/** @type {(text: string) => HTMLElement} */
const emptyCard = (text) => el("p", { class: "card empty" }, text);

/** @type {(stamp: string) => HTMLElement} */
const timeAgo = (stamp) => el("time", { class: "small", datetime: stamp, title: stamp }, ago(stamp));

/** @type {(rows: Row[]) => Counts} */
function countsOf(rows) {
  /** @type {Counts} */
  const counts = {};
  for (const { status } of rows) counts[status] = (counts[status] ?? 0) + 1;
  return counts;
}

/** @type {(counts: Counts) => HTMLElement} */
const progressBar = (counts) => el("span", { class: "bar", "aria-hidden": "true" }, ...STATUSES.map((status) =>
  Boolean(counts[status]) && el("i", { class: `${STATUS_TONES[status]} ${status}`, style: `flex: ${counts[status]}` })));

/** A link that opens a row. @type {(id: string, attributes: Attributes, ...content: Content[]) => HTMLElement} */
const rowLink = (id, attributes, ...content) =>
  el("a", { href: addressOf({ row: id }), "aria-current": id === state.place.row && "true", ...attributes }, ...content);

/** A row's id and text, as a link if the plan has the row. @type {(entity: Entity, id: string) => HTMLElement} */
function rowTitle(entity, id) {
  const row = indexOf(entity).rows.get(id);
  const name = el("span", { class: "id" }, id);
  return row ? rowLink(id, { class: "title" }, name, " ", row.text) : el("span", { class: "title" }, name);
}

/**
 * The first items of a list, then a button that gives the true total and shows more.
 * @type {<T>(name: string, items: T[], first: number, draw: (item: T) => HTMLElement) => Content[]}
 */
function paged(name, items, first, draw) {
  const key = `${chosenEntity()?.id} ${name}`;
  const length = state.lengths.get(key) ?? first;
  if (items.length <= length + 1) return items.map(draw);
  const more = { "data-action": "more", "data-list": key, "data-length": Math.min(length * 4, length + 500) };
  const label = `Show more (${number(length)} of ${number(items.length)} shown)`;
  return [...items.slice(0, length).map(draw), el("li", { class: "more", "data-key": "more" }, el("button", more, label))];
}

/** @type {(command: Command) => HTMLElement} */
function commandBox(command) {
  const words = command.map((word) => (typeof word === "string" ? word : el("var", { title: "Fill this in" }, word.blank)));
  const code = el("code", {}, ...words);
  const label = state.copied === code.textContent ? "Copied" : "Copy";
  return el("span", { class: "command" }, code, el("button", { "data-action": "copy" }, label));
}

/** Words in which backticks mark code. @type {(words: string) => Content[]} */
const wordsWithCode = (words) => words.split("`").map((part, at) => {
  if (at % 2 === 0) return part;
  return part.startsWith("git ") ? commandBox([part]) : el("code", {}, part);
});

/** @type {(hint: Hint) => HTMLElement} */
function nextStep(hint) {
  /** The mark that follows a command could begin a line. @type {(words: string) => Content[]} */
  const sentence = (words) => (/^[,;] /.test(words) ? [el("span", { class: "comma" }, words[0]), ...wordsWithCode(words.slice(1))] : wordsWithCode(words));
  return el("p", { class: "next", "data-key": "next" }, el("b", {}, "Next "),
    ...hint.flatMap((piece, at) => {
      if (typeof piece !== "string") return commandBox(piece);
      return typeof hint[at - 1] === "object" ? sentence(piece) : wordsWithCode(piece);
    }));
}

/** By the snapshot, or since then by the browser's clock. @type {(claim: Claim) => boolean} */
const hasExpired = (claim) => claim.expired || secondsSince(claim.expires) >= 0;

/** @type {(claim: Claim) => string[]} */
function claimWarnings(claim) {
  const warnings = [
    hasExpired(claim) && "expired",
    claim.kind === "leftover" && "leftover",
    !claim.confirmed && "unconfirmed",
    claim.future && "stamped in the future",
  ];
  return warnings.flatMap((warning) => warning || []);
}

/** The bar is full at each renewal. @type {(claim: Claim) => HTMLElement} */
function lease(claim) {
  const left = -secondsSince(claim.expires);
  const length = (Date.parse(claim.expires) - Date.parse(claim.renewed)) / 1000;
  const percent = Math.round(Math.min(100, (100 * left) / length));
  return el("div", { class: "lease", "data-key": "lease" },
    el("span", { class: "bar", "aria-hidden": "true" },
      !hasExpired(claim) && el("i", { class: "indigo", style: `width: ${percent}%` })),
    el("p", { class: "spread small" },
      el("span", {}, `held for ${roughly(secondsSince(claim.since))}`),
      el("span", {}, hasExpired(claim) ? `lease ended ${ago(claim.expires)}` : `${roughly(left)} of lease left`)));
}
