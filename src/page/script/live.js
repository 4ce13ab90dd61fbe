// Under `--watch`, the page reads itself again and takes the new data.

/** @typedef {{data: string, work: string, freshness: string}} News Each as JSON. */

/** The times between two readings, in milliseconds. */
const PAUSE = { acting: 250, live: 1000, otherwise: 3000 };
/** How long an answer may take before the page says that it is not live. */
const PATIENCE = 8000;

/** @type {(page: Document) => News} */
function newsIn(page) {
  const [data, work, freshness] = ["data", "work", "freshness"].map((id) => page.getElementById(id)?.textContent);
  if (!data || !work || !freshness) throw new Error("this is not the page");
  return { data, work, freshness };
}

let takenData = "";

/** @type {(news: News) => void} */
function take({ data, work, freshness }) {
  if (data !== takenData) state.data = JSON.parse(data);
  takenData = data;
  if (work !== state.work.text) state.work = { text: work };
  state.freshness = JSON.parse(freshness);
}

/** @returns {Promise<News>} */
async function fetchNews() {
  const response = await fetch(location.pathname, { cache: "no-store", signal: AbortSignal.timeout(PATIENCE) });
  return newsIn(new DOMParser().parseFromString(await response.text(), "text/html"));
}

/**
 * A file cannot be fetched. So it is loaded in a hidden frame, where `answerFromFrame` runs.
 * @returns {Promise<News>}
 */
function newsFromFrame() {
  const frame = /** @type {HTMLIFrameElement} */ (el("iframe", { hidden: "", src: `?news=${Date.now()}` }));
  const listening = new AbortController();
  /** @type {Promise<News>} */
  const news = new Promise((resolve, reject) => {
    addEventListener("message", ({ source, data }) => source === frame.contentWindow && resolve(data), listening);
    frame.addEventListener("load", () => setTimeout(reject, PAUSE.live));
    setTimeout(reject, PATIENCE);
  });
  document.body.append(frame);
  return news.finally(() => {
    listening.abort();
    frame.remove();
  });
}

/** Whether this is such a frame. @returns {boolean} */
const isNewsFrame = () => location.protocol === "file:" && parent !== window && location.search.startsWith("?news=");

/** Only a file that is being watched tells its data. */
function answerFromFrame() {
  const news = newsIn(document);
  if (JSON.parse(news.freshness).updates === "file") parent.postMessage(news, "*");
}

/** It never gives up, since a watcher may be stopped and go on, or be started again. */
async function followNews() {
  for (;;) {
    const pause = state.form?.isSent ? PAUSE.acting : PAUSE.live;
    await new Promise((wake) => setTimeout(wake, isLive() && !document.hidden ? pause : PAUSE.otherwise));
    try {
      take(await (location.protocol === "file:" ? newsFromFrame() : fetchNews()));
      state.isAnswered = true;
    } catch {
      state.isAnswered = false;
    }
    followDecision();
    draw();
  }
}
