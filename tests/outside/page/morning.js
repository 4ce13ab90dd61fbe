// Scenarios for the morning after: reading work, and deciding about it.
const assert = require("node:assert/strict");
const { once } = require("node:events");
const { assertAccessible, open, openRow, sees, shot, start, texts, watch } = require("./helpers");

/** @typedef {import("./helpers").Page} Page */
/** @typedef {import("./helpers").Scenario} Scenario */

/** @type {(page: Page, id: string) => Promise<void>} */
const isOpen = (page, id) => sees(page, "#row > p > .id", id);

/** A file shows the work and offers the commands, and has no button that acts. @type {Scenario} */
async function savedMorning(page) {
  await open(page);
  await openRow(page, "k3p9");
  assert.deepEqual(await texts(page, "[data-key=Code] .file > button code"), ["search.py"]);
  assert.deepEqual(await texts(page, "[data-key=Tests] .file > button code"), ["tests/test_search.py"]);
  await sees(page, "[data-key='Went from red to green']", "test_newest_is_first");
  await sees(page, ".file .line.added + .doubt", "test_order");
  await sees(page, "#row .command", "git shadow approve k3p9");
  await page.keyboard.press("a");
  assert.equal(await page.locator(".decide").count(), 0);

  await openRow(page, "h8d2");
  await sees(page, ".line.added", "</script><img src=x onerror=alert(1)>");
  assert.equal(await page.locator("img, main script").count(), 0);
  await sees(page, ".file [aria-expanded=false]", /sample\.gif.*binary/);
  await page.getByRole("button", { name: /samples\.txt.*long, so folded/ }).click();
  assert.equal(await page.locator("[data-key='samples.txt'] .line.added").count(), 500);
}

/** @type {Scenario} */
async function morning(page) {
  await watch(page);
  assert.deepEqual(await texts(page, ".need .pill"), ["Question", "Refused", "Refused", "Failed"]);
  await shot(page, "browse");
  await openRow(page, "k3p9");
  await sees(page, ".decide", "Approve");
  await assertAccessible(page, "review");
  await page.setViewportSize({ width: 1280, height: 1300 });
  await shot(page, "browse-row");

  // By keyboard. Each decision leads to the next row.
  for (const key of ["Escape", "n"]) await page.keyboard.press(key);
  await isOpen(page, "r9e5");
  await page.keyboard.press("a");
  await page.keyboard.type("Yes: <b>ß</b> is ss.\n");
  await isOpen(page, "h8d2");
  await sees(page, ".decide", "Reject");
  await page.keyboard.press("x");
  await page.keyboard.type("It only <i>gutted</i> the test.\n");
  await isOpen(page, "k3p9");
  await sees(page, ".decide", "Approve");
  for (const key of ["a", "Enter", "Enter"]) await page.keyboard.press(key);
  await sees(page, ".act.running", "Approving ~k3p9");
  await isOpen(page, "f2w6");
  await sees(page, ".act.done", "~k3p9");

  // On a phone.
  await page.setViewportSize({ width: 360, height: 740 });
  await page.getByRole("button", { name: "Redo" }).click();
  await page.getByLabel("What should change?").fill("Swapped letters are <script>one</script> edit.");
  await shot(page, "redo-360");
  await page.getByRole("button", { name: "Redo" }).dblclick();
  await sees(page, "#attention", "Nothing needs you.");
  await page.locator("#run").getByRole("link", { name: "narrowed by tag" }).click();
  await page.getByRole("button", { name: "Reject" }).click();
  await page.getByLabel("Why is it not wanted?").fill("Nobody uses tags.");
  await page.getByRole("button", { name: "Reject" }).click();
  await sees(page, ".act.done", "~e7y3");
  await sees(page, "#attention", "Nothing needs you.");

  await openRow(page, "f2w6");
  await sees(page, "#row [data-key='Handed back']", "<script>one</script>");
  assert.equal(await page.locator("main script").count(), 0);
}

/** @type {Scenario} */
async function stopping(page) {
  await watch(page);
  const ended = once(start("run", "--jobs", "2"), "exit");
  for (const id of ["0000", "0001"]) await sees(page, `#run li[data-key="~${id}"] .pill`, "working");
  await openRow(page, "0000");
  await sees(page, ".line.added", "half of 0000");
  for (const key of ["s", "Enter"]) await page.keyboard.press(key);
  await sees(page, "#row", /its work is kept.*Failed: a person stopped it/);
  await page.keyboard.press("Escape");
  await sees(page, "#run li[data-key='~0001'] .pill", "working");
  await page.getByRole("button", { name: "Stop the run" }).click();
  await page.getByRole("button", { name: "Stop", exact: true }).click();
  await ended;
  await sees(page, ".act.done", "Stopped 1 run");

  const doomed = start("run", "--engine", "claude");
  await sees(page, "#run h2 .pill", "running");
  await sees(page, "#run li .pill", "working");
  doomed.kill("SIGKILL");
  await sees(page, ".need", /Its run died.*git shadow run --engine claude/);
  await sees(page, ".claim", "nothing is working on it");
}

module.exports = { morning, savedMorning, stopping };
