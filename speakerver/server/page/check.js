// Checking a voice: a claim, with a challenge if the speaker has digits, or a search of everyone.

import * as api from "./api.js";
import { Card } from "./card.js";
import { $, spaced } from "./dom.js";
import { listenLive } from "./live.js";
import { withRemedies } from "./remedies.js";
import { addMicrophoneButton, addSources } from "./sources.js";
import { speakers } from "./speakers.js";
import { showHeadline, showVerdict } from "./verdict.js";

const card = new Card("#check");
const claimed = () => speakers.named($("#claim").value);
let challenge = null;
let shownFor = "";

function showChallenge(given) {
  challenge = given;
  card.find(".prompt").hidden = !given;
  card.find(".digits").textContent = given ? spaced(given.digits) : "";
}

async function askForDigits(signal) {
  showChallenge(await card.waitForServer(api.challenge(claimed().name, { signal })));
}

async function prepare(signal) {
  const isFresh = challenge && Date.parse(challenge.expires_at) > Date.now() + 15_000;
  if (claimed()?.digits && !isFresh) await askForDigits(signal);
}

function headline(name, { decision, code }) {
  if (decision === "accept") return `This is ${name}.`;
  if (code === "wrong_digits") return "Those are not the digits.";
  if (code === "speaker_changed") return `This is no longer ${name}.`;
  return `This is not recognised as ${name}.`;
}

async function verify(name, files, signal) {
  const answer = challenge ? { challenge: challenge.id } : {};
  showChallenge(null);
  const request = (query) => api.verify(name, { files, query: { ...query, ...answer }, signal });
  const result = await withRemedies(card, request);
  showVerdict(card, result, headline(name, result));
}

async function identify(files, signal) {
  const result = await withRemedies(card, (query) => api.identify({ files, query, signal }));
  const [closest] = result.runners_up;
  if (result.decision === "accept") return showVerdict(card, result, `This is ${result.speaker}.`);
  // A score above zero is evidence for that person, though too little to pass.
  const isNear = result.code === "no_match" && closest?.score > 0;
  const more = closest ? [`The closest is ${closest.speaker}.`] : [];
  showVerdict(card, result, isNear ? `Not sure. It may be ${closest.speaker}.` : "No enrolled voice was recognised.", more);
}

function check(files, signal) {
  return claimed() ? verify(claimed().name, files, signal) : identify(files, signal);
}

function showClaims(chosen = $("#claim").value) {
  const names = speakers.all.filter(({ watchlist }) => !watchlist).map(({ name }) => name);
  const options = names.map((name) => new Option(name, name, false, name === chosen));
  $("#claim").replaceChildren(new Option("Find out who it is", ""), ...options);
  clearIfStale();
}

// A verdict stands only for the claim and the voiceprints that it was made with.
function clearIfStale() {
  const now = JSON.stringify([$("#claim").value, claimed()?.enrolled_at ?? speakers.all]);
  $("#claim").disabled = card.isBusy;
  card.find(".live").hidden = !claimed();
  card.find(".new-digits").hidden = !claimed()?.digits;
  card.find(".free").hidden = Boolean(claimed()?.digits);
  if (now === shownFor || card.isBusy) return;
  shownFor = now;
  card.clear();
  showChallenge(null);
}

addSources(card, { prepare, use: check });
card.find(".choose").before(card.find(".live"), card.find(".new-digits"));
card.find(".new-digits").addEventListener("click", () => card.run(askForDigits));
addMicrophoneButton(card, card.find(".live"), {
  prepare,
  use(_, source, stopped, signal) {
    const { name } = claimed();
    const show = (result) => result.decision === "accept" && showHeadline(card, "accept", headline(name, result));
    return listenLive(name, challenge ? { challenge: challenge.id } : {}, source, { stopped, signal, show });
  },
  async then(id, signal) {
    showChallenge(null);
    const result = await card.waitForServer(api.streamResult(id, { signal }));
    if (result.error) throw new Error(result.error);
    showVerdict(card, result, headline(result.speaker, result));
  },
});
$("#claim").addEventListener("change", clearIfStale);
card.section.addEventListener("jobchange", clearIfStale);
speakers.addEventListener("change", () => showClaims());
speakers.addEventListener("enrolled", ({ detail }) => card.isBusy || showClaims(detail));
