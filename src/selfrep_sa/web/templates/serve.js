// The server renders and escapes every fragment; this script only asks for them.
"use strict";
const form = document.querySelector("#query");
const result = document.querySelector("#result");
const error = document.querySelector("#error");
const HITS = 5;
let latest = 0;

async function fragment(path, query) {
  const response = await fetch(path, {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(query),
  }).catch(() => Promise.reject(new Error("The server does not answer. Is selfrep serve still running?")));
  if (response.ok) return response.text();
  const refusal = await response.json().catch(() => ({ error: response.statusText }));
  throw new Error(refusal.error);
}

// An answer that arrives after a newer question is dropped.
async function show(target, pending) {
  const turn = ++latest;
  target.ariaBusy = "true";
  try {
    const html = await pending;
    if (turn !== latest) return;
    target.innerHTML = html;
    error.hidden = true;
  } catch (failure) {
    if (turn !== latest) return;
    error.textContent = failure.message;
    error.hidden = false;
    if (target === result) result.replaceChildren();
  } finally {
    target.ariaBusy = "false";
  }
}

function showPhrase(phrase, core, chosen) {
  result.querySelector(".chosen")?.classList.remove("chosen");
  chosen?.classList.add("chosen");
  const views = [phrase, core].filter(Boolean).map((phrase) => fragment("view/trace", { phrase, limit: HITS }));
  const joined = Promise.all(views).then(([own, core]) => (core ? `${own}<div class="core">${core}</div>` : own));
  const panel = document.querySelector("#phrase");
  show(panel, joined).then(() => panel.firstElementChild.scrollIntoView({ block: "nearest" }));
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  const { text, input } = Object.fromEntries(new FormData(form));
  show(result, fragment("view/text", { text, input: input.trim() ? input : null }));
});
form.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) form.requestSubmit();
});
result.addEventListener("click", ({ target }) => {
  const selected = target.closest(".marked") && getSelection().toString().trim();
  const link = target.closest("[data-phrase]");
  if (selected) showPhrase(selected);
  else if (link) showPhrase(link.dataset.phrase, link.dataset.core, link);
});
result.addEventListener("keydown", (event) => {
  if (!["Enter", " "].includes(event.key) || !event.target.matches("[data-phrase]")) return;
  event.preventDefault();
  event.target.click();
});
