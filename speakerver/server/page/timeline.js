// Who spoke when.

import * as api from "./api.js";
import { Card } from "./card.js";
import { element } from "./dom.js";
import { withRemedies } from "./remedies.js";
import { addSources } from "./sources.js";
import { speakers } from "./speakers.js";

const MOST_TURNS_READ_OUT = 20;

const card = new Card("#timeline");
const clock = (time) => `${Math.floor(time / 60)}:${String(Math.floor(time % 60)).padStart(2, "0")}`;

function row(turns, length) {
  const [{ speaker, voice }] = turns;
  const bars = turns.map(({ start, end }) => {
    const bar = element("span", { title: `${clock(start)} to ${clock(end)}` });
    Object.assign(bar.style, { left: `${(100 * start) / length}%`, width: `${(100 * (end - start)) / length}%` });
    return bar;
  });
  const spoken = bars.slice(0, MOST_TURNS_READ_OUT).map(({ title }) => title);
  const track = element("div", { className: "track", role: "img", ariaLabel: `Speaks ${spoken.join(", ")}` }, ...bars);
  return element("div", { className: "voice" }, element("bdi", {}, speaker ?? `Voice ${voice + 1}`), track);
}

async function diarize(files, signal) {
  const { turns } = await withRemedies(card, (query) => api.diarize({ files, query, signal }));
  if (!turns.length) return card.say("There is no speech.");
  const length = turns.reduce((latest, { end }) => Math.max(latest, end), 0);
  const voices = [...new Set(turns.map(({ voice }) => voice))];
  const rows = voices.map((voice) => row(turns.filter((turn) => turn.voice === voice), length));
  card.find(".details").replaceChildren(...rows);
  card.say(`${files[0].name}: ${voices.length} ${voices.length > 1 ? "voices" : "voice"} in ${clock(length)}.`);
}

addSources(card, { use: diarize });
speakers.addEventListener("change", () => card.isBusy || card.clear());
