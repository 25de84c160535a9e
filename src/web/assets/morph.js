// Brings the page up to date in place, so that focus, selection, scroll positions and open folds stay.
//
// The server steers it with attributes:
//   id, data-key, data-at   names an element among its siblings
//   data-own                is filled by the script
//   data-previews           is filled by the script while one of the controls that it names is edited
//   data-keep-below         keeps the children up to the last whose `data-at` is lower, which the server has left out

import { isControl, isEdited, previewed, revert } from "./controls.js";

/**
 * @param {Element} shown
 * @param {Element} fresh
 */
export function morph(shown, fresh) {
  if (shown.hasAttribute("data-own") || previewed(shown).some(isEdited) || shown.isEqualNode(fresh)) return;
  if (isControl(shown) && isEdited(shown)) {
    // An edit stays, and with it the fingerprint of what it began from.
    if (shown.dataset.shown === "") shown.dataset.shown = fresh.getAttribute("data-shown") ?? "";
    return;
  }
  copyAttributes(shown, fresh);
  morphChildren(shown, fresh);
  if (isControl(shown)) revert(shown);
}

/**
 * @param {Element} shown
 * @param {Element} fresh
 */
function copyAttributes(shown, fresh) {
  for (const name of new Set([...shown.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (name === "open" || value === shown.getAttribute(name)) continue;
    if (value === null) shown.removeAttribute(name);
    else shown.setAttribute(name, value);
  }
}

/**
 * What a node has to share with its successor. Nodes that are alike pair up in their order.
 * @param {Node} node
 * @returns {string}
 */
function identity(node) {
  if (!(node instanceof Element)) return node.nodeName;
  const names = ["id", "data-key", "data-at"].map((name) => node.getAttribute(name));
  return `${node.nodeName} ${names.find(Boolean) ?? node.classList[0]}`;
}

/**
 * @param {Element} shown
 * @param {Element} fresh
 */
function morphChildren(shown, fresh) {
  const children = [...shown.childNodes];
  const below = Number(fresh.getAttribute("data-keep-below"));
  const kept = children.findLastIndex((child) => child instanceof HTMLElement && Number(child.dataset.at) < below) + 1;
  const spare = Map.groupBy(children.slice(kept).reverse(), identity);
  const pairs = [...fresh.childNodes].map((node) => ({ node, old: spare.get(identity(node))?.pop() }));
  for (const unused of [...spare.values()].flat()) unused.remove();

  /** @type {ChildNode | null} */
  let place = shown.childNodes[kept] ?? null;
  for (const { node, old } of pairs) {
    if (old && old === place) place = old.nextSibling;
    else shown.insertBefore(old ?? node, place);
    if (old instanceof Element && node instanceof Element) morph(old, node);
    else if (old instanceof Text && node instanceof Text) retext(old, node.data);
  }
}

/**
 * Text that streams in is added to, which leaves a selection in it alone.
 * @param {Text} shown
 * @param {string} fresh
 */
function retext(shown, fresh) {
  if (fresh.startsWith(shown.data)) shown.appendData(fresh.slice(shown.length));
  else shown.data = fresh;
}
