// Sending a take until it works or the user gives up, with a control for each remedy. The take is never lost.

import { ApiError } from "./api.js";
import { sentence } from "./dom.js";
import { speakers } from "./speakers.js";

const RETRY = [{ label: "Try again", value: {} }];

function forSeveralVoices(text, mayExclude) {
  if (text.includes("channels")) return [1, 2].map((channel) => ({ label: `Use channel ${channel}`, value: { channel } }));
  const names = speakers.all.map(({ name }) => name);
  return mayExclude && names.length ? [{ label: "Leave out", names, value: (exclude) => ({ exclude }) }] : [];
}

// `request` gets the options chosen so far. `ownChoices` gives the choices for the card's own codes.
export async function withRemedies(card, request, { ownChoices = () => [], mayExclude = true } = {}) {
  for (let query = {}; ; ) {
    let failure;
    try {
      const result = await card.waitForServer(request(query));
      if (result.code !== "several_voices") return result;
      failure = new ApiError(result.code, result.reason);
    } catch (error) {
      failure = error;
    }
    const { code, message } = failure;
    if (code === "unknown_format") throw new Error(`${message.split(" (")[0]}. Export it as WAV or MP3`);
    const choices = [
      ...(["no_answer", "busy", "throttled", "store_unavailable"].includes(code) ? RETRY : []),
      ...(code === "several_voices" ? forSeveralVoices(message, mayExclude) : []),
      ...ownChoices(code),
    ];
    if (!choices.length) throw failure;
    const chosen = await card.ask(sentence(message), choices);
    query = { ...query, ...(typeof chosen === "function" ? await chosen() : chosen) };
  }
}
