// Comments on lines. They stay in this browser until they are sent back together.

import { on } from "./page.js";

const shelf = () => `${document.body.dataset.uid} remarks ${document.getElementById("main").dataset.task}`;
const stored = () => JSON.parse(localStorage.getItem(shelf()) ?? "{}");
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

on("sending", "#rework", (_, { detail }) => {
  const [key, sent] = [shelf(), stored()];
  detail.body.lines = Object.values(sent);
  detail.taken.push(() => {
    const left = Object.entries(JSON.parse(localStorage.getItem(key) ?? "{}")).filter(([name, { text }]) => sent[name]?.text !== text);
    localStorage.setItem(key, JSON.stringify(Object.fromEntries(left)));
    [...boxes.keys()].forEach(drop);
  });
});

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
    open(remark, rows.find((row) => nameOf(lineOf(row)) === name));
  }
  count();
});
