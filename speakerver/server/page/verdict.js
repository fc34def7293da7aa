// Showing a decision, and where its score lies.

import { element, sentence } from "./dom.js";

const SCALE_SPAN = 24; // score units from one end of the scale to the other

function scale({ score, threshold }) {
  const mark = element("span", { className: "mark" });
  mark.style.left = `${Math.min(98, Math.max(2, 50 + (100 * (score - threshold)) / SCALE_SPAN))}%`;
  const labels = ["unlike", `threshold ${threshold.toFixed(1)}`, "alike"].map((text) => element("span", {}, text));
  return element("div", { className: "scale", ariaHidden: "true" }, mark, element("span", { className: "ends" }, ...labels));
}

export function showHeadline(card, decision, text) {
  card.find(".verdict").replaceChildren(element("span", { className: decision }, text));
}

export function showVerdict(card, result, headline, more = []) {
  const { decision, score, threshold, reason, code } = result;
  showHeadline(card, decision, decision === "undecided" ? "Cannot tell." : headline);
  const lines = decision === "accept" ? [] : [sentence(reason)];
  if (["match", "no_match"].includes(code)) {
    card.find(".details").replaceChildren(scale(result));
    lines.unshift(`The score is ${score.toFixed(1)}. It takes ${threshold.toFixed(1)} to pass, set for 1 stranger in 100.`);
  }
  card.say([...lines, ...more].join("\n"));
}
