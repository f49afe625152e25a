// Comments on lines. They stay in this browser until they are sent back together.

import { on } from "./page.js";

const shelf = (place = document.getElementById("main")) => `${document.body.dataset.uid} remarks ${place.dataset.work}`;
const stored = (key = shelf()) => JSON.parse(localStorage.getItem(key) ?? "{}");
const boxes = new Map(); // those on the page, by their line

function lineOf(row) {
  const side = row.matches(".removed") ? "old" : "new";
  return { path: row.closest(".file").dataset.path, line: Number(row.dataset.line), side, code: row.lastChild.textContent };
}

const nameOf = ({ path, line, side, code }) => JSON.stringify([path, line, side, code]);

function keep(line, text) {
  const remarks = { ...stored(), [nameOf(line)]: text.trim() ? { ...line, text } : undefined };
  localStorage.setItem(shelf(), JSON.stringify(remarks));
  count();
}

function count() {
  const badge = document.querySelector("#rework output");
  badge.value = Object.keys(stored()).length;
  badge.hidden = badge.value === "0";
}

function drop(name) {
  const box = boxes.get(name);
  (box?.closest("tr") ?? box)?.remove();
  boxes.delete(name);
}

// Beneath its line or, if the line has changed or is not shown, beside the button that sends it.
function open({ text = "", ...line }, row) {
  const box = document.importNode(document.getElementById("remark").content.firstChild, true);
  const [place, field, remove] = box.children;
  place.textContent = `${line.path}:${line.line}`;
  field.value = text;
  field.oninput = () => keep(line, field.value);
  remove.onclick = () => (keep(line, ""), drop(nameOf(line)), row?.focus());
  const holder = row ? row.parentNode.insertRow(row.sectionRowIndex + 1).insertCell() : document.getElementById("strays");
  if (row) holder.colSpan = 3;
  holder.append(box);
  boxes.set(nameOf(line), box);
  return box;
}

function comment(row) {
  const line = lineOf(row);
  const box = boxes.get(nameOf(line));
  (box?.isConnected ? box : open(line, row)).querySelector("textarea").focus();
}

on("click", "tr[data-line]", (row) => getSelection().isCollapsed && comment(row));

on("keydown", "tr[data-line]", (row, event) => event.key === "Enter" && (event.preventDefault(), comment(row)));

// Whatever sends the work back takes them along. Whatever else goes on with it asks first.
on("sending", "[data-work]", (place, { target, detail }) => {
  const [key, note] = [shelf(place), place.querySelector("#rework > textarea")];
  const sent = stored(key);
  const lines = Object.values(sent);
  if (target.id !== "rework" && !["changes", "fix"].includes(detail.body?.choice)) {
    const goesOn = /\/(answer|land)$/.test(target.dataset.post);
    if (goesOn && (lines.length || note?.value)) detail.warnings.unshift(document.getElementById("toasts").dataset.unsent);
    return;
  }
  Object.assign(detail.body, { lines }, note?.value && { note: note.value });
  detail.taken.push(() => {
    const left = Object.entries(stored(key)).filter(([name, { text }]) => sent[name]?.text !== text);
    localStorage.setItem(key, JSON.stringify(Object.fromEntries(left)));
    [...boxes.keys()].forEach(drop);
    if (target.id !== "rework") note?.form.reset();
  });
});

let writing; // the line whose comment has the caret
on("focusin", "*", (target) => (writing = [...boxes].find(([, box]) => box.contains(target))?.[0]));

let shownFor;

document.addEventListener("rendered", () => {
  if (!document.getElementById("rework")) return;
  const diff = document.querySelector(".diff");
  const showing = `${shelf()} ${diff.id} ${diff.dataset.kept}`;
  if (showing !== shownFor) [...boxes.keys()].forEach(drop);
  shownFor = showing;
  for (const [name, remark] of Object.entries(stored())) {
    if (boxes.get(name)?.isConnected) continue;
    const rows = [...document.querySelectorAll(`tr[data-line="${remark.line}"]`)];
    const box = open(remark, rows.find((row) => nameOf(lineOf(row)) === name));
    if (name === writing && document.activeElement === document.body) box.querySelector("textarea").focus();
  }
  count();
});
