// The address holds the text, its input and the chosen words, as #text=…&input=…&span=START-END.
// Every action changes the address, and `render` then brings the page into line with it.
// Offsets count code points, as the server does, and not UTF-16 units.
const form = document.querySelector("#query");
const fields = [form.elements.text, form.elements.input];
const result = document.querySelector("#result");
const error = document.querySelector("#error");
const system = new URLSearchParams(location.search).get("system") ?? undefined;
const marked = () => result.querySelector(".marked");
const address = () => new URLSearchParams(location.hash.slice(1));
const edges = (span) => span.split("-").map(Number);
let shownTexts = null;
let renders = 0;

function go(state) {
  if (`#${state}` !== location.hash) history.pushState(null, "", `#${state}`);
  return render();
}

function choose(span) {
  const state = address();
  if (span) state.set("span", span);
  else state.delete("span");
  go(state);
}

// An answer that arrives after a newer question is dropped.
async function render() {
  const turn = ++renders;
  const state = address();
  const [text, input] = fields.map((field) => state.get(field.name) ?? field.defaultValue);
  const texts = JSON.stringify([text, input]);
  if (texts !== shownTexts) {
    [fields[0].value, fields[1].value] = [text, input];
    shownTexts = null;
    // The old result cannot be clicked while a new one is on its way.
    result.inert = true;
    const query = { text, input: input.trim() ? input : null, system };
    const answer = text ? await fragment(form.dataset.textView, query) : {};
    if (turn !== renders) return;
    result.inert = false;
    result.innerHTML = answer.html ?? "";
    error.textContent = answer.refusal ?? "";
    if (!answer.html) return error.scrollIntoView({ block: "nearest" });
    shownTexts = texts;
    result.querySelector("#text").scrollIntoView({ block: "nearest" });
  }
  await renderSpan(state.get("span"), turn);
}

async function renderSpan(span, turn) {
  const panel = result.querySelector("#answer");
  const [start, end] = edges(span ?? "");
  const core = [...marked().querySelectorAll("mark")].find((mark) => mark.dataset.span === span)?.dataset.core;
  panel.ariaBusy = "true";
  const answer = span ? await fragment(form.dataset.phraseView, { text: marked().textContent, start, end, core, system }) : {};
  if (turn !== renders) return;
  panel.ariaBusy = "false";
  showFragment(panel, answer);
  panel.parentElement.scrollTop = 0;
  const widened = panel.querySelector("[data-widened]")?.dataset.widened;
  paint("chosen", widened);
  if (span) panel.firstElementChild.querySelector(".tag")?.scrollIntoView({ block: "nearest" });
}

// Between places in the page and offsets in the text.

function offsetOf(node, offset) {
  const before = new Range();
  before.selectNodeContents(marked());
  const side = before.comparePoint(node, offset);
  if (side === 0) before.setEnd(node, offset);
  return side < 0 ? 0 : [...before.toString()].length;
}

function placeOf(offset) {
  let units = [...marked().textContent].slice(0, offset).join("").length;
  const walker = document.createTreeWalker(marked(), NodeFilter.SHOW_TEXT);
  while (walker.nextNode() && units > walker.currentNode.length) units -= walker.currentNode.length;
  return [walker.currentNode, units];
}

function selectedOffsets() {
  const range = getSelection().rangeCount ? getSelection().getRangeAt(0) : null;
  return range ? [offsetOf(range.startContainer, range.startOffset), offsetOf(range.endContainer, range.endOffset)] : [0, 0];
}

// A match may run on under a longer one, so its whole extent is painted over the marks.
function paint(name, span) {
  const highlight = Object.assign(new Highlight(), { priority: Number(name === "chosen") });
  if (span) {
    const range = new Range();
    range.setStart(...placeOf(edges(span)[0]));
    range.setEnd(...placeOf(edges(span)[1]));
    highlight.add(range);
  }
  CSS.highlights.set(name, highlight);
}

function stepToMatch(forward) {
  const [caret] = selectedOffsets();
  const spans = [...marked().querySelectorAll("mark")].map((mark) => mark.dataset.span);
  const ahead = (span) => edges(span)[0] > caret || (edges(span)[0] === caret && span !== address().get("span"));
  const span = forward ? spans.find(ahead) : spans.findLast((each) => edges(each)[0] < caret);
  if (!span) return;
  getSelection().collapse(...placeOf(edges(span)[0]));
  marked().querySelector(`[data-span="${span}"]`).scrollIntoView({ block: "nearest" });
  choose(span);
}

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  await go(new URLSearchParams(fields.map((field) => [field.name, field.value])));
  marked()?.focus({ preventScroll: true });
});
form.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) form.requestSubmit();
});

// A drag begins in the text, but may end anywhere.
result.addEventListener("mousedown", (down) => {
  if (down.button !== 0 || !down.target.closest(".marked")) return;
  if (!down.shiftKey && down.detail === 1) getSelection().removeAllRanges();
  const finish = () => {
    const [start, end] = selectedOffsets();
    const span = start < end ? `${start}-${end}` : down.target.closest("mark")?.dataset.span;
    if (span) choose(span);
  };
  addEventListener("mouseup", finish, { once: true });
});
// A finger selects by a long press and by handles, neither of which makes mouse events.
let touched = false;
let settling;
result.addEventListener("pointerdown", ({ pointerType }) => (touched = pointerType === "touch"));
document.addEventListener("selectionchange", () => {
  clearTimeout(settling);
  if (touched && marked()?.contains(getSelection().anchorNode) && !getSelection().isCollapsed)
    settling = setTimeout(() => choose(selectedOffsets().join("-")), 500);
});

result.addEventListener("click", ({ target }) => {
  if (target.closest(".choice")) choose(target.closest(".choice").dataset.span);
  else if (target.closest(".close")) choose(null);
});
result.addEventListener("mouseover", ({ target }) => paint("hovered", target.closest("[data-span]")?.dataset.span));
for (const edit of ["beforeinput", "dragstart"])
  result.addEventListener(edit, (event) => marked().contains(event.target) && event.preventDefault());
result.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const inText = event.target === marked();
  if (event.key === "Escape") choose(null);
  else if (event.target.matches(".choice") && ["Enter", " "].includes(event.key)) event.target.click();
  else if (inText && ["n", "p"].includes(event.key)) stepToMatch(event.key === "n");
  else if (inText && event.key === "Enter") {
    const [start, end] = selectedOffsets();
    const under = getSelection().anchorNode.parentElement.closest("mark")?.dataset.span;
    choose(start < end ? `${start}-${end}` : (under ?? `${Math.max(0, start - 1)}-${end + 1}`));
  } else return;
  event.preventDefault();
});

addEventListener("popstate", render);
render();
