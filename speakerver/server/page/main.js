// The page's three jobs: enroll, check, and list. Names only ever go into the page as text.

import * as api from "./api.js";
import { addSource } from "./source.js";

const SCALE_SPAN = 30; // score units from one end of the scale to the other

const $ = (selector) => document.querySelector(selector);
const element = (tag, properties) => Object.assign(document.createElement(tag), properties);
const sentence = (text) => text[0].toUpperCase() + text.slice(1) + (/[.?…]$/.test(text) ? "" : ".");

let speakers = [];
const typedName = () => $("#name").value.trim();
const typedSpeaker = () => speakers.find(({ name }) => name.normalize("NFKC") === typedName().normalize("NFKC"));

function statusOf(section) {
  const status = section.querySelector(".status");
  const say = (text, isError = false) => {
    status.textContent = text;
    status.classList.toggle("error", isError);
  };
  const fail = (error) => (error.status === 401 ? lock("That token is not right.") : say(sentence(error.message), true));
  return { say, fail };
}

const [unlocking, enrolling, checking, people] = ["#unlock", "#enroll", "#check", "#people"].map((id) => statusOf($(id)));

function lock(reason) {
  $("main").hidden = true;
  $("#unlock").hidden = false;
  unlocking.say(reason, true);
  $("#token").focus();
}

async function unlock() {
  await refresh();
  $("#unlock").hidden = true;
  $("main").hidden = false;
  $("#name").focus();
}

async function refresh(claim = $("#claim").value) {
  speakers = await api.list();
  const options = speakers.map(({ name }) => new Option(name, name, false, name === claim));
  $("#claim").replaceChildren(new Option("Find out who it is", ""), ...options);
  $("#speakers").replaceChildren(...speakers.map(speakerRow));
  people.say(speakers.length ? "" : "Nobody is enrolled yet.");
  showFill();
}

function speakerRow({ name, speech_seconds }) {
  const button = element("button", { textContent: "Remove", className: "quiet", ariaLabel: `Remove ${name}` });
  button.addEventListener("click", () => removeSpeaker(name).catch(people.fail));
  const row = element("li");
  const amount = element("span", { textContent: `${speech_seconds.toFixed(0)} s of speech`, className: "hint" });
  row.append(element("bdi", { textContent: name }), amount, button);
  return row;
}

async function removeSpeaker(name) {
  if (!confirm(`Remove ${name}? This cannot be undone.`)) return;
  await api.remove(name);
  await refresh();
  people.say(`Removed ${name}.`);
  $("#people-title").focus();
}

function showFill() {
  const seconds = typedSpeaker()?.speech_seconds ?? 0;
  $("#filled").value = seconds;
  $("#filled-label").textContent = `Speech: ${seconds.toFixed(0)} s (aim for ${$("#filled").max} s)`;
}

async function enroll(files) {
  const name = typedName();
  await refresh();
  const result = await api.enroll(name, files, Boolean(typedSpeaker()));
  await refresh(result.speaker);
  const problems = result.recordings.flatMap(({ recording, problems }) => problems.map((p) => sentence(`${recording}: ${p}`)));
  const advice = result.advice.length ? result.advice : ["That is enough speech. Now check a voice."];
  enrolling.say([...problems, ...advice].join("\n"));
}

async function check(files) {
  const claim = $("#claim").value;
  const result = await (claim ? api.verify(claim, files) : api.identify(files));
  const { decision, score, threshold } = result;
  $("#verdict").className = decision;
  $("#verdict").textContent = {
    accept: `This is ${result.speaker}.`,
    reject: claim ? `This is not recognised as ${claim}.` : "This is nobody who is enrolled.",
    undecided: "Cannot tell.",
  }[decision];
  if (score === null) return checking.say(sentence(result.reason));

  $("#scale").hidden = false;
  $("#score-mark").style.left = `${Math.min(98, Math.max(2, 50 + (100 * (score - threshold)) / SCALE_SPAN))}%`;
  $("#threshold-label").textContent = `threshold ${threshold.toFixed(1)}`;
  const lines = [
    `The score is ${score.toFixed(1)}. It takes ${threshold.toFixed(1)} to pass, which at most 1 stranger in 100 reaches.`,
    ...(decision === "reject" ? [sentence(result.reason)] : []),
    ...(result.runners_up ?? []).slice(0, 2).map((other) => `Next closest: ${other.speaker}, at ${other.score.toFixed(1)}.`),
  ];
  checking.say(lines.join("\n"));
}

addSource($("#enroll"), {
  ...enrolling,
  use: enroll,
  ready() {
    if (typedName()) return;
    $("#name").focus();
    throw new Error("Type a name first.");
  },
});
addSource($("#check"), {
  ...checking,
  use: check,
  ready() {
    // An old verdict must not stand beside a new recording's error.
    $("#verdict").textContent = "";
    $("#scale").hidden = true;
  },
});
$("#name").addEventListener("input", showFill);
$("#unlock").addEventListener("submit", (event) => {
  event.preventDefault();
  api.setToken($("#token").value.trim());
  unlock().catch(unlocking.fail);
});

const linkToken = new URLSearchParams(location.hash.slice(1)).get("token");
if (linkToken) {
  api.setToken(linkToken);
  history.replaceState(null, "", location.pathname);
}
if (api.hasToken()) unlock().catch((error) => lock(sentence(error.message)));
else lock("");
