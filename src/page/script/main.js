// Starts the page, and turns what the reader does into changes of the state.

const filterBox = /** @type {HTMLInputElement} */ (byId("filter"));

/** The link in the board that opened the row. It gets the focus back. @type {Element | null} */
let rowOpener = null;

/** Draws the place that the address names. */
function arrive() {
  const before = state.place;
  state.place = placeInAddress();
  state.announcement = "";
  if (filterBox.value !== state.place.filter) filterBox.value = state.place.filter;
  if (document.activeElement?.matches(".column a")) rowOpener = document.activeElement;
  draw();
  if (state.place.row === before.row || document.activeElement === filterBox) return;
  const target = state.place.row ? byId("row-title") : rowOpener;
  if (target instanceof HTMLElement) target.focus({ preventScroll: true });
}

/** Goes to an address, so that Back returns. @type {(address: string) => void} */
function visit(address) {
  if (address !== location.hash) history.pushState(null, "", address);
  arrive();
}

/** A new filter is one step for Back, however many keys it took. */
function onFilterInput() {
  // On a narrow screen an open row would hide what is found.
  const isCovered = state.place.row && getComputedStyle(byId("row") ?? document.body).position === "fixed";
  const address = addressOf({ filter: filterBox.value, row: isCovered ? "" : state.place.row });
  if (state.place.filter) history.replaceState(null, "", address);
  else history.pushState(null, "", address);
  arrive();
  scrollTo(0, 0);
}

/** A browser may refuse storage to a file. The choice then lasts until the page is closed. @type {(theme?: string) => void} */
function keepTheme(theme) {
  if (theme) document.documentElement.dataset.theme = theme;
  try {
    if (theme) localStorage.setItem("git-shadow-theme", theme);
    else document.documentElement.dataset.theme = localStorage.getItem("git-shadow-theme") ?? "";
  } catch {
    // The system's theme stands.
  }
}

/** Where the clipboard is refused, the command is selected. @type {(code: Element) => Promise<void>} */
async function copy(code) {
  try {
    await navigator.clipboard.writeText(code.textContent ?? "");
    state.copied = code.textContent ?? "";
    state.announcement = "Copied";
    draw();
  } catch {
    getSelection()?.selectAllChildren(code);
  }
}

function closeForm() {
  state.form = null;
  draw();
  byId("row-title")?.focus({ preventScroll: true });
}

/** What each button does, by its `data-action`. @type {Record<string, (button: HTMLElement) => void>} */
const ACTIONS = {
  theme: () => keepTheme(isDark() ? "light" : "dark"),
  copy: (button) => void copy(button.previousElementSibling ?? button),
  only: ({ dataset: { key } }) => visit(addressOf({ only: key === state.place.only ? "" : key })),
  fold: ({ dataset: { fold = "" } }) => void state.unfolded.set(fold, !state.unfolded.get(fold)),
  decide: ({ dataset: { about = WHOLE_RUN, key } }) => beginDecision(about, /** @type {Decision} */ (key)),
  cancel: closeForm,
  more(button) {
    const lastShown = button.parentElement?.previousElementSibling;
    state.lengths.set(button.dataset.list ?? "", Number(button.dataset.length));
    draw();
    /** @type {HTMLElement | null | undefined} */ (lastShown?.nextElementSibling?.querySelector("a, button"))?.focus();
  },
};

/** @type {(event: MouseEvent) => void} */
function onClick(event) {
  const isForNewTab = event.ctrlKey || event.metaKey || event.shiftKey || event.altKey;
  const target = event.target instanceof Element && event.target.closest("a, [data-action], [data-row]");
  if (!(target instanceof HTMLElement) || isForNewTab) return;
  event.preventDefault();
  const { action, row } = target.dataset;
  if (action) {
    ACTIONS[action](target);
    draw();
  } else {
    visit(target.getAttribute("href") ?? addressOf({ row }));
  }
}

/** Moves the focus down or up the board. @type {(step: number) => void} */
function moveFocus(step) {
  const stops = findAll(".need a.title, .milestone > button, a.row");
  const from = document.activeElement?.closest("#row") ? rowOpener : document.activeElement;
  stops[Math.max(0, stops.findIndex((stop) => stop === from) + step)]?.focus();
}

/** The keys that work wherever nothing is being typed. @returns {Record<string, () => void>} */
function shortcuts() {
  const move = document.body.classList.contains("has-wide-row") ? moveInQueue : moveFocus;
  const [entity, { row }] = [chosenEntity(), state.place];
  const decisions = entity && row ? decisionsFor(entity, row) : [];
  return {
    j: () => move(1), k: () => move(-1), n: () => moveInQueue(1), p: () => moveInQueue(-1), "/": () => filterBox.select(),
    ...Object.fromEntries(decisions.map((decision) => [DECISIONS[decision].key, () => beginDecision(row, decision)])),
  };
}

/** @type {(event: KeyboardEvent) => void} */
function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  const isTyping = event.target instanceof HTMLInputElement;
  /** @type {Record<string, () => void>} */
  const keys = { ...(isTyping ? {} : shortcuts()) };
  if (event.target === filterBox) keys.ArrowDown = keys.Enter = () => moveFocus(1);
  const { row, filter, only } = state.place;
  if (findAll(".decide form").length) keys.Escape = closeForm;
  else if (row) keys.Escape = () => visit(addressOf({ row: "" }));
  else if (filter || only) keys.Escape = () => visit(addressOf({ filter: "", only: "" }));
  if (!Object.hasOwn(keys, event.key)) return;
  event.preventDefault();
  keys[event.key]();
}

function start() {
  // The rows' work comes after this script, so that the board does not wait for it.
  take({ data: byId("data").textContent ?? "", work: state.work.text, freshness: byId("freshness").textContent ?? "" });
  addEventListener("DOMContentLoaded", () => {
    take(newsIn(document));
    if (state.place.row) draw();
  });
  keepTheme();
  arrive();
  requestAnimationFrame(() => setTimeout(() => document.body.classList.remove("is-opening")));
  addEventListener("click", onClick);
  addEventListener("keydown", onKey);
  addEventListener("popstate", arrive);
  addEventListener("input", ({ target }) => {
    if (state.form && target instanceof HTMLInputElement && target.form) state.form.text = target.value;
  });
  addEventListener("submit", (event) => {
    event.preventDefault();
    void sendDecision();
  });
  filterBox.addEventListener("input", onFilterInput);
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", draw);
  // Leases and ages move with the clock.
  setInterval(draw, 15000);
  if (state.freshness.updates !== "none") void followNews();
}

if (isNewsFrame()) addEventListener("DOMContentLoaded", answerFromFrame);
else start();
