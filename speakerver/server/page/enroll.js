// Enrolling, from free speech or from three takes of digits.

import * as api from "./api.js";
import { Card } from "./card.js";
import { $, seconds, sentence, spaced } from "./dom.js";
import { withRemedies } from "./remedies.js";
import { addSources } from "./sources.js";
import { changed, speakers } from "./speakers.js";

const ORDERS = ["3805172946", "6194028735", "7248530619"];

const card = new Card("#enroll");
const typedName = () => $("#name").value.trim();
const readsDigits = () => $("#with-digits").checked;
let takes = ORDERS.map(() => null);

function show() {
  const amount = speakers.named(typedName())?.speech_seconds ?? 0;
  $("#filled").value = amount;
  $("#filled-label").textContent = `Speech: ${seconds(amount)} (aim for ${$("#filled").max} s)`;
  const next = Math.max(0, takes.indexOf(null));
  card.find(".free").hidden = readsDigits();
  card.find(".prompt").hidden = !readsDigits();
  card.find(".prompt .hint").textContent = `Take ${next + 1} of ${ORDERS.length}. Read these in the language that you count in:`;
  card.find(".digits").textContent = spaced(ORDERS[next]);
}

function checkName() {
  if (typedName()) return;
  $("#name").focus();
  throw new Error("Type a name first");
}

async function anotherName() {
  const answer = card.ask("Type the name, then go on with the same recording.", [{ label: "Go on", value: {} }]);
  $("#name").focus();
  $("#name").select();
  await answer;
  return { add: false, replace: false, same_person: false };
}

function ownChoices(code) {
  const add = { label: "Add to the voiceprint", value: { add: true } };
  const replace = { label: "Replace the voiceprint", value: { add: false, replace: true } };
  const vouch = { label: "It is the same person", value: { same_person: true } };
  const rename = { label: "Use another name", value: anotherName };
  const choices = {
    speaker_exists: readsDigits() ? [replace, rename] : [add, replace, rename],
    no_match: [rename, vouch, replace],
    different_people: [vouch],
    several_voices: [vouch],
    expired: [replace],
    bad_name: [rename],
  };
  return choices[code] ?? [];
}

async function send(files, extra, signal) {
  if (!typedName()) await anotherName();
  const request = async (query) => api.enroll(typedName(), { files, query: { ...query, ...extra }, signal });
  const result = await withRemedies(card, request, { ownChoices });
  await changed();
  speakers.dispatchEvent(new CustomEvent("enrolled", { detail: result.speaker }));
  const lines = [
    result.more_speech_would_help ? `Enrolled ${result.speaker}.` : `That is enough speech for ${result.speaker}.`,
    ...result.recordings.flatMap(({ recording, problems }) => problems.map((text) => sentence(`${recording}: ${text}`))),
    ...result.also_enrolled_as.map((name) => `This voice seems to be enrolled as ${name} too.`),
    ...result.advice.map((text) => text.replaceAll("`", "")),
  ];
  card.say(lines.join("\n"));
}

async function addTakes(files, signal) {
  for (const file of files) takes[Math.max(0, takes.indexOf(null))] = file;
  show();
  if (takes.includes(null)) return card.say("Now read the next digits.");
  let again = takes.map((_, number) => number);
  try {
    await send(takes, { digits: ORDERS.join(",") }, signal);
  } catch (error) {
    const number = /^take (\d)/.exec(error.message)?.[1];
    if (number) again = [number - 1];
    throw error;
  } finally {
    takes = takes.map((take, number) => (again.includes(number) ? null : take));
    show();
  }
}

function startOver() {
  if (!card.isBusy) {
    takes = ORDERS.map(() => null);
    card.clear();
  }
  show();
}

addSources(card, {
  prepare: checkName,
  use: (files, signal) => (readsDigits() ? addTakes(files, signal) : send(files, {}, signal)),
  multiple: true,
});
$("#name").addEventListener("input", startOver);
$("#with-digits").addEventListener("change", startOver);
speakers.addEventListener("change", () => {
  const isGone = $("#filled").value > 0 && !speakers.named(typedName());
  return isGone ? startOver() : show();
});
show();
