// The keyboard. An element with data-key is worked by that key.

import { clearPicked, offerMove, pick } from "./board.js";
import { go } from "./page.js";

const STEPS = { j: [0, 1], k: [0, -1], h: [-1, 0], l: [1, 0] };
const ARROWS = { ArrowDown: "j", ArrowUp: "k", ArrowLeft: "h", ArrowRight: "l" };
let prefix = "";
let composing = false;

// Safari ends the composition before the key that confirms it arrives, and only keyCode tells.
addEventListener("keydown", (event) => (composing = event.isComposing || event.keyCode === 229), true);
for (const type of ["keyup", "pointerdown"]) addEventListener(type, () => (composing = false), true);
addEventListener("submit", (event) => composing && event.preventDefault(), true);

document.addEventListener("keydown", (event) => {
  if (composing || event.defaultPrevented || document.querySelector("dialog[open]")) return;
  const { key, target } = event;
  const typing = target.matches("textarea, select, input:not([type=checkbox])");
  if (key === "Enter" && (event.ctrlKey || event.metaKey) && typing) {
    event.preventDefault();
    (target.form ?? document.getElementById("rework"))?.querySelector("[data-send]")?.click();
  } else if (key === "Escape" && typing) {
    event.preventDefault();
    target.parentElement.closest("[tabindex]")?.focus();
  } else if (!typing && !event.ctrlKey && !event.metaKey && !event.altKey) {
    const keys = prefix + key;
    prefix = keys === "g" ? "g " : "";
    if (act(keys, target)) event.preventDefault();
  }
});

function act(keys, target) {
  const card = target.closest(".card");
  const step = STEPS[keys] ?? (target.closest(".card, tr[data-line]") && STEPS[ARROWS[keys]]);
  const menu = document.querySelector(".menu[open]");
  if (keys === "Escape" && menu) menu.open = false;
  else if (keys === "Escape" && clearPicked()) return true;
  else if (step) walk(target, ...step);
  else if (keys === "x" && card) pick(card);
  else if (keys === "e" && card) edit(new URL(card.querySelector(".title").href));
  else if (keys === "m") offerMove(card);
  else {
    const wanted = `[data-key="${CSS.escape(keys)}"]`;
    const near = [document.getElementById("drawer"), card].map((part) => part?.querySelector(wanted));
    const element = near.find(Boolean) ?? document.querySelector(`${wanted}:not(.card *)`);
    if (element?.matches("input")) element.focus();
    else element?.click();
    return Boolean(element);
  }
  return true;
}

function edit(url) {
  url.searchParams.set("tab", "edit");
  go(url);
}

function walk(from, across, down) {
  const STOPS = ".card, [data-stop], tr[data-line]";
  const here = from.closest(STOPS);
  const column = here?.closest(".column");
  let stops = [...(column ?? document).querySelectorAll(STOPS)];
  const place = stops.indexOf(here);
  if (column && across) {
    const columns = [...document.querySelectorAll(".column:has(.card)")];
    stops = [...(columns[columns.indexOf(column) + across] ?? column).querySelectorAll(STOPS)];
  }
  const stop = stops[Math.max(0, Math.min(place + down, stops.length - 1))];
  if (stop?.matches("tr")) stop.tabIndex = -1;
  (stop?.querySelector(".title") ?? stop)?.focus();
}
