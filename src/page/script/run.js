// The run that is going, or the last one: a timeline with a lane for each job, and its rows.

/** @type {Record<Activity, string>} */
const ACTIVITIES = { working: "working", reviewing: "reviewing", queued: "queued", proving: "proving", limited: "paused" };

/** @type {Record<Outcome, {label: string, tone: Tone}>} */
const OUTCOMES = {
  landed: { label: "landed", tone: "green" },
  requested: { label: "in a pull request", tone: "teal" },
  held: { label: "held for approval", tone: "teal" },
  asked: { label: "asked a question", tone: "amber" },
  refused: { label: "refused", tone: "red" },
  failed: { label: "failed", tone: "red" },
  stopped: { label: "stopped", tone: "grey" },
};

/** The gaps between the marks of the time axis, in seconds. */
const AXIS_STEPS = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 14400, 28800, 86400];
const MOST_AXIS_MARKS = 6;

/** How long the run has gone on, as far as the page knows, in seconds. @type {(run: Run) => number} */
function lengthOf(run) {
  const now = isLive() ? Date.now() : Date.parse(state.freshness.read);
  return Math.max(1, run.to ?? (now - Date.parse(run.started)) / 1000);
}

/** @type {(run: Run, length: number) => Stretch | undefined} */
const currentPause = (run, length) => run.pauses.find((pause) => run.to === null && length < (pause.to ?? Infinity));

/** What became of a row, or what is being done with it. @type {(run: Run, taken: TakenRow, length: number) => {label: string, tone: Tone}} */
function standingOf(run, taken, length) {
  if (run.broken.includes(taken.row)) return { label: "landed, then broke", tone: "red" };
  if (taken.outcome) return OUTCOMES[taken.outcome];
  if (run.state !== "running") return { label: "cut short", tone: "grey" };
  const current = taken.stretches.find((stretch) => stretch.to === null) ?? currentPause(run, length);
  return { label: ACTIVITIES[current?.activity ?? "working"], tone: "indigo" };
}

/** @type {(span: {from: number, to: number | null}, length: number) => string} */
function placed({ from, to }, length) {
  /** @type {(seconds: number) => number} */
  const percent = (seconds) => Math.min(100, (100 * seconds) / length);
  return `left: ${percent(from).toFixed(2)}%; width: ${Math.max(0, percent(to ?? length) - percent(from)).toFixed(2)}%`;
}

/** @type {(stretch: Stretch, length: number, row?: string) => HTMLElement} */
function stretchBar(stretch, length, row) {
  const { activity, from, to, about, problem } = stretch;
  const title = dotted(row, ACTIVITIES[activity], about, duration((to ?? length) - from), problem);
  return el("i", { class: `stretch ${activity}${problem ? " problem" : ""}`, style: placed(stretch, length), title, "data-row": row });
}

/** @type {(run: Run, job: number, length: number) => HTMLElement} */
function lane(run, job, length) {
  /** @type {(taken: TakenRow) => HTMLElement[]} */
  const drawn = (taken) => {
    const { label, tone } = standingOf(run, taken, length);
    const name = { class: `name ${tone}`, style: placed(taken, length), title: dotted(taken.row, taken.text, label), "data-row": taken.row };
    const stretches = taken.stretches.filter((stretch) => stretch.to !== stretch.from || stretch.activity !== "queued");
    return [el("span", name, el("b", {}, taken.row), ` ${taken.text}`), ...stretches.map((stretch) => stretchBar(stretch, length, taken.row))];
  };
  return el("div", { class: "lane" }, el("span", { class: "small" }, `Job ${job}`),
    el("div", { class: "track" },
      ...run.pauses.map((pause) => stretchBar(pause, length)),
      ...run.rows.filter((taken) => taken.job === job).flatMap(drawn)));
}

/** Marks at round times of day, or for a short run at seconds from its start. @type {(run: Run, length: number) => HTMLElement} */
function axis(run, length) {
  const step = AXIS_STEPS.find((step) => length / step <= MOST_AXIS_MARKS) ?? Math.ceil(length / MOST_AXIS_MARKS);
  const start = new Date(run.started);
  const sinceMidnight = start.getHours() * 3600 + start.getMinutes() * 60 + start.getSeconds();
  const marks = [];
  for (let at = step < 60 ? 0 : (step - (sinceMidnight % step)) % step; at < length * 0.92; at += step) {
    const label = step < 60 ? duration(at) : clockTime(start.getTime() + at * 1000);
    marks.push(el("span", { style: `left: ${((100 * at) / length).toFixed(2)}%` }, label));
  }
  return el("div", { class: "axis small" }, ...marks);
}

/** The list of rows below it says the same in words. @type {(run: Run, length: number) => HTMLElement} */
function timeline(run, length) {
  const jobs = run.rows.reduce((most, taken) => Math.max(most, taken.job), run.jobs);
  const used = new Set([...run.pauses, ...run.rows.flatMap((taken) => taken.stretches)].map(({ activity }) => activity));
  const legend = Object.entries(ACTIVITIES).filter(([activity]) => used.has(/** @type {Activity} */ (activity)));
  const hasProblem = run.rows.some((taken) => taken.stretches.some((stretch) => stretch.problem));
  if (hasProblem) legend.push(["problem", "went wrong"]);
  return el("div", { class: "timeline", role: "img", "aria-label": `Timeline of ${count(jobs, "job")} over ${duration(length)}` },
    ...Array.from({ length: jobs }, (_, at) => lane(run, at + 1, length)),
    axis(run, length),
    el("p", { class: "legend small" }, ...legend.map(([name, words]) => el("span", {}, el("i", { class: `stretch ${name}` }), words))));
}

/** @type {(run: Run, taken: TakenRow, length: number) => HTMLElement} */
function takenItem(run, taken, length) {
  const { label, tone } = standingOf(run, taken, length);
  const spent = dotted(`job ${taken.job}`, duration((taken.to ?? length) - taken.from), taken.cost_usd !== null && dollars(taken.cost_usd));
  return el("li", { "data-key": taken.row }, rowLink(taken.row, { class: "row" },
    el("span", { class: "id" }, taken.row),
    el("span", { class: "text" }, taken.text),
    el("span", { class: "marks" }, el("span", { class: "small remark" }, spent), pill(tone, label))));
}

/** @type {(run: Run) => HTMLElement} */
function runState(run) {
  if (run.state === "killed") return pill("red", "died");
  if (run.state === "ended") return pill("grey", "ended");
  return pill("indigo", isLive() ? "running" : "was running");
}

/** The last run, and then those that tried some of its rows again. @type {(entity: Entity) => Run[]} */
const runsOf = ({ run, retries }) => (run ? [run, ...retries] : []);

/** @type {(entity: Entity, run: Run) => HTMLElement} */
function runSection(entity, run) {
  const length = lengthOf(run);
  const landed = run.rows.filter((taken) => taken.outcome === "landed").length;
  const pause = currentPause(run, length);
  const resumes = pause?.to && clockTime(Date.parse(run.started) + pause.to * 1000);
  const remark = pause ? `Waiting until ${resumes}: ${pause.about}` : run.stopped && `Stopped: ${run.stopped}`;
  /** @type {(value: string, label: string) => HTMLElement} */
  const figure = (value, label) => el("span", { class: "small" }, el("b", {}, value), ` ${label}`);
  // Rows that are under way come first, and those that landed last.
  /** @type {(taken: TakenRow) => number} */
  const rank = ({ row, outcome }) => Number(outcome !== null) + Number(outcome === "landed" && !run.broken.includes(row));
  const rows = [...run.rows].sort((a, b) => rank(a) - rank(b));
  const isRetry = run !== entity.run;
  const title = isRetry ? "Tried again " : run.state === "running" ? "The run " : "The last run ";
  const bar = run === runsOf(entity).filter(({ state }) => state === "running").at(-1) && decisionBar(entity, WHOLE_RUN);
  return section(isRetry ? `run-${run.number}` : "run", [title, runState(run)],
    el("div", { class: "card" },
      el("div", { class: "summary" },
        el("p", { class: "figures" },
          figure(`${number(landed)} of ${number(run.rows.length)}`, "landed"),
          figure(duration(length), run.to === null ? "so far" : "in all"),
          run.cost_usd !== null && figure(dollars(run.cost_usd), run.to === null ? "so far" : "spent"),
          run.unpriced_calls > 0 && el("span", { class: "small" }, `${count(run.unpriced_calls, "call")} with no price`)),
        el("p", { class: "small" }, dotted(`${run.name} on ${run.target}`, run.engines.join(", "), `began ${ago(run.started)}`, remark)),
        bar || (run.next && nextStep(run.next))),
      timeline(run, length),
      el("ul", {}, ...paged(`run ${run.number}`, rows, 6, (taken) => takenItem(run, taken, length)))));
}
