// The token, kept for this tab alone. Work that meets a stale one waits here for a new one, and goes on.

import { $ } from "./dom.js";

let waiting = [];

export const token = () => sessionStorage.getItem("token") ?? "";

// Takes the token itself, or the whole link that the server printed.
function take(text) {
  const given = text.trim().replace(/^.*[#&]token=/s, "").replace(/^Token:\s*/, "");
  sessionStorage.setItem("token", given.replace(/[^ -~]/g, "?")); // a header holds only ASCII
  $("#unlock").dataset.tried = "yes";
  for (const resume of waiting.splice(0)) resume();
}

function takeFromAddress() {
  if (!location.hash.includes("token=")) return;
  const link = location.hash;
  history.replaceState(null, "", location.pathname);
  take(link);
}

export function newToken() {
  const form = $("#unlock");
  const reason = form.dataset.tried ? "That token is not right." : "The server has a new token, perhaps after a restart.";
  $(".status", form).textContent = token() ? reason : "";
  if (form.hidden) {
    form.hidden = false;
    $("main").hidden = true;
    $("#token").focus();
  }
  return new Promise((resume) => waiting.push(resume));
}

export function tokenWorks() {
  const form = $("#unlock");
  delete form.dataset.tried;
  if (!$("main").hidden) return;
  form.hidden = true;
  form.reset();
  $(".status", form).textContent = "";
  $("main").hidden = false;
  ($("main .question button") ?? $("#name")).focus();
}

$("#unlock").addEventListener("submit", (event) => {
  event.preventDefault();
  $("#unlock .status").textContent = "";
  take($("#token").value);
});
addEventListener("hashchange", takeFromAddress);
takeFromAddress();
