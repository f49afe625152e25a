// Follows the board's events. A browser allows six connections to a host, so one tab listens for all.

import { flag, refresh } from "./page.js";

const { board, uid } = document.body.dataset;
const tabs = new BroadcastChannel(uid);

function hear(news) {
  if (news === "lost") flag("lost", true);
  refresh();
}

function tell(news) {
  tabs.postMessage(news);
  hear(news);
}

function listen() {
  const source = new EventSource(`/api/events?${new URLSearchParams({ board, after: document.body.dataset.cursor })}`);
  let queued;
  const changed = () => (queued ??= setTimeout(() => ((queued = null), tell("changed"))));
  for (const type of ["open", "message", "stir"]) source.addEventListener(type, changed);
  source.onerror = () => {
    tell("lost");
    if (source.readyState === EventSource.CLOSED) setTimeout(listen, 3000);
  };
  return new Promise(() => {}); // the lock is held until the tab closes
}

export function follow() {
  tabs.onmessage = (message) => hear(message.data);
  if (!navigator.locks) return listen();
  navigator.locks.request(uid, { ifAvailable: true }, (lock) => {
    if (lock) return listen();
    refresh();
    navigator.locks.request(uid, listen);
  });
}
