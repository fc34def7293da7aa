// Comparing two files, with nobody enrolled.

import * as api from "./api.js";
import { Card } from "./card.js";
import { withRemedies } from "./remedies.js";
import { showVerdict } from "./verdict.js";

const card = new Card("#compare");
const pickers = [...card.section.querySelectorAll("input[type=file]")];

card.section.addEventListener("change", ({ target }) => {
  if (!pickers.includes(target)) return;
  const files = pickers.flatMap((picker) => [...picker.files]);
  card.run(async (signal) => {
    if (files.length < 2) return;
    const result = await withRemedies(card, (query) => api.compare({ files, query, signal }), { mayExclude: false });
    showVerdict(card, result, result.decision === "accept" ? "This is one person." : "These voices do not match.");
  });
});
