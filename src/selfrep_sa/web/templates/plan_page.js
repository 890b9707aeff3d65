// A decision shows at once. It is then sent, in order, with the actions that the page showed before it,
// so that the server can tell an edit that was made elsewhere and leave it alone.
const summary = document.querySelector("#summary");
const message = document.querySelector("#message");
const undoButton = document.querySelector("#undo");
const context = document.querySelector("#context");
const scope = document.querySelector("#scope");
const tickAll = document.querySelector("#tick-all");
const dialog = document.querySelector("#apply");
const rows = [...document.querySelectorAll("#rows > .row")];
const narrow = matchMedia("screen and (max-width: 860px)");
const KEYS = { c: "cut", r: "review", k: "keep" };
const tick = (row) => row.querySelector("input");
const ticked = () => rows.filter((row) => tick(row).checked);
const actionsOf = (some) => Object.fromEntries(some.map((row) => [row.dataset.id, row.dataset.action]));
const countedRows = (count) => `${Number(count).toLocaleString("en")} row${Number(count) === 1 ? "" : "s"}`;
let current;
let lastTicked;
let queue = Promise.resolve();
let unsaved = 0;

function say(text, isError = false) {
  message.textContent = text;
  message.classList.toggle("error", isError);
}

function showAction(row, action) {
  row.dataset.action = action;
  for (const button of row.querySelectorAll(".choices button")) button.ariaPressed = button.value === action;
}

function showScope() {
  const count = ticked().length;
  if (!scope) return;
  scope.textContent = count ? `The ${countedRows(count)} ticked` : `All ${countedRows(scope.dataset.matching)} that match`;
  tickAll.checked = count === rows.length;
  tickAll.indeterminate = count > 0 && count < rows.length;
}

// `query` is a function, because it may need the answer to the request before it.
function send(command, query, describe) {
  const ask = async (name, more) =>
    (await request(`${summary.dataset.plan}/${name}${location.search}`, { ...more, shown: actionsOf(rows) })).json();
  const writes = Number(command !== "state");
  unsaved += writes;
  queue = queue.then(async () => {
    const state = await ask(command, query()).catch((refusal) => {
      say(`${writes ? "Not saved: " : ""}${refusal.message}`, true);
      return ask("state").catch(() => null);
    });
    unsaved -= writes;
    if (!state) return rows.forEach((row) => showAction(row, row.dataset.saved));
    if (state.outcome) report(state.outcome, describe(state.outcome));
    showState(state);
  });
}

function report({ left_alone: edited }, sentence) {
  say(sentence + (edited ? ` Left ${countedRows(edited)} as edited elsewhere meanwhile.` : ""), edited > 0);
}

function showState(state) {
  summary.dataset.version = state.version;
  document.querySelector("#totals").innerHTML = state.totals;
  undoButton.disabled = !state.can_undo;
  if (scope) scope.dataset.matching = state.matching;
  for (const row of rows) {
    row.dataset.saved = state.actions[row.dataset.id];
    if (!unsaved) showAction(row, row.dataset.saved);
  }
  showScope();
}

const saved = (action) => (outcome) => `Saved: ${countedRows(outcome.changed)} set to ${action}.`;

function decide(some, action) {
  const seen = actionsOf(some);
  for (const row of some) showAction(row, action);
  send("decide", () => ({ action, seen }), saved(action));
}

function decideInBulk(action) {
  if (ticked().length) decide(ticked(), action);
  else send("decide", () => ({ action, version: summary.dataset.version }), saved(action));
  for (const row of rows) tick(row).checked = false;
  showScope();
}

function undo() {
  send("undo", () => ({}), ({ changed, first }) => {
    moveTo(rows.find((row) => row.dataset.id === first));
    return `Undone for ${countedRows(changed)}.`;
  });
}

// Only the chosen row is in the order of Tab.
async function moveTo(row, { focus = true } = {}) {
  if (!row) return;
  const changed = row !== current;
  for (const each of [current, row].filter(Boolean)) {
    each.ariaCurrent = each === row ? "true" : null;
    for (const stop of [each, ...each.querySelectorAll(":scope > input, .choices button")]) stop.tabIndex = each === row ? 0 : -1;
  }
  current = row;
  placeContext();
  if (focus) {
    history.replaceState(null, "", `#${row.dataset.id}`);
    row.focus({ preventScroll: true });
    row.scrollIntoView({ block: "nearest" });
  }
  if (!changed) return;
  const cuts = document.querySelector("#cuts");
  const answer = await fragment(`${summary.dataset.plan}/row/${row.dataset.id}/view`);
  if (row !== current) return;
  showFragment(cuts, answer);
  context.scrollTop = 0;
}

function placeContext() {
  const parent = narrow.matches ? current : document.querySelector("#review");
  if (context && context.parentElement !== parent) parent.append(context);
}

function step(by) {
  const next = rows[rows.indexOf(current) + by];
  const link = document.querySelector(by > 0 ? "[rel=next]" : "[rel=prev]");
  if (next) moveTo(next);
  else if (link) turnPage(link);
}

// Rows that were decided out of the filter no longer count towards the offset of the next page.
function turnPage(link) {
  queue.then(() => {
    const address = new URL(link.href);
    const filter = address.searchParams.get("action");
    const gone = filter && link.rel === "next" ? rows.filter((row) => row.dataset.action !== filter).length : 0;
    if (gone) address.searchParams.set("offset", address.searchParams.get("offset") - gone);
    location.assign(address);
  });
}

document.querySelector("#review").addEventListener("click", (event) => {
  const { target } = event;
  const row = target.closest("#rows > .row");
  const action = target.closest(".choices button")?.value;
  if (target.matches("[rel=next]") && !event.ctrlKey && !event.metaKey) {
    event.preventDefault();
    turnPage(target);
  } else if (target === tickAll) for (const each of rows) tick(each).checked = tickAll.checked;
  else if (action && !row) decideInBulk(action);
  else if (row && !target.closest("#context")) {
    if (action) decide([row], action);
    if (target === tick(row)) {
      const [from, to] = [rows.indexOf(row), rows.indexOf((event.shiftKey && lastTicked) || row)].sort((a, b) => a - b);
      for (const each of rows.slice(from, to + 1)) tick(each).checked = target.checked;
      lastTicked = row;
    }
    moveTo(row);
  }
  showScope();
});

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (!current || dialog.open || event.altKey || target.matches("select, input:not([type=checkbox])")) return;
  if (event.ctrlKey || event.metaKey ? key === "z" : key === "u") undo();
  else if (event.ctrlKey || event.metaKey) return;
  else if (key.startsWith("Arrow") && target.closest("#context")) return;
  else if (key === "ArrowDown" || key === "ArrowUp") step(key === "ArrowDown" ? 1 : -1);
  else if (key === "x") tick(current).click();
  else if (KEYS[key] && ticked().length) decideInBulk(KEYS[key]);
  else if (KEYS[key]) {
    decide([current], KEYS[key]);
    moveTo(rows[rows.indexOf(current) + 1]);
  } else return;
  event.preventDefault();
});

undoButton.addEventListener("click", undo);
narrow.addEventListener("change", placeContext);
// Coming back from a spreadsheet, or by Back, shows what was saved meanwhile.
addEventListener("focus", () => send("state", () => ({})));
addEventListener("pageshow", ({ persisted }) => persisted && send("state", () => ({})));
addEventListener("beforeunload", (event) => unsaved && event.preventDefault());

document.querySelector("#open-apply").addEventListener("click", () => dialog.showModal());
dialog.querySelector("[type=button]").addEventListener("click", () => dialog.close());
dialog.addEventListener("submit", async (event) => {
  event.preventDefault();
  const [button, error] = [dialog.querySelector(".primary"), dialog.querySelector(".error")];
  Object.assign(button, { disabled: true, textContent: "Applying…" });
  await queue;
  try {
    const query = { output: event.target.elements.output.value, version: summary.dataset.version };
    location.assign((await (await request(`${summary.dataset.plan}/apply`, query)).json()).address);
  } catch (refusal) {
    error.textContent = refusal.message;
    send("state", () => ({}));
  }
  Object.assign(button, { disabled: false, textContent: "Apply" });
});

for (const row of rows) row.dataset.saved = row.dataset.action;
showScope();
const linked = rows.find((row) => `#${row.dataset.id}` === location.hash);
moveTo(linked ?? rows[0], { focus: Boolean(linked) });
