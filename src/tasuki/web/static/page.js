// Going to an address, and bringing the present one up to date. The server renders both.

import { morph } from "./morph.js";
import { request } from "./session.js";

const connection = document.getElementById("connection");
let shown = location.pathname + location.search;
let journey = 0; // a reply that belongs to an earlier one is dropped
let refreshing = null;
let stale = false;

export const on = (type, selector, handle) =>
  document.addEventListener(type, (event) => {
    const target = event.target.closest?.(selector);
    if (target) handle(target, event);
  });

export const flag = (name, up) => connection.classList.toggle(name, up);

export function rendered(moved) {
  document.dispatchEvent(new CustomEvent("rendered"));
  if (!moved) return;
  document.querySelector("[data-tail]")?.scrollTo(0, 1e9);
  const drawer = document.getElementById("drawer");
  const wanted = drawer?.querySelector("[data-focus]") ?? (drawer?.contains(document.activeElement) ? null : drawer);
  wanted?.focus();
}

export async function go(url, history = "pushState") {
  const mine = ++journey;
  const slow = setTimeout(flag, 150, "loading", true);
  const fresh = await load(url, {});
  clearTimeout(slow);
  flag("loading", false);
  if (mine !== journey || fresh === undefined) return;
  if (!fresh) return location.assign(url);
  const opened = document.querySelector(".card[data-open] .title")?.id;
  const elsewhere = new URL(url, location).pathname !== location.pathname;
  if (history) window.history[history](null, "", url);
  shown = location.pathname + location.search;
  journey++;
  show(fresh, false);
  for (const form of document.querySelectorAll("[data-filter]")) {
    if (!history || !form.contains(document.activeElement)) form.reset();
  }
  if (elsewhere) document.getElementById("main").scrollTo(0, 0);
  if (document.activeElement === document.body) document.getElementById(opened)?.focus();
  rendered(true);
}

// One request at a time. Under a flood of changes it rests as long as it has worked.
export function refresh() {
  stale = true;
  return (refreshing ??= (async () => {
    while (stale) {
      stale = false;
      const [mine, began] = [journey, performance.now()];
      const fresh = await load(shown, { "X-Kept": document.querySelector("[data-kept]")?.dataset.kept ?? "" });
      if (mine !== journey) stale = true;
      else if (fresh) update(fresh);
      if (stale) await new Promise((done) => setTimeout(done, performance.now() - began));
    }
    refreshing = null;
  })());
}

function update(fresh) {
  const tail = document.querySelector("[data-tail]");
  const atEnd = tail && tail.scrollHeight - tail.scrollTop - tail.clientHeight < 40;
  tail?.toggleAttribute("data-held", !atEnd); // what is being read stays, also once it is no longer the latest
  show(fresh, true);
  tail?.removeAttribute("data-held");
  rendered(false);
  if (atEnd) tail.scrollTo(0, 1e9);
}

function show(fresh, keepTyped) {
  const focused = document.activeElement;
  document.title = fresh.title;
  morph(document.body, fresh.body, keepTyped);
  if (!focused.isConnected) document.getElementById(focused.id)?.focus({ preventScroll: true });
}

// The document; null if the server refuses; undefined if it cannot be reached.
async function load(url, headers) {
  try {
    const response = await request(url, { headers });
    flag("locked", response.status === 401);
    flag("lost", false);
    return response.ok ? new DOMParser().parseFromString(await response.text(), "text/html") : null;
  } catch {
    flag("lost", true);
  }
}

on("click", "a[href]", (link, event) => {
  const href = link.getAttribute("href");
  const plain = !(event.ctrlKey || event.metaKey || event.shiftKey || event.altKey);
  if (plain && href.startsWith("/") && !link.matches("[download], [data-reload], [target]")) {
    event.preventDefault();
    go(href);
  }
});

addEventListener("popstate", () => shown !== location.pathname + location.search && go(location.href, null));

let typing;

export function filter(form) {
  clearTimeout(typing);
  const url = new URL(form.getAttribute("action"), location);
  for (const [name, value] of new FormData(form)) if (value) url.searchParams.set(name, value);
  if (form.isConnected && url.href !== location.href) go(url, location.search ? "replaceState" : "pushState");
}

for (const type of ["input", "compositionend"]) {
  on(type, "[data-filter]", (form, event) => {
    clearTimeout(typing);
    if (!event.isComposing) typing = setTimeout(filter, event.target.matches("select, [type=checkbox]") ? 0 : 200, form);
  });
}

on("click", "[data-dialog]", (button) => document.getElementById(button.dataset.dialog).showModal());

on("click", "[data-cookie]", (button) => {
  document.cookie = `tasuki-${button.dataset.cookie}; path=/; max-age=31536000; samesite=strict`;
  location.reload();
});

document.addEventListener("click", (event) => {
  for (const menu of document.querySelectorAll(".menu[open]")) {
    if (!menu.firstElementChild.contains(event.target)) menu.open = false;
  }
});
