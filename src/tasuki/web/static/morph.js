// Makes the page equal to a fresh rendering by changing only what differs, so focus, scrolling and typing stay.

const OURS = new Set(["open", "aria-busy", "data-over", "data-held", "data-unsaved"]); // set here, and never by a later rendering

export function morph(old, fresh, keepTyped) {
  if (old.nodeType !== Node.ELEMENT_NODE) {
    if (old.nodeValue !== fresh.nodeValue) old.nodeValue = fresh.nodeValue;
    return;
  }
  if ("own" in old.dataset) return;
  if (fresh.dataset.kept && fresh.dataset.kept === old.dataset.kept) return; // it was not rendered again
  if (fresh.dataset.kept) old.replaceChildren();
  for (const { name } of [...old.attributes]) {
    if (!fresh.hasAttribute(name) && !OURS.has(name)) old.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (old.getAttribute(name) !== value && !OURS.has(name)) old.setAttribute(name, value);
  }
  arrange(old, matched(old, fresh, keepTyped), keepTyped);
}

export const isTyped = (field) => field.value !== field.defaultValue && field.value !== "";

const kind = (node) => `${node.nodeName} ${node.getAttribute?.("id") ?? ""}`;

function matched(old, fresh, keepTyped) {
  const spare = Map.groupBy(old.childNodes, kind);
  return [...fresh.childNodes].map((node) => {
    const match = spare.get(kind(node))?.shift();
    if (match) morph(match, node, keepTyped);
    return match ?? node;
  });
}

function arrange(parent, nodes, keepTyped) {
  const wanted = new Set(nodes);
  for (const node of [...parent.childNodes].filter((node) => !wanted.has(node))) {
    const typed = keepTyped && [...(node.querySelectorAll?.("textarea") ?? [])].some(isTyped);
    if (typed) node.classList.add("gone");
    else if (!parent.matches("[data-held] .transcript")) node.remove();
  }
  let next = parent.firstChild;
  for (const node of nodes) {
    while (next && !wanted.has(next)) next = next.nextSibling;
    // Moving the focused node would end an input method's composition, so the others move around it.
    if (node === next || node.contains(document.activeElement)) next = node.nextSibling;
    else parent.insertBefore(node, next);
  }
}
