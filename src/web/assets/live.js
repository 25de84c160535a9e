// Keeps the page live. A browser opens only six connections to one server, so one visible tab holds the
// event stream and tells the others. A tab that hears of something that it shows fetches itself again.

import { key, withKey } from "./load.js";
import { morph } from "./morph.js";

/** @typedef {{ topics?: string[], down?: true }} News */

const RETRY_MS = 1000;
const LEAST_REST_MS = 150;
/** Words such as "3m ago" age with no event. */
const AGE_MS = 30_000;
const MOST_TURNS = 200;

const main = /** @type {HTMLElement} */ (document.getElementById("main"));
const tabs = new BroadcastChannel("rota");
let wanted = 0;
let overtaken = false;
let fetching = false;
let leaving = new AbortController();

/** @param {"" | "Reconnecting…" | "Locked. Run rota open."} trouble */
function showConnection(trouble) {
  const label = document.getElementById("connection");
  if (label && label.textContent !== trouble) label.textContent = trouble;
}

/** @param {number} milliseconds */
function rest(milliseconds) {
  return new Promise((resolve) => setTimeout(resolve, milliseconds));
}

/** Whether this is a chat that is scrolled to its end, where it should stay. */
function isFollowing() {
  return !!main.querySelector("[data-follows]") && innerHeight + scrollY >= document.documentElement.scrollHeight - 40;
}

export function scrollToEnd() {
  scrollTo({ top: document.documentElement.scrollHeight, behavior: "instant" });
}

/** Fetches the page again, soon. One fetch runs at a time, and a slow one is followed by a longer rest. */
async function refresh() {
  wanted += 1;
  if (fetching) return;
  fetching = true;
  for (let served = 0; served !== wanted && !document.hidden; ) {
    served = wanted;
    const start = performance.now();
    await fetchPage().catch(() => showConnection("Reconnecting…"));
    const until = performance.now() + Math.max(LEAST_REST_MS, 2 * (performance.now() - start));
    while (!overtaken && performance.now() < until) await rest(20);
  }
  fetching = false;
}

/** The same after the owner's own action, which makes a fetch that is under way out of date. */
export function refreshNow() {
  overtaken = true;
  refresh();
}

async function fetchPage() {
  overtaken = false;
  const crowded = isFollowing() && main.querySelectorAll(".turn").length > MOST_TURNS;
  const response = await fetch((!crowded && main.dataset.refresh) || location.href, { headers: withKey() });
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  if (response.status === 401) return showConnection("Locked. Run rota open.");
  const fresh = page.getElementById("main");
  if (!fresh || response.status === 503) throw new Error("The service is not ready.");
  showConnection("");
  if (!overtaken) show(fresh, page.title, response.ok);
}

/**
 * Notes the focus. If its button is then replaced, as Pause is by Resume, the one in its place gets it.
 * @returns {() => void} Puts the focus back.
 */
function holdFocus() {
  const focused = document.activeElement;
  const group = focused?.closest(".actions");
  const buttons = () => [...(group?.querySelectorAll("button") ?? [])];
  const place = focused instanceof HTMLButtonElement ? buttons().indexOf(focused) : -1;
  return () => {
    const heir = focused?.isConnected ? focused : buttons()[place];
    if (heir instanceof HTMLElement && heir !== document.activeElement) heir.focus({ preventScroll: true });
  };
}

/**
 * @param {HTMLElement} fresh
 * @param {string} title
 * @param {boolean} found
 */
function show(fresh, title, found) {
  // A task that is deleted under an edit must not take the typed text with it.
  if (!found && main.querySelector("form[data-edited]")) return;
  const [following, refocus] = [isFollowing(), holdFocus()];
  morph(main, fresh);
  document.title = title;
  refocus();
  if (following) scrollToEnd();
  main.dispatchEvent(new Event("refreshed"));
}

/** @param {News} news */
function hear({ topics = [], down }) {
  if (down) return showConnection("Reconnecting…");
  /** @type {string[]} */
  const watched = JSON.parse(main.dataset.watch ?? "[]");
  if (main.querySelector("[data-still]")) showConnection("");
  else if (topics.some((topic) => topic === "*" || watched.includes(topic))) refresh();
}

/** @param {News} news */
function tell(news) {
  tabs.postMessage(news);
  hear(news);
}

/**
 * Holds the event stream, and opens it again whenever it ends, until `signal` says to stop.
 * @param {AbortSignal} signal
 */
async function listen(signal) {
  while (!signal.aborted) {
    const source = new EventSource(`/live?key=${key()}`);
    const ended = new AbortController();
    source.onmessage = (message) => tell({ topics: JSON.parse(message.data) });
    await new Promise((resolve) => {
      source.onerror = resolve;
      signal.addEventListener("abort", resolve, { signal: ended.signal });
    });
    // A stream that was refused, not dropped, is closed for good. The page's own fetch finds out why.
    const refused = source.readyState === EventSource.CLOSED;
    source.close();
    ended.abort();
    if (signal.aborted) return;
    tell(refused ? { topics: ["*"] } : { down: true });
    await rest(RETRY_MS);
  }
}

function join() {
  leaving.abort();
  if (document.hidden) return;
  leaving = new AbortController();
  const { signal } = leaving;
  navigator.locks.request("rota-live", { signal }, () => listen(signal)).catch(() => {});
  // Whatever happened since this page was rendered went unheard.
  hear({ topics: ["*"] });
}

export function start() {
  tabs.onmessage = (message) => hear(message.data);
  document.addEventListener("visibilitychange", join);
  setInterval(() => main.querySelector("[data-still]") || refresh(), AGE_MS);
  join();
}
