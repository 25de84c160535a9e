// What the owner has typed into a control, beside what the server put there.
//
// The server steers it with attributes:
//   data-shown      the fingerprint of the stored value. Such a control is sent only if it is edited
//   data-proposed   it shows another value than the stored one, so it is always sent

/** @typedef {HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement} Control */

const CONTROL = "input:not([type=hidden]), textarea, select";

/**
 * @param {Element} element
 * @returns {element is Control}
 */
export function isControl(element) {
  return element.matches(CONTROL);
}

/**
 * @param {Element} root
 * @returns {Control[]}
 */
export function controls(root) {
  return [...root.querySelectorAll(CONTROL)].filter(isControl);
}

/**
 * The controls whose effect `element` shows as they are typed in.
 * @param {Element} element
 * @returns {Control[]}
 */
export function previewed(element) {
  const ids = element.getAttribute("data-previews")?.split(" ") ?? [];
  return ids.flatMap((id) => document.getElementById(id) ?? []).filter(isControl);
}

/**
 * @param {Control} control
 * @returns {control is HTMLInputElement & { type: "checkbox" }}
 */
function isTick(control) {
  return control.type === "checkbox";
}

/**
 * @param {Control} control
 * @returns {string}
 */
export function typed(control) {
  return isTick(control) && !control.checked ? "" : control.value;
}

/**
 * @param {Control} control
 * @returns {string}
 */
function given(control) {
  if (control instanceof HTMLSelectElement) {
    const options = [...control.options];
    return (options.find((option) => option.defaultSelected) ?? options[0])?.value ?? "";
  }
  if (isTick(control)) return control.defaultChecked ? control.value : "";
  return control.defaultValue;
}

/**
 * @param {Control} control
 * @returns {boolean}
 */
export function isEdited(control) {
  return typed(control) !== given(control);
}

/**
 * Drops an edit. A control that was once typed in no longer follows its attributes by itself.
 * @param {Control} control
 */
export function revert(control) {
  if (isTick(control)) control.checked = control.defaultChecked;
  else if (isEdited(control)) control.value = given(control);
}

/**
 * Takes `value` as saved. The fingerprint of that comes with the next update.
 * @param {Control} control
 * @param {string} value
 */
export function accept(control, value) {
  const now = typed(control);
  if (control instanceof HTMLSelectElement) {
    for (const option of control.options) option.defaultSelected = option.value === value;
    control.value = now;
  } else if (isTick(control)) {
    control.defaultChecked = value !== "";
  } else {
    control.defaultValue = value;
  }
  control.dataset.shown = "";
}

/**
 * The controls with a stored value that the owner wants changed.
 * @param {HTMLFormElement} form
 * @returns {Control[]}
 */
export function changed(form) {
  return controls(form).filter((control) => {
    return "shown" in control.dataset && (isEdited(control) || "proposed" in control.dataset);
  });
}

/**
 * @param {HTMLFormElement} form
 * @returns {URLSearchParams}
 */
export function allValues(form) {
  return new URLSearchParams([...new FormData(form)].map(([name, value]) => [name, String(value)]));
}

/**
 * What a post of the form sends.
 * @param {HTMLFormElement} form
 * @returns {URLSearchParams}
 */
export function valuesToPost(form) {
  const values = allValues(form);
  for (const control of controls(form)) if ("shown" in control.dataset) values.delete(control.name);
  for (const control of changed(form)) {
    values.set(control.name, typed(control));
    values.set(`shown.${control.name}`, control.dataset.shown ?? "");
  }
  return values;
}
