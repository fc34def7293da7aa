// Where a card gets its audio: the microphone, a chosen file or a dropped one.

import { $ } from "./dom.js";
import { record, withMicrophone } from "./microphone.js";

// The second half of a double click must neither end a take nor start the next.
const DOUBLE_CLICK_MS = 500;
const pause = () => new Promise((resolve) => setTimeout(resolve, DOUBLE_CLICK_MS));

const cardOfButton = new Map();
let holder = null;

function showWhoMayRecord() {
  for (const [button, card] of cardOfButton) button.ariaDisabled = holder ? holder !== button : card.isBusy;
}

// `use` gets the microphone's stream, its audio node, and a promise that settles when `button` is pressed again.
export function addMicrophoneButton(card, button, { prepare, use, then }) {
  const label = button.textContent;
  let stop = () => {};
  cardOfButton.set(button, card);

  async function listen(stream, source, signal) {
    signal.throwIfAborted();
    button.textContent = "Stop";
    button.classList.add("recording");
    card.say("Listening. Speak now, then press Stop.");
    const stopped = pause().then(() => new Promise((resolve) => (stop = resolve)));
    return card.waitForUser(use(stream, source, stopped, signal));
  }

  button.addEventListener("click", () => {
    if (holder === button) return stop();
    if (holder || card.isBusy) return;
    holder = button;
    card.run(async (signal) => {
      let heard;
      try {
        await prepare(signal);
        heard = await withMicrophone(card.find("meter"), (stream, source) => listen(stream, source, signal));
      } finally {
        holder = null;
        button.textContent = label;
        button.classList.remove("recording");
        showWhoMayRecord();
      }
      const settled = pause();
      await then(heard, signal).finally(() => settled);
    });
  });
}

// `prepare` runs before the microphone opens, and may throw. `use` gets the files.
export function addSources(card, { prepare = () => {}, use, multiple = false }) {
  card.find(".source").prepend($("#source").content.cloneNode(true));
  const picker = Object.assign(card.find(".source input[type=file]"), { multiple });
  const take = (files) => files.length && card.run((signal) => use(files, signal));

  addMicrophoneButton(card, card.find(".record"), {
    prepare,
    use: (stream, _, stopped) => record(stream, stopped),
    then: (file, signal) => use([file], signal),
  });
  card.find(".choose").addEventListener("click", () => picker.click());
  picker.addEventListener("change", () => {
    take([...picker.files]);
    picker.value = "";
  });
  card.section.addEventListener("dragover", (event) => {
    event.preventDefault();
    card.section.classList.add("dragging");
  });
  card.section.addEventListener("dragleave", () => card.section.classList.remove("dragging"));
  card.section.addEventListener("drop", (event) => {
    event.preventDefault();
    card.section.classList.remove("dragging");
    take([...event.dataTransfer.files]);
  });
}

document.addEventListener("jobchange", showWhoMayRecord);
