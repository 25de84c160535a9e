// What happens while the owner types: the marks of an edit, the schedule's preview, and a message's draft.

import { allValues, controls, isControl, isEdited, previewed } from "./controls.js";
import { refreshNow } from "./live.js";
import { withKey } from "./load.js";

const DRAFT = `rota-draft:${location.pathname}`;

let previewing = new AbortController();

/** Tells the stylesheet which forms are edited, and which preset is chosen. */
export function markForms() {
  for (const form of document.forms) {
    if (!form.matches("[data-precious]")) continue;
    form.toggleAttribute("data-edited", controls(form).some(isEdited));
    for (const preset of form.querySelectorAll("[data-kind]")) {
      const sameKind = preset.getAttribute("data-kind") === form.kind.value;
      preset.ariaPressed = String(sameKind && preset.getAttribute("data-text") === form.schedule.value.trim());
    }
  }
}

/** @returns {HTMLTextAreaElement | null} */
export function messageBox() {
  return document.querySelector("[data-composer] textarea");
}

/** Keeps the message in this tab, over a reload or a visit to another page. */
export function keepDraft() {
  const text = messageBox()?.value;
  if (text) sessionStorage.setItem(DRAFT, text);
  else sessionStorage.removeItem(DRAFT);
}

/** @param {HTMLElement} slots */
async function previewSchedule(slots) {
  previewing.abort();
  previewing = new AbortController();
  const typed = previewed(slots).map((control) => [control.name, control.value]);
  const address = `/schedule?${new URLSearchParams(typed)}`;
  const response = await fetch(address, { headers: withKey(), signal: previewing.signal });
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  if (response.ok) slots.replaceChildren(...page.body.childNodes);
}

/** @param {Event} event */
function onInput({ target }) {
  const form = target instanceof Element && target.closest("form");
  if (!form) return;
  markForms();
  const slots = document.getElementById("slots");
  // The preview is only an aid: a save gives the same answer.
  if (slots && isControl(target) && previewed(slots).includes(target)) previewSchedule(slots).catch(() => {});
  if (form.matches("[data-composer]")) keepDraft();
  if (form.matches("[data-live]")) {
    history.replaceState(null, "", `?${allValues(form)}`);
    refreshNow();
  }
}

/** @param {MouseEvent} event */
function onPreset({ target }) {
  if (!(target instanceof HTMLButtonElement) || !target.form || !target.dataset.kind) return;
  target.form.kind.value = target.dataset.kind;
  target.form.schedule.value = target.dataset.text;
  target.form.schedule.dispatchEvent(new Event("input", { bubbles: true }));
}

export function start() {
  const box = messageBox();
  if (box) box.value = sessionStorage.getItem(DRAFT) ?? "";
  markForms();
  document.addEventListener("input", onInput);
  document.addEventListener("click", onPreset);
  document.getElementById("main")?.addEventListener("refreshed", markForms);
  addEventListener("beforeunload", (event) => {
    if (document.querySelector("form[data-edited]")) event.preventDefault();
  });
}
