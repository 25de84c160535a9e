// A browser sends its cookies to every port of a host, so the cookie alone gets only an empty frame. This
// fetches the page itself, with a key that only this origin can read. It runs before the rest of the script.

const KEY = "rota-key";

export function key() {
  return localStorage.getItem(KEY) ?? "";
}

/** What every request to the service has to carry. */
export function withKey() {
  return { "X-Rota-Key": key() };
}

/** The one-time link ends in the key. */
function takeKey() {
  const given = /^#key=(\w+)$/.exec(location.hash)?.[1];
  if (!given) return;
  localStorage.setItem(KEY, given);
  history.replaceState(null, "", location.pathname);
}

/**
 * The request is synchronous, so that the page is whole before it is first shown. The browser then scrolls to
 * an anchor, or back to where it was, as it does for any page.
 * @returns {Document | null} Nothing if the key is refused or the service has gone.
 */
function fetchPage() {
  const request = new XMLHttpRequest();
  request.open("GET", location.href, false);
  request.setRequestHeader("X-Rota-Key", key());
  try {
    request.send();
  } catch {
    return null;
  }
  return request.status === 401 ? null : new DOMParser().parseFromString(request.responseText, "text/html");
}

takeKey();
const locked = document.getElementById("locked");
const page = locked && fetchPage();
if (page?.getElementById("main")) {
  page.querySelector("noscript")?.remove();
  document.title = page.title;
  document.body.replaceChildren(...page.body.childNodes);
} else {
  locked?.removeAttribute("hidden");
}
