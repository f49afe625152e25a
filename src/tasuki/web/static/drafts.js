// What is typed into a form outlives a reload, and a look at another page.

import { on } from "./page.js";

const FIELDS = "form:not([data-filter]) :is(textarea, input, select)[id]";
const keyOf = (field) => `${document.body.dataset.uid} ${field.id}`;
const sideOf = (field) => (field.type === "checkbox" ? "checked" : "value");
const baseOf = (field) => field.defaultValue ?? field.querySelector("[selected]")?.value ?? "";

export const draftOf = (field) => JSON.parse(sessionStorage.getItem(keyOf(field))) ?? undefined;

on("input", FIELDS, (field) => {
  sessionStorage.setItem(keyOf(field), JSON.stringify({ typed: field[sideOf(field)], base: baseOf(field) }));
});

on("reset", "form", (form) => [...form.elements].forEach((field) => sessionStorage.removeItem(keyOf(field))));

const seen = new WeakSet();

// A draft of a text that somebody has changed since is dropped, so that it does not undo their change.
document.addEventListener("rendered", () => {
  for (const field of document.querySelectorAll(FIELDS)) {
    const draft = seen.has(field) ? undefined : draftOf(field);
    seen.add(field);
    if (draft?.base === baseOf(field)) field[sideOf(field)] = draft.typed;
    else if (draft) sessionStorage.removeItem(keyOf(field));
  }
});
