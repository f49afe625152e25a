// Selecting cards, and moving them.

import { call, confirmed, toast } from "./actions.js";
import { on, refresh } from "./page.js";

const picked = new Set();
const cards = () => [...document.querySelectorAll(".card")];
let anchor; // where a selection with Shift begins
let moving = [];

function showPicked() {
  const present = cards();
  for (const id of picked) if (!document.getElementById(`card-${id}`)) picked.delete(id);
  for (const card of present) card.querySelector("input").checked = picked.has(card.dataset.id);
  const bar = document.getElementById("picked");
  if (!bar) return;
  bar.hidden = !picked.size;
  bar.querySelector("output").value = picked.size;
}

export function pick(card, range = false) {
  const all = cards();
  const [from, to] = [range && all.includes(anchor) ? anchor : card, card].map((one) => all.indexOf(one)).sort((a, b) => a - b);
  const adding = !picked.has(card.dataset.id);
  for (const one of all.slice(from, to + 1)) picked[adding ? "add" : "delete"](one.dataset.id);
  anchor = card;
  showPicked();
}

export function clearPicked() {
  const had = picked.size > 0;
  picked.clear();
  showPicked();
  return had;
}

// It changes all the tasks or none. After a refusal they stay selected.
async function bulk(action, ids, details) {
  const reply = await call("post", `/api/bulk/${action}`, { ids: ids.map(Number), ...details });
  if (reply) ids.forEach((id) => picked.delete(id));
  else if (ids.length > 1) toast(document.getElementById("picked").dataset.refused);
  refresh();
}

async function move(ids, status) {
  const { cancelling, reopening, finishing } = document.getElementById("move").dataset;
  const any = (mark) => ids.some((id) => document.querySelector(`#card-${id}[data-${mark}]`));
  const again = any("ended") && reopening;
  if (await confirmed({ cancelled: cancelling, done: any("paused") && finishing, ready: again, todo: again }[status])) {
    bulk("move", ids, { status });
  }
}

export function offerMove(card) {
  moving = picked.size || !card ? [...picked] : [card.dataset.id];
  document.querySelector("#move output")?.replaceChildren(moving.map((id) => `#${id}`).join(" "));
  if (moving.length) document.getElementById("move").showModal();
}

on("submit", "#move", (_, event) => event.submitter.value && move(moving, event.submitter.value));

on("click", ".card input", (box, event) => pick(box.closest(".card"), event.shiftKey));

on("click", "[data-each]", ({ dataset }) => {
  const to = document.getElementById("assign-picked");
  if (dataset.each === "move") offerMove();
  if (dataset.each === "clear") clearPicked();
  if (dataset.each === "archive") bulk("archive", [...picked]);
  if (dataset.each === "assign") to.value ? bulk("assign", [...picked], { to: to.value }) : to.focus();
});

function hover(column) {
  for (const other of document.querySelectorAll("[data-over]")) if (other !== column) delete other.dataset.over;
  if (column) column.dataset.over = "";
}

on("dragstart", ".card", (card, event) => {
  moving = picked.has(card.dataset.id) ? [...picked] : [card.dataset.id];
  event.dataTransfer.setData("application/x-tasuki", card.dataset.id);
});

on("dragover", ".column", (column, event) => {
  if (!event.dataTransfer.types.includes("application/x-tasuki")) return;
  event.preventDefault();
  hover(column);
});

on("drop", ".column", (column, event) => {
  event.preventDefault();
  hover(null);
  const { status } = column.dataset;
  const ids = moving.filter((id) => !document.querySelector(`[data-status="${status}"] #card-${id}`));
  if (ids.length) move(ids, status);
  else if (!column.querySelector(`#card-${moving[0]}`)) toast(document.getElementById("move").dataset.lanes);
});

document.addEventListener("dragend", () => hover(null));
document.addEventListener("rendered", showPicked);
