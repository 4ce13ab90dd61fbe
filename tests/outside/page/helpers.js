// What the scenarios share.
const assert = require("node:assert/strict");
const { execFileSync, spawn } = require("node:child_process");
const { once } = require("node:events");
const { pathToFileURL } = require("node:url");

/** @typedef {import("playwright-core").Page} Page */
/** @typedef {import("node:child_process").ChildProcess} Child */
/** @typedef {(page: Page) => Promise<void>} Scenario */

/** Runs a line that must succeed, and gives its stdout. @type {(line: string) => string} */
const sh = (line) => execFileSync("sh", ["-ec", line], { encoding: "utf8", stdio: "pipe" });

/** @type {Child[]} */
const children = [];

/** Starts our program, until the scenario ends at the latest. @type {(...args: string[]) => Child} */
function start(...args) {
  const child = spawn("git-shadow", args, { stdio: ["ignore", "pipe", "ignore"] });
  children.push(child);
  return child;
}

const endChildren = () => children.forEach((child) => child.kill());

/** Writes the page as a file and opens it. @type {(page: Page, flags?: string) => Promise<void>} */
async function open(page, flags = "") {
  sh(`git shadow browse ${flags} --out ../page.html`);
  await page.goto(pathToFileURL("../page.html").href);
}

/** Starts a watcher, and opens the file that it would give a browser. @type {(page: Page, flags?: string[]) => Promise<Child>} */
async function watch(page, flags = []) {
  const watcher = start("browse", "--watch", "--json", ...flags);
  assert.ok(watcher.stdout);
  const { path, url } = JSON.parse(String(await once(watcher.stdout, "data")));
  await page.goto(pathToFileURL(path).href, { waitUntil: "commit" });
  if (url) await page.waitForURL(url);
  await sees(page, "#live .pill", /^Live$/);
  return watcher;
}

/** @type {(page: Page, selector: string) => Promise<string[]>} */
const texts = (page, selector) => page.locator(selector).allTextContents();

/** Waits for an element with this text. @type {(page: Page, selector: string, text: string | RegExp) => Promise<void>} */
async function sees(page, selector, text) {
  try {
    await page.locator(selector).filter({ hasText: text }).first().waitFor();
  } catch {
    assert.fail(`no ${selector} has ${text}: ${JSON.stringify(await texts(page, selector))}`);
  }
}

/** Opens a row by its address. @type {(page: Page, id: string) => Promise<void>} */
async function openRow(page, id) {
  await page.goto(`${page.url().split("#")[0]}#row=${id}`);
  await sees(page, "#row > p > .id", id);
}

/** @type {(page: Page) => Promise<void>} */
const assertFitsWidth = async (page) =>
  assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth), "the page scrolls sideways");

/** Keeps a picture of the window or of one element. @type {(page: Page, name: string, selector?: string) => Promise<void>} */
async function shot(page, name, selector) {
  if (!process.env.SHOTS) return;
  const path = `${process.env.SHOTS}/${name}`;
  await (selector ? page.locator(selector) : page).screenshot({ path: `${path}.png` });
}

/** Each rule that axe-core finds broken, with the first element that breaks it. @type {(page: Page) => Promise<string[]>} */
async function violations(page) {
  /** @type {import("axe-core").AxeResults} */
  const { violations, passes } = await page.evaluate("axe.run({ rules: { 'target-size': { enabled: true } } })");
  assert.ok(passes.some(({ id }) => id === "color-contrast"));
  return violations.map(({ id, nodes: [node] }) => `${id}: ${node.html} ${node.failureSummary}`);
}

/** Checks the page as it is in both themes, wide and narrow. @type {(page: Page, name: string) => Promise<void>} */
async function assertAccessible(page, name) {
  await page.addScriptTag({ path: require.resolve("axe-core/axe.min.js") });
  for (const colorScheme of /** @type {const} */ (["dark", "light"])) {
    await page.emulateMedia({ colorScheme });
    for (const width of [360, 1280]) {
      await page.setViewportSize({ width, height: 800 });
      await shot(page, `${name}-${colorScheme}-${width}`);
      await assertFitsWidth(page);
      assert.deepEqual(await violations(page), [], `${name}, ${colorScheme}, ${width} wide`);
    }
  }
}

module.exports = { assertAccessible, assertFitsWidth, endChildren, open, openRow, sees, sh, shot, start, texts, watch };
