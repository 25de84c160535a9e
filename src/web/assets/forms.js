// Posts forms without leaving the page, so that a refusal keeps what was typed.

import { refreshNow, scrollToEnd } from "./live.js";
import { withKey } from "./load.js";
import { accept, isEdited } from "./morph.js";

const SAID = "rota-said";
const LOCKED = "This browser may not make changes. Run rota open in a terminal, then try again here.";
const UNREACHABLE = "Rota did not answer, so this may not have been done. Check that it is running.";

/** @type {WeakSet<HTMLFormElement>} */
const posting = new WeakSet();
let previewing = new AbortController();

/**
 * @param {string} words
 * @param {boolean} [refused] A refusal stays until it is dismissed.
 */
function toast(words, refused = false) {
  const note = document.createElement("p");
  const close = Object.assign(document.createElement("button"), { textContent: "×", ariaLabel: "Dismiss" });
  close.onclick = () => note.remove();
  note.className = refused ? "toast refused" : "toast";
  note.append(Object.assign(document.createElement("span"), { textContent: words }), close);
  document.getElementById("toasts")?.replaceChildren(note);
  if (!refused) setTimeout(() => note.remove(), 5000);
}

/**
 * @param {HTMLFormElement} form
 * @returns {URLSearchParams}
 */
function fieldsOf(form) {
  return new URLSearchParams([...new FormData(form)].map(([name, value]) => [name, String(value)]));
}

/**
 * @param {HTMLFormElement} form
 * @param {string} words
 */
function showRefusal(form, words) {
  const place = form.querySelector(".refusal");
  if (place) place.textContent = words;
  else if (words) toast(words, true);
}

/** @param {HTMLFormElement} form */
async function post(form) {
  if (posting.has(form)) return;
  posting.add(form);
  showRefusal(form, "");
  const body = fieldsOf(form);
  try {
    const response = await fetch(form.action, { method: "POST", headers: withKey(), body });
    if (response.ok) finish(form, body, await response.json());
    else showRefusal(form, response.status === 401 ? LOCKED : await response.text());
  } catch {
    showRefusal(form, UNREACHABLE);
  }
  posting.delete(form);
  refreshNow();
}

/**
 * @param {HTMLFormElement} form
 * @param {URLSearchParams} sent
 * @param {{ go: string | null, say: string | null }} done
 */
function finish(form, sent, { go, say }) {
  const message = form.matches("[data-composer]") && form.querySelector("textarea");
  if (message) {
    message.value = message.value.replace(sent.get("text") ?? "", "");
    scrollToEnd();
  } else if (go || String(fieldsOf(form)) === String(sent)) {
    accept(form);
  }
  form.closest("dialog")?.close();
  markForms();
  if (go && say) sessionStorage.setItem(SAID, say);
  if (go) location.assign(go);
  else if (say) toast(say);
}

/**
 * @param {HTMLFormElement} form
 * @returns {HTMLInputElement | null}
 */
function basedOn(form) {
  return form.querySelector("[name=based_on]");
}

/** Tells the stylesheet which forms are edited or based on a replaced version, and which preset is chosen. */
export function markForms() {
  for (const form of document.forms) {
    if (!form.matches("[data-precious]")) continue;
    const [from, to] = [basedOn(form)?.value, form.dataset.version];
    const stale = from !== to && !posting.has(form);
    form.toggleAttribute("data-stale", form.toggleAttribute("data-edited", isEdited(form)) && stale);
    for (const preset of form.querySelectorAll("[data-kind]")) {
      const [kind, text] = [preset.getAttribute("data-kind"), preset.getAttribute("data-text")];
      preset.ariaPressed = String(kind === form.kind.value && text === form.schedule.value.trim());
    }
    const link = form.querySelector("[data-compares]");
    if (link instanceof HTMLAnchorElement) link.search = `?from=${from}&to=${to}`;
  }
}

/** @param {HTMLFormElement} form */
async function previewSchedule(form) {
  previewing.abort();
  previewing = new AbortController();
  const typed = [...fieldsOf(form)].filter(([name]) => ["kind", "schedule", "timezone"].includes(name));
  const address = `/schedule?${new URLSearchParams(typed)}`;
  const response = await fetch(address, { headers: withKey(), signal: previewing.signal });
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  if (response.ok) document.getElementById("slots")?.replaceChildren(...page.body.childNodes);
}

/** @param {Event} event */
function onInput({ target }) {
  const form = target instanceof Element && target.closest("form");
  if (!form) return;
  markForms();
  // The preview is only an aid: a save gives the same answer.
  if (target.closest("[data-schedule]")) previewSchedule(form).catch(() => {});
  if (form.matches("[data-live]")) {
    history.replaceState(null, "", `?${fieldsOf(form)}`);
    refreshNow();
  }
}

/** @param {MouseEvent} event */
function onClick({ target }) {
  const button = target instanceof Element && target.closest("button");
  if (!button) return;
  const { form, dataset } = button;
  if (dataset.opens) openDialog(dataset.opens);
  if ("closes" in dataset) button.closest("dialog")?.close();
  if (form && "rebases" in dataset) {
    basedOn(form)?.setAttribute("value", form.dataset.version ?? "");
    form.requestSubmit();
  }
  if (form && dataset.kind) {
    form.kind.value = dataset.kind;
    form.schedule.value = dataset.text;
    form.schedule.dispatchEvent(new Event("input", { bubbles: true }));
  }
}

/** @param {string} id */
export function openDialog(id) {
  const dialog = document.getElementById(id);
  if (dialog instanceof HTMLDialogElement && !dialog.open) dialog.showModal();
}

export function start() {
  markForms();
  const said = sessionStorage.getItem(SAID);
  sessionStorage.removeItem(SAID);
  if (said) toast(said);
  document.addEventListener("input", onInput);
  document.addEventListener("click", onClick);
  document.addEventListener("submit", (event) => {
    if (!(event.target instanceof HTMLFormElement) || event.target.method !== "post") return;
    event.preventDefault();
    post(event.target);
  });
  document.addEventListener("reset", ({ target }) => {
    if (target instanceof HTMLFormElement) showRefusal(target, "");
    refreshNow();
  });
  addEventListener("beforeunload", (event) => {
    if (document.querySelector("form[data-edited]")) event.preventDefault();
  });
}
