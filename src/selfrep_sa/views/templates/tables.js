// Sorting, searching and opening, for a <table class="rows"> with a <tbody> for each item.
// The item's first <tr> is its row. A second, hidden one is its detail, which a click on the row opens.
// A <th> with a <button> sorts: by its cells' data-value if they have one, or else by their text.
// An <input> or <select> with data-filters="TABLE-ID" keeps the items whose row or data-tags has its words.
// With data-first="N" on the table, only the first N items show until a button asks for all.
"use strict";
for (const table of document.querySelectorAll("table.rows")) {
  const items = [...table.tBodies];
  const filters = [...document.querySelectorAll("[data-filters]")].filter((f) => f.dataset.filters === table.id);
  const more = Object.assign(document.createElement("button"), { className: "button more", hidden: true });
  let shown = Number(table.dataset.first ?? Infinity);
  table.parentElement.after(more);

  const sortBy = (header) => {
    const numeric = header.classList.contains("n");
    const sorted = header.getAttribute("aria-sort");
    const descending = sorted ? sorted === "ascending" : numeric;
    const key = (item) => {
      const cell = item.rows[0].cells[header.cellIndex];
      const value = cell.dataset.value ?? cell.textContent;
      return numeric ? parseFloat(value.replaceAll(",", "")) : value.trim();
    };
    const compare = numeric ? (a, b) => a - b : new Intl.Collator().compare;
    const keyed = items.map((item) => [key(item), item]);
    // A missing number goes last, whichever the direction.
    keyed.sort(([a], [b]) => Number.isNaN(a) - Number.isNaN(b) || (descending ? compare(b, a) : compare(a, b)));
    for (const other of header.parentElement.cells) other.removeAttribute("aria-sort");
    header.setAttribute("aria-sort", descending ? "descending" : "ascending");
    table.append(...keyed.map(([, item]) => item));
    filter();
  };

  const toggle = (item) => {
    item.rows[1].hidden = !item.classList.toggle("open");
    item.rows[0].querySelector("[aria-expanded]")?.setAttribute("aria-expanded", !item.rows[1].hidden);
  };

  const filter = () => {
    const words = filters.flatMap((control) => control.value.toLowerCase().split(/\s+/));
    let matching = 0;
    for (const item of table.tBodies) {
      const text = `${item.rows[0].textContent} ${item.dataset.tags ?? ""}`.toLowerCase();
      item.hidden = !words.every((word) => text.includes(word)) || ++matching > shown;
    }
    table.classList.toggle("empty", matching === 0);
    more.hidden = matching <= shown;
    more.textContent = `Show all ${matching.toLocaleString("en")}`;
  };

  table.addEventListener("click", ({ target }) => {
    const header = target.closest("th");
    const item = items.find((candidate) => candidate.rows[0].contains(target));
    if (header?.parentElement.parentElement === table.tHead && header.querySelector("button")) sortBy(header);
    else if (item?.rows[1] && getSelection().isCollapsed) toggle(item);
  });
  for (const control of filters) control.addEventListener("input", filter);
  more.addEventListener("click", () => {
    shown = Infinity;
    filter();
  });
  filter();

  // A link to an item opens it, even if a filter had hidden it.
  const reveal = (hash) => {
    const item = items.find((candidate) => candidate.id && `#${candidate.id}` === hash);
    if (!item) return;
    item.hidden = false;
    if (item.rows[1]?.hidden) toggle(item);
  };
  document.addEventListener("click", ({ target }) => reveal(target.closest("a")?.getAttribute("href")));
  reveal(location.hash);
}
