// Follows the board's events. A browser allows six connections to a host, so one tab listens for all.

import { flag, refresh } from "./page.js";
import { request } from "./session.js";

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

// EventSource cannot send the token, so this reads the stream itself. It returns false if it was refused.
async function readStream() {
  const url = `/api/events?${new URLSearchParams({ board, after: document.body.dataset.cursor })}`;
  const response = await request(url, { headers: { Accept: "text/event-stream" } });
  if (!response.ok) return false;
  tell("changed");
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = "";
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    const lines = (unfinished + chunk.value).split("\n");
    unfinished = lines.pop();
    if (lines.some((line) => line.startsWith("data:"))) tell("changed");
  }
  return true;
}

// It never returns, so the lock is held until the tab closes.
async function listen() {
  for (;;) {
    const accepted = await readStream().catch(() => true);
    tell("lost");
    await new Promise((done) => setTimeout(done, accepted ? 500 : 3000));
  }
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
