import "./check.js";
import "./compare.js";
import { $, sentence } from "./dom.js";
import "./enroll.js";
import { refresh } from "./speakers.js";
import "./timeline.js";

const RETRY_MS = 3000;

async function start() {
  try {
    await refresh();
    $("#trouble").textContent = "";
  } catch (error) {
    $("#trouble").textContent = sentence(error.message);
    if (error.code !== "forbidden") return setTimeout(start, RETRY_MS);
    sessionStorage.removeItem("token");
    start();
  }
}

start();
