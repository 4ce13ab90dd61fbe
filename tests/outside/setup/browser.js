// Drives page.html in the current folder. browser.rs prepares the repository and names the scenario.
const assert = require("node:assert/strict");
const { execFileSync } = require("node:child_process");
const { pathToFileURL } = require("node:url");
const { chromium } = require("playwright-core");

const url = pathToFileURL("page.html").href;
const texts = (page, selector) => page.locator(selector).allTextContents();
const shot = (page, name, fullPage) => process.env.SHOTS && page.screenshot({ path: `${process.env.SHOTS}/${name}.png`, fullPage });
const fitsWidth = async (page) => assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth));
const background = (page) => page.evaluate(() => getComputedStyle(document.body).backgroundColor);

const scenarios = {
  async board(page) {
    assert.deepEqual(await texts(page, ".tiles button"),
      ["3In flight", "2Ready", "2Waiting", "1Gated", "1Blocked", "1Not landed", "3Completed"]);
    assert.match((await texts(page, ".claim"))[0], /claude-1.*~k3p9.*rank by recency.*held for 3h 10m.*4h (49|50)m of lease left/);
    assert.match((await texts(page, ".row.proven"))[0], /paging/);
    assert.match((await texts(page, ".row.blocked"))[0], /until the certificate arrives/);
    assert.match((await texts(page, "aside li")).join("\n"), /cursor returned ~k3p9.*ties are still unstable/);
    assert.equal(await page.locator(".picture g").count(), 7);
    await shot(page, "light");
    await shot(page, "whole", true);

    await page.clock.fastForward("02:30:00");
    assert.match((await texts(page, ".claim"))[1], /claude-2.*lease ended 25m ago/);

    await page.keyboard.press("/");
    await page.keyboard.type("CLAUDE high");
    assert.deepEqual(await texts(page, ".row .id"), ["~h8d2"]);
    for (const key of ["Enter", "j", "Enter"]) await page.keyboard.press(key);
    await page.getByText("cmd cargo test highlight").waitFor();
    await page.locator(".row dd").getByRole("button", { name: "~p6v3" }).press("Enter");
    assert.deepEqual(await texts(page, ".row .id"), ["~p6v3"]);
    await shot(page, "row", true);
    await page.keyboard.press("Escape");
    await page.getByRole("button", { name: /^2\s*Ready/ }).press("Space");
    await page.reload();
    assert.deepEqual(await texts(page, ".row .id"), ["~r9e5", "~u2g4"]);
    await page.keyboard.press("Escape");

    const light = await background(page);
    await page.emulateMedia({ colorScheme: "dark" });
    await page.getByRole("button", { name: "Light theme" }).waitFor();
    assert.notEqual(await background(page), light);
    await shot(page, "dark", true);
    await page.getByRole("button", { name: "Light theme" }).press("Enter");
    assert.equal(await background(page), light);

    await page.setViewportSize({ width: 360, height: 740 });
    await fitsWidth(page);
    await shot(page, "phone", true);
  },

  async computer(page) {
    assert.equal(await page.locator("nav button").count(), 2);
    assert.match((await texts(page, "nav p"))[0], /moved/);
    await page.getByRole("button", { name: /harbour/ }).click();
    assert.match((await texts(page, "main"))[0], /harbour.*does not read clean.*ROW-SHAPE/);
    assert.doesNotMatch((await texts(page, "main"))[0], /0 of 0/);
    await page.getByRole("button", { name: /lantern/ }).click();
    await page.getByRole("searchbox").fill("~r9e5");
    await page.getByText(/^git shadow throw r9e5 --entity \w{12} --by SEAT$/).waitFor();
    await shot(page, "computer");
  },

  async markup(page, { texts: expected, seat, graph }) {
    assert.equal(await page.title(), "</title><i>& · git shadow");
    assert.deepEqual((await texts(page, ".row .text")).map((text) => text.replace(/ DoD$/, "")), expected);
    assert.deepEqual(await texts(page, ".claim b"), [seat]);
    assert.match((await texts(page, ".title"))[0], /<\/script><!--"x/);
    assert.equal(await page.locator("img, main script").count(), 0);
    await page.setViewportSize({ width: 320, height: 600 });
    await fitsWidth(page);

    await page.goto("about:blank");
    await page.addScriptTag({ path: require.resolve("mermaid/dist/mermaid.min.js") });
    await page.evaluate(async (graph) => (document.body.innerHTML = (await mermaid.render("g", graph)).svg), graph);
    const seen = async (selector) => (await texts(page, selector)).map((text) => text.replaceAll("\u2060", "")).sort();
    const heads = [`~0000 held by ${seat}`, "~0001 waiting", "~0002 waiting", "~0003 (DoD) waiting"];
    assert.deepEqual(await seen(".node .nodeLabel"), expected.map((text, n) => heads[n] + text));
    assert.deepEqual(await seen(".cluster-label"), [expected[1]]);
    assert.equal(await page.locator(".flowchart-link").count(), 3);
  },

  async large(page) {
    const size = () => page.evaluate(() => document.querySelectorAll("*").length);
    assert.ok((await size()) < 4000, `${await size()} elements`);
    await page.getByText("of 5,000 rows; filter to see others").waitFor();
    await page.getByRole("button", { name: "Show more (25 of 50 shown)" }).first().click();
    await page.getByRole("button", { name: "Show more (20 of 100 shown)" }).click();
    assert.equal(await page.locator(".milestone").count(), 100);
    await shot(page, "large");
    await page.getByRole("searchbox").fill("tache");
    assert.ok((await size()) < 8000, `${await size()} elements`);
    await page.getByRole("searchbox").fill("tache numero 4998");
    assert.deepEqual(await texts(page, ".row .text"), ["tâche numéro 4998"]);
  },

  async watch(page) {
    await page.getByRole("searchbox").fill("recency");
    execFileSync("git", ["shadow", "throw", "bb22", "--by", "newcomer"], { stdio: "ignore" });
    for (let tries = 0; !(await page.getByText("newcomer").count().catch(() => 0)); tries++) {
      assert.ok(tries < 100, "the page never showed the claim");
      await page.clock.runFor(20000).catch(() => {});
      await new Promise((resolve) => setTimeout(resolve, 300));
    }
    assert.equal(await page.getByRole("searchbox").inputValue(), "recency");
  },
};

(async () => {
  const browser = await chromium.launch({ executablePath: process.env.CHROMIUM });
  try {
    const page = await browser.newPage({ viewport: { width: 1200, height: 900 } });
    const surprises = [];
    page.on("request", (request) => request.url().startsWith(url) || surprises.push(`request: ${request.url()}`));
    page.on("pageerror", (error) => surprises.push(error.stack));
    page.on("console", (message) => message.type() === "error" && surprises.push(message.text()));
    page.on("dialog", (dialog) => surprises.push("a dialog") && dialog.dismiss());
    await page.clock.install({ time: new Date("2026-12-02T12:00:00Z") });
    await page.goto(url);
    assert.deepEqual(surprises, []);
    await scenarios[process.argv[2]](page, JSON.parse(process.argv[3]));
    assert.deepEqual(surprises, []);
  } finally {
    await browser.close();
  }
})();
