// What all served pages share. The server renders and escapes every page and fragment.
"use strict";

// Get an address, or post a query to it as JSON. A refusal becomes an Error with the server's explanation.
async function request(address, query) {
  const posting = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(query) };
  const response = await fetch(address, query && posting).catch(() => Promise.reject(new Error("The server does not answer. Is selfrep serve still running?")));
  if (response.ok) return response;
  const refusal = await response.json().catch(() => ({ error: response.statusText }));
  throw new Error(refusal.error);
}

const fragment = (address, query) =>
  request(address, query).then(async (response) => ({ html: await response.text() }), ({ message }) => ({ refusal: message }));

function showFragment(element, { html = "", refusal }) {
  element.innerHTML = html;
  if (refusal) element.append(Object.assign(document.createElement("p"), { className: "error", textContent: refusal }));
}

for (const menu of document.querySelectorAll("form.filters select"))
  menu.addEventListener("change", () => menu.form.requestSubmit());
