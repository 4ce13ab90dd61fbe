// `node drive.js SCENARIO JSON` runs one scenario in the current folder, and prints what it returns.
const assert = require("node:assert/strict");
const { chromium } = require("playwright-core");
const { endChildren } = require("./helpers");

/** @type {Record<string, (page: import("playwright-core").Page, given: any) => Promise<unknown>>} */
const scenarios = {
  ...require("./reading"), ...require("./watching"), ...require("./commands"),
  ...require("./morning"), ...require("./speed"),
};

/**
 * Every scenario also fails on a script error, a dialog, or a request for anything but the page itself.
 * @type {(page: import("playwright-core").Page) => string[]}
 */
function surprisesOn(page) {
  /** @type {string[]} */
  const surprises = [];
  /** @type {(url: string) => string} */
  const file = (url) => url.split(/[?#]/)[0];
  page.on("request", (request) => {
    const isVisit = request.isNavigationRequest() && request.frame() === page.mainFrame();
    if (!isVisit && file(request.url()) !== file(page.url())) surprises.push(`request: ${request.url()}`);
  });
  page.on("pageerror", (error) => surprises.push(String(error.stack)));
  page.on("console", (message) => {
    const isFromEndedWatcher = /ERR_(CONNECTION|EMPTY_RESPONSE)/.test(message.text());
    if (message.type() === "error" && !isFromEndedWatcher) surprises.push(message.text());
  });
  page.on("dialog", (dialog) => {
    surprises.push("a dialog");
    void dialog.dismiss();
  });
  return surprises;
}

async function main() {
  const browser = await chromium.launch({ executablePath: process.env.CHROMIUM });
  try {
    const page = await browser.newPage({ viewport: { width: 1280, height: 800 } });
    page.setDefaultTimeout(60_000);
    const surprises = surprisesOn(page);
    const result = await scenarios[process.argv[2]](page, JSON.parse(process.argv[3]));
    assert.deepEqual(surprises, []);
    console.log(JSON.stringify(result ?? null));
  } finally {
    endChildren();
    await browser.close();
  }
}

void main();
