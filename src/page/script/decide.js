// Under `--watch`, a person decides what becomes of a row, and Needs you is a queue to work through.

/**
 * `field` names the text that it takes, and `sure` is asked in its place.
 * @type {Record<Decision, {label: string, key: string, tone: Tone, doing: string, field?: string, sure?: string}>}
 */
const DECISIONS = {
  approve: { label: "Approve", key: "a", tone: "green", doing: "Approving", sure: "Prove it again and land it, with the doubts shown?" },
  keep: { label: "Keep", key: "a", tone: "green", doing: "Keeping", sure: "Keep it, and allow the doubts shown?" },
  answer: { label: "Answer", key: "a", tone: "indigo", doing: "Answering", field: "Your answer" },
  redo: { label: "Redo", key: "r", tone: "indigo", doing: "Sending back", field: "What should change?" },
  reject: { label: "Reject", key: "x", tone: "red", doing: "Rejecting", field: "Why is it not wanted?" },
  stop: { label: "Stop", key: "s", tone: "red", doing: "Stopping", sure: "End its job? The work is kept." },
};

/** The place of a whole run among the rows, for what can be decided about it. */
const WHOLE_RUN = "";

/** @type {(entity: Entity, id: string) => Decision[]} */
function decisionsFor(entity, id) {
  if (state.freshness.updates !== "server") return [];
  if (id === WHOLE_RUN) return runsOf(entity).some((run) => run.state === "running") ? ["stop"] : [];
  const row = indexOf(entity).rows.get(id);
  if (!row) return [];
  const { work } = workOf(entity, row);
  const offered = [...(entity.decisions[id] ?? []), ...(work?.decisions ?? [])];
  /** Nobody decides about work that they have not been shown. @type {(decision: Decision) => boolean} */
  const isInformed = (decision) => decision === "answer" || decision === "stop" || work !== undefined;
  return /** @type {Decision[]} */ (Object.keys(DECISIONS)).filter((decision) => offered.includes(decision) && isInformed(decision));
}

/** The last decision about a row, if the watcher has been sent one. @type {(entity: Entity, id: string) => Act | undefined} */
const actOn = (entity, id) => state.freshness.acts.filter((act) => act.entity === entity.id && (act.row ?? WHOLE_RUN) === id).at(-1);

/** Opens the form, which remembers what was on the screen. @type {(id: string, decision: Decision) => void} */
function beginDecision(id, decision) {
  const entity = chosenEntity();
  if (!entity || !isLive() || !decisionsFor(entity, id).includes(decision) || actOn(entity, id)?.state === "running") return;
  const row = indexOf(entity).rows.get(id);
  const [commit, question] = [row && workOf(entity, row).work?.commit, row?.question];
  const text = state.form?.row === id ? state.form.text : "";
  state.form = { key: crypto.randomUUID(), entity: entity.id, row: id, decision, commit, question, text, isSent: false };
  draw();
  findAll(".decide input, .decide [type=submit]")[0]?.focus();
}

async function sendDecision() {
  const { form } = state;
  if (!form || form.isSent) return;
  Object.assign(form, { isSent: true, problem: undefined });
  draw();
  try {
    const body = JSON.stringify({ ...form, row: form.row || null });
    const headers = { "Content-Type": "application/json" };
    const response = await fetch(location.pathname, { method: "POST", headers, body, referrerPolicy: "same-origin" });
    const { problem } = await response.json();
    if (problem) refuse(form, problem);
    else take(await fetchNews());
  } catch {
    // The form keeps its key, so the watcher acts once however often it is sent.
    Object.assign(form, { isSent: false, problem: "The watcher did not answer. It is safe to try again." });
  }
  followDecision();
  draw();
}

/** The text stays. What is decided next is about the work as it is by then. @type {(form: Form, problem?: string) => void} */
function refuse(form, problem) {
  Object.assign(form, { isSent: false, isSpent: true, problem });
  fetchedWork.delete(`${form.entity} ${form.row}`);
}

/** Once the decision that was sent has been carried out, goes on to the next thing that needs a person. */
function followDecision() {
  const { form } = state;
  const act = form?.isSent && state.freshness.acts.find(({ key }) => key === form.key);
  if (!form || !act || act.state === "running") return;
  if (act.state === "failed") return refuse(form);
  state.form = null;
  const entity = chosenEntity();
  if (entity && form.row && form.row === state.place.row && act.decision !== "stop") {
    const queue = queueOf(entity).filter((id) => id !== form.row);
    visit(addressOf({ row: queue[state.placeInQueue] ?? queue[0] ?? "" }));
  }
}

/** The rows in Needs you, in its order. @type {(entity: Entity) => string[]} */
const queueOf = cached((entity) =>
  [...new Set(entity.attention.flatMap(({ row }) => (row && indexOf(entity).rows.has(row) ? row : [])))]);

/** Opens the next or the previous row in Needs you. @type {(step: number) => void} */
function moveInQueue(step) {
  const entity = chosenEntity();
  const queue = entity ? queueOf(entity) : [];
  const row = queue[Math.max(0, queue.indexOf(state.place.row) + step)];
  if (row) visit(addressOf({ row }));
}

/** @type {(entity: Entity, id: string) => Content} */
function queueSteps(entity, id) {
  const queue = queueOf(entity);
  const at = queue.indexOf(id);
  if (at < 0) return undefined;
  state.placeInQueue = at;
  /** @type {(row: string | undefined, label: string, sign: string) => Content} */
  const step = (row, label, sign) => row && el("a", { class: "close", href: addressOf({ row }), "aria-label": label, title: label, "data-key": label }, sign);
  return el("span", { class: "steps", "data-key": "steps" },
    el("span", { class: "small" }, `${at + 1} of ${number(queue.length)}`), step(queue[at - 1], "Previous (p)", "‹"), step(queue[at + 1], "Next (n)", "›"));
}

/** @type {(act: Act) => HTMLElement} */
function actNotice({ row, decision, state: standing, said, next }) {
  const tone = { running: "indigo", done: "green", failed: "red" }[standing];
  const { label, doing } = DECISIONS[decision];
  const subject = row ?? "the run";
  const heading = { running: `${doing} ${subject}…`, done: "", failed: `${label} ${subject} failed.` }[standing];
  return el("div", { class: `act ${standing} ${tone}`, role: "status", "data-key": "act" },
    el("p", { class: "prose" }, heading && el("b", {}, `${heading} `), said), next && nextStep(next));
}

/** @type {(form: Form) => HTMLElement} */
function decisionForm({ key, decision, text, isSent }) {
  const { label, tone, field, sure } = DECISIONS[decision];
  return el("form", { "data-key": key },
    field ? el("input", { name: "text", value: text, placeholder: field, "aria-label": field, required: "", maxlength: 2000, autocomplete: "off" })
      : el("span", {}, sure),
    el("button", { type: "submit", class: `primary ${tone}`, "aria-disabled": isSent && "true" }, label),
    el("button", { type: "button", "data-action": "cancel" }, "Cancel"));
}

/** The buttons, or the form that one of them has opened, and how the decision is going. @type {(entity: Entity, id: string) => Content} */
function decisionBar(entity, id) {
  const form = state.form?.entity === entity.id && state.form.row === id ? state.form : undefined;
  const act = actOn(entity, id);
  /** @type {(decision: Decision) => HTMLElement} */
  const button = (decision) => {
    const { label, key, tone } = DECISIONS[decision];
    const action = { "data-action": "decide", "data-about": id, "data-key": decision, "aria-keyshortcuts": id && key };
    return el("button", { class: tone, ...action }, id ? label : "Stop the run", id && el("kbd", { "aria-hidden": "true" }, key));
  };
  const buttons = isLive() ? decisionsFor(entity, id).map(button) : [];
  const choice = form && !form.isSpent ? decisionForm(form) : buttons.length > 0 && el("p", { class: "buttons" }, ...buttons);
  const content = [
    act && act.state !== "done" && actNotice(act),
    form?.problem && el("p", { class: "act red", role: "alert", "data-key": "problem" }, form.problem),
    act?.state !== "running" && choice,
  ];
  return content.some(Boolean) && el("div", { class: "decide", "data-key": "decide" }, ...content);
}

/** What was decided a moment ago, and what is still being done about rows that are not open. @type {(entity: Entity) => Content} */
function recentActs(entity) {
  /** @type {(act: Act) => boolean} */
  const isNews = (act) => act.entity === entity.id && (act.state === "done" || (act.row ?? WHOLE_RUN) !== state.place.row)
    && (act.state === "running" || secondsSince(act.changed) < 20);
  const act = state.freshness.acts.filter(isNews).at(-1);
  return act && actNotice(act);
}
