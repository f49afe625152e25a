// What is typed into a form outlives a reload, and a look at another page.

import { on } from "./page.js";

const FIELDS = "form:not([data-filter]) :is(textarea, input, select)[id]";
const keyOf = (field) => `${document.body.dataset.uid} ${field.id}`;
const sideOf = (field) => (field.type === "checkbox" ? "checked" : "value");
const baseOf = (field) => field.defaultValue ?? field.querySelector("[selected]")?.value ?? "";

export const draftOf = (field) => JSON.parse(sessionStorage.getItem(keyOf(field))) ?? undefined;

// Such a form changes something that exists. Its data-seen names the version that the page shows.
export const isEdit = (form) => "seen" in form.dataset;

function markUnsaved(form) {
  form.toggleAttribute("data-unsaved", isEdit(form) && [...form.elements].some(draftOf));
}

// A draft remembers the text that it began from, so that a later change by somebody else is noticed.
on("input", FIELDS, (field) => {
  const draft = { typed: field[sideOf(field)], base: draftOf(field)?.base ?? baseOf(field) };
  if (draft.typed === baseOf(field)) sessionStorage.removeItem(keyOf(field));
  else sessionStorage.setItem(keyOf(field), JSON.stringify(draft));
  markUnsaved(field.form);
});

on("reset", "form", (form) => {
  for (const field of form.elements) sessionStorage.removeItem(keyOf(field));
  markUnsaved(form);
});

on("sending", "form[data-seen]", (form, { target, detail }) => {
  if (target !== form) return;
  for (const field of [...form.elements].filter(draftOf)) {
    if (draftOf(field).base === baseOf(field)) continue;
    detail.warnings.push(`${document.getElementById("toasts").dataset.overwrites}\n\n${baseOf(field).slice(0, 2000)}`);
  }
});

// Each field shows its draft. In an edit, a field without one shows what is stored now.
document.addEventListener("rendered", () => {
  for (const field of document.querySelectorAll(FIELDS)) {
    const wanted = draftOf(field)?.typed ?? (isEdit(field.form) ? baseOf(field) : field[sideOf(field)]);
    if (field[sideOf(field)] !== wanted) field[sideOf(field)] = wanted;
  }
  document.querySelectorAll("form[data-seen]").forEach(markUnsaved);
});
