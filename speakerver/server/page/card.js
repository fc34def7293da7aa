// A card does one job at a time, in the order given, and shows only what the latest one found.

import { $, element, sentence } from "./dom.js";

const SLOW_MS = 5000;

export class Card {
  #queue = Promise.resolve();
  #job = null;
  #waitsForUser = false;

  constructor(selector) {
    this.section = $(selector);
    this.find(".cancel").addEventListener("click", () => this.#job?.abort());
  }

  find = (selector) => $(selector, this.section);

  get isBusy() {
    return this.#job !== null;
  }

  say(text, isError = false) {
    this.find(".status").textContent = text;
    this.find(".status").classList.toggle("error", isError);
  }

  clear() {
    this.say("");
    for (const result of this.section.querySelectorAll(".result")) result.replaceChildren();
  }

  // `job` gets a signal for Cancel. A new job ends a take or a question, and waits for a request.
  run(job) {
    if (this.#waitsForUser) this.#job.abort();
    this.#queue = this.#queue.then(async () => {
      this.clear();
      this.#setJob(new AbortController());
      try {
        await job(this.#job.signal);
      } catch (error) {
        this.clear();
        this.say(this.#job.signal.aborted ? "Cancelled." : sentence(error.message), !this.#job.signal.aborted);
      } finally {
        this.#setJob(null);
      }
    });
  }

  async waitForServer(request) {
    this.say("Working…");
    const timer = setTimeout(() => this.say("The server is slow to answer…"), SLOW_MS);
    this.section.classList.add("working");
    try {
      return await request;
    } finally {
      clearTimeout(timer);
      this.section.classList.remove("working");
      this.say("");
    }
  }

  async waitForUser(promise) {
    const { signal } = this.#job;
    signal.throwIfAborted();
    this.#waitsForUser = true;
    try {
      const cancelled = new Promise((_, fail) => signal.addEventListener("abort", () => fail(signal.reason)));
      return await Promise.race([promise, cancelled]);
    } finally {
      this.#waitsForUser = false;
    }
  }

  // Each choice has a `label` and a `value`, or `names` to pick from and a function of the picked one as its value.
  async ask(question, choices) {
    const place = this.find(".question");
    this.say(question);
    const answer = new Promise((resolve) => {
      const controls = choices.map(({ label, value, names }) => {
        const picker = names && element("select", { ariaLabel: label }, ...names.map((name) => new Option(name)));
        const button = element("button", { type: "button", className: "quiet" }, label);
        button.addEventListener("click", () => resolve(picker ? value(picker.value) : value));
        return picker ? [button, picker] : [button];
      });
      place.replaceChildren(...controls.flat());
      $("button", place).focus();
    });
    try {
      return await this.waitForUser(answer);
    } finally {
      place.replaceChildren();
    }
  }

  #setJob(job) {
    const hadFocus = document.activeElement === this.find(".cancel") || document.activeElement === document.body;
    this.#job = job;
    this.find(".cancel").hidden = !job;
    this.section.classList.toggle("busy", Boolean(job));
    this.section.dispatchEvent(new Event("jobchange", { bubbles: true }));
    if (!job && hadFocus) this.find("button")?.focus({ preventScroll: true });
  }
}
