// Measurements for the benchmark, in milliseconds.
const { pathToFileURL } = require("node:url");
const { openRow, sees, sh, watch } = require("./helpers");

/** @typedef {import("./helpers").Page} Page */

const ROUNDS = 9;

/**
 * For each project's page, the median time from the start of its navigation until it is drawn. They are loaded in
 * turn, after one round that is not counted.
 * @type {(page: Page, projects: string[]) => Promise<number[]>}
 */
async function loadTimes(page, projects) {
  // A task that is queued in the first frame with a row runs once that frame has been laid out and painted.
  await page.addInitScript(`window.drawn = new Promise((done) => requestAnimationFrame(function look() {
    document.querySelector(".row") ? setTimeout(() => done(performance.now())) : requestAnimationFrame(look);
  }))`);
  const pages = projects.map((project) => {
    sh(`cd '${project}'; git shadow browse --out ../page.html`);
    return { url: pathToFileURL(`${project}/../page.html`).href, times: /** @type {number[]} */ ([]) };
  });
  for (let round = 0; round <= ROUNDS; round++) {
    for (const { url, times } of pages) {
      await page.goto("about:blank");
      await page.goto(url);
      times.push(await page.evaluate("drawn"));
      await sees(page, ".row", "task number 0 ");
    }
  }
  return pages.map(({ times }) => times.slice(1).sort((a, b) => a - b)[Math.floor(ROUNDS / 2)]);
}

/** The longest time from the end of a command to its result on a watched page. @type {(page: Page, flags: string[]) => Promise<number>} */
async function slowestUpdate(page, flags) {
  await watch(page, flags);
  await openRow(page, "0000");
  let slowest = 0;
  for (let round = 0; round < ROUNDS * 2; round++) {
    // The pause differs, so that changes fall on every part of the page's and the watcher's cycles.
    await page.waitForTimeout((round * 370) % 1000);
    const [verb, status] = round % 2 ? ["return", "ready"] : ["throw", "held"];
    sh(`git shadow ${verb} 0000 --by a`);
    const changed = performance.now();
    await page.waitForFunction((status) => document.querySelector("#row .pill")?.textContent === status, status);
    slowest = Math.max(slowest, performance.now() - changed);
  }
  return slowest;
}

module.exports = { loadTimes, slowestUpdate };
