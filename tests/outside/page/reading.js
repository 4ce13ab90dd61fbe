// Scenarios for a page that was written once.
const assert = require("node:assert/strict");
const { assertAccessible, assertFitsWidth, open, openRow, sees, sh, shot, texts } = require("./helpers");

/** @typedef {import("./helpers").Page} Page */
/** @typedef {import("./helpers").Scenario} Scenario */

/** @type {(page: Page, filter: string) => Promise<string[]>} */
async function found(page, filter) {
  await page.getByRole("searchbox").fill(filter);
  return texts(page, "#found .row .id");
}

/** @type {(page: Page) => Promise<string>} */
const background = (page) => page.evaluate(() => getComputedStyle(document.body).backgroundColor);

/** @type {Scenario} */
async function board(page) {
  await page.clock.install();
  await open(page);
  await shot(page, "day");
  assert.equal(await page.title(), "(4) lantern · git shadow");
  assert.deepEqual(await texts(page, "#live .pill"), ["Not live"]);
  assert.equal(await page.locator("main section").first().getAttribute("id"), "attention");
  assert.deepEqual(await texts(page, ".need .pill"), ["Gate is due", "Lease expired", "Waits to be merged", "Blocked"]);
  assert.deepEqual(await texts(page, ".need var"), ["'WHAT YOU SAW'", "NAME"]);
  assert.deepEqual(await texts(page, "#rows [data-key='~d8r2'] .remark"), ["paths that claude-1 holds with ~p6v3"]);
  assert.deepEqual(await texts(page, "#rows [data-key='~w3z8'] .pill"), ["DoD", "waiting"]);

  const claims = await texts(page, ".claim");
  assert.match(claims[0], /^claude-2expired~t5w1.*lease ended 3\dm ago/);
  assert.match(claims[1], /^claude-1~p6v3.*held for 3h 1\dm/);
  // One of the four hours since its renewal has passed.
  assert.match(String(await page.locator(".claim .bar i").getAttribute("style")), /width: 7[45]%/);

  for (const [filter, id] of Object.entries({
    "not landed": "~m2q7", expired: "~t5w1", legal: "~n4b6", certificate: "~v7j0", "first paragraph": "~p6v3",
    "cut in half": "~p6v3", lodz: "~r9e5", "CLAUDE installer": "~t5w1",
  })) {
    assert.deepEqual(await found(page, filter), [id], filter);
  }

  await page.keyboard.press("Escape");
  await page.getByRole("heading", { name: "lantern" }).click();
  await page.keyboard.press("/");
  await page.keyboard.type("no network");
  for (const key of ["Enter", "Enter"]) await page.keyboard.press(key);
  await sees(page, "#row-title:focus", "search answers with no network");
  await sees(page, "#row [data-key='Also waits for']", "~p6v3");
  await page.locator("#row").getByRole("link", { name: "~p6v3" }).press("Enter");
  await sees(page, "#row", /first paragraph that has a match.*cursor.*tables are still cut in half/);
  await page.goBack();
  await sees(page, "#row-title", "search answers with no network");

  const light = await background(page);
  await page.getByRole("button", { name: "Dark theme" }).click();
  assert.notEqual(await background(page), light);
  await page.reload();
  assert.notEqual(await background(page), light);
  await sees(page, "#row-title", "search answers with no network");
  assert.equal(await page.getByRole("searchbox").inputValue(), "no network");

  for (const key of ["Escape", "Escape"]) await page.keyboard.press(key);
  await page.getByRole("button", { name: "2 held" }).press("Space");
  assert.deepEqual(await texts(page, "#found .row .id"), ["~p6v3", "~t5w1"]);
  await page.clock.fastForward("03:30:00");
  await sees(page, ".claim", /^claude-1expired/);
}

/** @type {Scenario} */
async function night(page) {
  await open(page);
  await shot(page, "night");
  await shot(page, "browse-run", "#run");
  assert.deepEqual((await texts(page, ".need .pill")).slice(0, 3), ["Question", "Refused", "Failed"]);
  await sees(page, ".need", /Should a search for ss also find ß\?.*a tenth larger\..*unblock r9e5 --note ANSWER/);
  await sees(page, ".need", /Refused.*test-gamed.*tests\/highlight\.sh/);
  assert.equal(await page.locator("#run .lane").count(), 3);
  await sees(page, "#run .figures", /4 of 7 landed.*\$5\.16 spent/);
  for (const activity of ["working", "proving", "limited"]) {
    assert.ok(await page.locator(`#run .track .${activity}`).count(), activity);
  }

  await openRow(page, "f2w6");
  await sees(page, "#row pre", "FAILED typos: 1 of 4 cases");
  await openRow(page, "k3p9");
  await sees(page, "#row", /Newer notes come first.*The proof passed.*It fails without the work.*Cost\$1\.02/);
  assert.deepEqual(await texts(page, "#row .tries .spread > :first-child"), ["Work by claude", "Proof", "Work by claude", "Proof"]);
  assert.deepEqual(await texts(page, "#row .related .id"), ["~c4n8", "~s0f6"]);
}

/** @type {Scenario} */
async function accessible(page) {
  await open(page);
  const board = page.url();
  for (const [name, place] of Object.entries({ board: "", row: "row=p6v3", work: "row=k3p9", found: "filter=guide" })) {
    await page.goto(`${board}#${place}`);
    await assertAccessible(page, name);
  }
}

/** @type {Scenario} */
async function computer(page) {
  await open(page, "--all");
  assert.equal(await page.locator("nav a").count(), 2);
  await sees(page, "nav p", "moved");
  await page.getByRole("link", { name: /harbour/ }).click();
  await sees(page, "main", /does not read clean.*ROW-SHAPE/);
  assert.doesNotMatch((await texts(page, "main"))[0], /0 of 0/);
  await page.getByRole("link", { name: /lantern/ }).click();
  await page.locator("#rows").getByRole("link", { name: "queries rank" }).click();
  await shot(page, "computer");
  const [command] = await texts(page, "#row .command code");
  assert.match(command, /^git shadow throw bb22 --by NAME --entity \w{12}$/);
  sh(command.replace("NAME", "newcomer"));
  sh("git shadow browse --all --out ../page.html");
  await page.reload();
  await sees(page, "#row", "held by newcomer");
}

/** @type {(page: Page, given: {texts: string[], seat: string}) => Promise<void>} */
async function markup(page, { texts: expected, seat }) {
  await open(page);
  assert.equal(await page.title(), "</title><i>& · git shadow");
  assert.deepEqual(await texts(page, ".row .text"), expected);
  assert.deepEqual(await texts(page, ".claim b"), [seat]);
  await sees(page, ".heading", '</script><!--"x');
  await openRow(page, "0000");
  assert.deepEqual(await texts(page, "#row-title"), [expected[0]]);
  assert.equal(await page.locator("img, main script").count(), 0);
  await page.setViewportSize({ width: 320, height: 600 });
  await assertFitsWidth(page);

  await page.goto("about:blank");
  await page.addScriptTag({ path: require.resolve("mermaid/dist/mermaid.min.js") });
  await page.setContent(await page.evaluate(`mermaid.render("g", ${JSON.stringify(sh("git shadow graph"))}).then(({ svg }) => svg)`));
  /** @type {(selector: string) => Promise<string[]>} */
  const seen = async (selector) => (await texts(page, selector)).map((text) => text.replaceAll("\u2060", "")).sort();
  const heads = [`~0000 held by ${seat}`, "~0001 waiting", "~0002 waiting", "~0003 (DoD) waiting"];
  assert.deepEqual(await seen(".node .nodeLabel"), expected.map((text, n) => heads[n] + text));
  assert.deepEqual(await seen(".cluster-label"), [expected[1]]);
  assert.equal(await page.locator(".flowchart-link").count(), 3);
}

/** @type {(page: Page, said: string) => Promise<void>} */
async function engineMarkup(page, said) {
  await open(page);
  assert.equal((await texts(page, ".need .prose"))[0], said);
  await openRow(page, "0001");
  for (const part of ["Tries", "End of the proof's output"]) await sees(page, `#row [data-key="${part}"]`, said);
  assert.equal(await page.locator("img, main script").count(), 0);
  // Backticks in an engine's words must not become a command with a Copy button.
  assert.deepEqual((await texts(page, ".command code")).filter((command) => !command.startsWith("git shadow ")), []);
}

/** @type {Scenario} */
async function large(page) {
  await open(page);
  const size = () => page.evaluate(() => document.querySelectorAll("*").length);
  assert.ok((await size()) < 4000, `${await size()} elements`);
  await page.getByText("of 5,000 rows; filter to see others").waitFor();
  await shot(page, "large");
  await page.getByRole("button", { name: "Show more (25 of 50 shown)" }).first().click();
  await page.locator("#rows").getByRole("button", { name: "Show more (20 of 100 shown)" }).click();
  assert.equal(await page.locator(".milestone").count(), 80);
  assert.equal((await found(page, "tache")).length, 50);
  const first = await page.locator("#found .row").first().boundingBox();
  assert.ok(first && first.y > 0 && first.y + first.height < 800, "the first result is in view");
  await found(page, "tache numero 4998");
  assert.deepEqual(await texts(page, "#found .row .text"), ["tâche numéro 4998"]);
}

module.exports = { accessible, board, computer, engineMarkup, large, markup, night };
