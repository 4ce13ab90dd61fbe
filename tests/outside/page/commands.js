// Runs what the page offers for each status and for each thing that needs a person, and sees the page move on.
const assert = require("node:assert/strict");
const { openRow, sees, sh, texts, watch } = require("./helpers");

/** @typedef {import("./helpers").Page} Page */

/** What a person would put in each blank. @type {Record<string, string>} */
const BLANKS = { NAME: "newcomer", NOTE: "'Mend the code.'", ANSWER: "'Yes, it should.'", "'WHAT YOU SAW'": "'I looked, and it is so.'" };

/** @type {(name: string) => string} */
const commitWork = (name) => `echo done > src/${name}; git add src; git commit -qm 'Do ${name}'`;

/**
 * @typedef {object} Step
 * @property {string} row
 * @property {string} from Its status before.
 * @property {string} to Its status after.
 * @property {string} [byHand] What the words of the advice ask for first.
 * @property {RegExp} [only] Which commands to run, where the advice leaves a choice.
 */

/** @type {Step[]} */
const STEPS = [
  { row: "q8m4", from: "stopped by lint", byHand: "sed -i 's/ | needs: ~none//' PLAN.md; git commit -qam Mend", to: "ready" },
  { row: "z2k7", from: "unknown", to: "ready" },
  { row: "m2q7", from: "proven but not landed", to: "completed" },
  { row: "v7j0", from: "blocked", to: "ready" },
  { row: "n4b6", from: "gated", to: "completed" },
  { row: "r9e5", from: "waiting for an answer", to: "ready" },
  { row: "r9e5", from: "ready", to: "held" },
  { row: "r9e5", from: "held", byHand: commitWork("accents"), to: "completed" },
  { row: "d8r2", from: "waiting for held paths", byHand: commitWork("preview"), to: "ready" },
  { row: "u2g4", from: "ready", to: "held" },
  { row: "x1c9", from: "waiting", byHand: commitWork("guide"), to: "ready" },
  { row: "y5d0", from: "completed", only: /edit/, to: "completed" },
  { row: "h8d2", from: "ready", only: /redo/, to: "ready" },
  { row: "f2w6", from: "ready", only: / run /, to: "completed" },
];

/** The commands in a part of the page, with their marked blanks filled. @type {(page: Page, within: string) => Promise<string[]>} */
async function offered(page, within) {
  const commands = await page.locator(`${within} .command code`).evaluateAll(
    (codes, blanks) => codes.map((code) => [...code.childNodes]
      .map((node) => (node.nodeName === "VAR" ? blanks[String(node.textContent)] : node.textContent)).join("")),
    BLANKS);
  assert.ok(commands.length, `${within} offers no command`);
  return commands;
}

/** @type {import("./helpers").Scenario} */
async function commands(page) {
  await watch(page);
  assert.deepEqual(await texts(page, ".need .pill"), [
    "Question", "Refused", "Failed", "Gate is due", "Lease expired", "Leftover claim", "Contradiction",
    "Waits to be merged", "Unreadable record", "Plan needs mending", "Landed with a doubt", "Blocked",
  ]);
  /** @type {string[]} */
  const statuses = await page.evaluate("Object.values(state.data.statuses)");
  assert.deepEqual(new Set(STEPS.map(({ from }) => from)), new Set(statuses));

  for (const { row, from, to, byHand = ":", only = /./ } of STEPS) {
    await openRow(page, row);
    /** @type {(status: string) => Promise<void>} */
    const seesStatus = (status) => sees(page, "#row > p > .id + .pill", new RegExp(`^${status}$`));
    await seesStatus(from);
    const lines = (await offered(page, "#row")).filter((line) => only.test(line));
    sh([byHand, ...lines].join("\n"));
    await seesStatus(to);
  }

  await page.keyboard.press("Escape");
  for (const key of ["expired ~t5w1", "leftover ~j6s3"]) sh((await offered(page, `.need[data-key="${key}"]`)).join("\n"));
  const line = (await texts(page, ".need[data-key^=contradiction] .next"))[0].match(/PLAN\.md:(\d+), start its line with RESOLVED/)?.[1];
  sh(`sed -i '${line}s/^- /- RESOLVED /' PLAN.md; git commit -qam Settle`);
  await sees(page, "#attention", "Nothing needs you.");
}

module.exports = { commands };
