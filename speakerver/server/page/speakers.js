// Who is enrolled. Other tabs and programs change that too, so the list is read again and again.

import * as api from "./api.js";
import { $, element, seconds, sentence } from "./dom.js";

const REFRESH_MS = 5000;
const otherTabs = new BroadcastChannel("speakers");
const say = (text) => ($("#people .status").textContent = text);

export const speakers = Object.assign(new EventTarget(), {
  all: [],
  named: (name) => speakers.all.find((speaker) => speaker.name === name.normalize("NFC")),
});

let latestRequest = 0;

export async function refresh() {
  const request = ++latestRequest;
  const found = await api.list();
  if (request !== latestRequest || (request > 1 && JSON.stringify(found) === JSON.stringify(speakers.all))) return;
  speakers.all = found;
  $("#speakers").replaceChildren(...found.map(row));
  say(found.length ? "" : "Nobody is enrolled yet.");
  speakers.dispatchEvent(new Event("change"));
}

export async function changed() {
  otherTabs.postMessage(null);
  await refresh();
}

function row({ name, speech_seconds, digits, watchlist }) {
  const notes = [`${seconds(speech_seconds)} of speech`, digits && "digits", watchlist && "watchlist"];
  const button = element("button", { type: "button", className: "quiet", ariaLabel: `Remove ${name}` }, "Remove");
  button.addEventListener("click", () => remove(name).catch((error) => say(sentence(error.message))));
  const hint = element("span", { className: "hint" }, notes.filter(Boolean).join(", "));
  return element("li", {}, element("bdi", {}, name), hint, button);
}

async function remove(name) {
  if (!confirm(`Remove ${name}? This cannot be undone.`)) return;
  await api.remove(name);
  await changed();
  say(`Removed ${name}.`);
  $("#people-title").focus();
}

function refreshIfSeen() {
  if (!document.hidden && !$("main").hidden) refresh().catch(() => {}); // the next try, or the next job, will tell
}

otherTabs.addEventListener("message", refreshIfSeen);
document.addEventListener("visibilitychange", refreshIfSeen);
setInterval(refreshIfSeen, REFRESH_MS);
