// The token stays in this origin's storage, which no other port can read, and goes with every request as a header.

const HEADER = "X-Tasuki-Token";
const stored = () => localStorage.getItem("token") ?? "";

export const request = (url, options = {}) => fetch(url, { ...options, headers: { ...options.headers, [HEADER]: stored() } });

// Saves an attachment. The link is of a type that no browser shows as a page.
export async function save(response) {
  const name = decodeURIComponent(response.headers.get("Content-Disposition").split("''")[1]);
  const file = new Blob([await response.blob()], { type: "application/octet-stream" });
  const link = Object.assign(document.createElement("a"), { href: URL.createObjectURL(file), download: name });
  link.click();
  setTimeout(URL.revokeObjectURL, 60_000, link.href);
}

// It is synchronous so that the page is whole before the other modules run, and before the browser scrolls it.
function fetchNow(url, credential) {
  const reply = new XMLHttpRequest();
  reply.open("GET", url, false);
  reply.setRequestHeader(HEADER, credential);
  reply.send();
  return reply;
}

// A browser cannot add a header when it opens an address. So it gets a locked page, which fetches the real one.
function unlock() {
  const address = new URL(location);
  const ticket = address.hash.match(/^#ticket=(\w+)$/)?.[1];
  if (ticket) address.hash = "";
  address.searchParams.delete("token");
  history.replaceState(null, "", address);
  const token = ticket && fetchNow("/api/boards", ticket).getResponseHeader(HEADER);
  if (token) localStorage.setItem("token", token);

  if (address.pathname.startsWith("/api/")) return showData(address);
  const page = new DOMParser().parseFromString(fetchNow(address, stored()).responseText, "text/html");
  document.title = page.title;
  document.body.replaceWith(page.body);
  document.body.hidden = false;
}

async function showData(address) {
  const response = await request(address);
  if (response.headers.has("Content-Disposition")) return save(response);
  if (response.status !== 401) document.querySelector("main").textContent = await response.text();
  document.body.hidden = false;
}

if ("locked" in document.body.dataset) unlock();
