// Search, filters, sorting, export and opening for each <table class="rows" id="ID">.
//
// Each item is a <tbody>. Its first <tr> is its row; a second, hidden one is its detail.
//   table  data-first="N"       shows N items until a button asks for all. Print has them all.
//          data-csv             is the header line of the export.
//          data-no-detail       is the sentence that an item without a detail opens to.
//   tbody  data-search          is more text to search, an entry a line: variants, the rest of a long text.
//          data-tags            holds the words that a <select data-filters="ID"> chooses from.
//          data-csv             is its line of the export.
//   th     with a <button>      sorts, as numbers if its class is "n".
//   td     data-value           is sorted in place of the text. It may be "Infinity"; a blank goes last.
// The search, the filters and the order are kept in the address, so a reload or a copied link has them.
"use strict";

// Case, accents' encodings and punctuation do not count in a search, as they do not in a phrase.
const searchForm = (text) =>
  text.normalize("NFKC").toLowerCase().replace(/[^\p{L}\p{N}\p{M}\n]+/gu, " ").trim();

class Rows {
  constructor(table) {
    const controls = [...document.querySelectorAll("[data-filters]")].filter((c) => c.dataset.filters === table.id);
    this.table = table;
    this.items = [...table.tBodies];
    this.headers = [...table.tHead.rows[0].cells];
    this.search = controls.find((control) => control.matches("input"));
    this.menus = controls.filter((control) => control.matches("select"));
    this.controls = controls;
    this.shown = Number(table.dataset.first ?? Infinity);
    this.status = Object.assign(document.createElement("p"), { className: "note rows-status" });
    this.status.setAttribute("role", "status");
    this.more = Object.assign(document.createElement("button"), { className: "button more" });
    table.parentElement.after(this.status, this.more);
    for (const item of this.items) this.prepare(item);
    this.listen();
    this.restore();
  }

  prepare(item) {
    // On a narrow screen the cells are stacked, and each number needs its column's title.
    for (const cell of item.rows[0].querySelectorAll("td.n:not(.rank)"))
      cell.dataset.title ??= this.headers[cell.cellIndex].textContent.trim().toLowerCase();
    if (item.rows[1] || !this.table.dataset.noDetail) return;
    const detail = Object.assign(item.insertRow(), { hidden: true }).insertCell();
    Object.assign(detail, { colSpan: this.headers.length, className: "note", textContent: this.table.dataset.noDetail });
  }

  listen() {
    this.table.addEventListener("click", ({ target }) => {
      const item = this.items.find((candidate) => candidate.rows[0].contains(target));
      const header = target.closest("th");
      if (this.headers.includes(header) && header.querySelector("button")) {
        const sorted = header.getAttribute("aria-sort");
        this.sortBy(header, sorted ? sorted === "ascending" : header.matches(".n"));
        this.changed();
      } else if (item?.rows[1] && !target.closest("a, summary") && getSelection().isCollapsed) this.toggle(item);
    });
    for (const control of this.controls) control.addEventListener("input", () => this.changed());
    this.more.addEventListener("click", () => {
      this.shown = Infinity;
      this.filter();
    });
    for (const link of document.querySelectorAll("[data-exports]"))
      if (link.dataset.exports === this.table.id) link.addEventListener("click", () => this.exportTo(link));
    document.addEventListener("click", ({ target }) => this.reveal(target.closest("a")?.getAttribute("href")));
  }

  sortBy(header, descending) {
    const numeric = header.matches(".n");
    const key = (item) => {
      const cell = item.rows[0].cells[header.cellIndex];
      const value = cell.dataset.value ?? cell.textContent;
      return numeric ? parseFloat(value.replaceAll(",", "")) : value.trim();
    };
    const compare = numeric ? (a, b) => (a > b) - (a < b) : new Intl.Collator().compare;
    const keyed = this.items.map((item) => [key(item), item]);
    keyed.sort(([a], [b]) => Number.isNaN(a) - Number.isNaN(b) || (descending ? compare(b, a) : compare(a, b)));
    for (const other of this.headers) other.removeAttribute("aria-sort");
    header.setAttribute("aria-sort", descending ? "descending" : "ascending");
    this.table.append(...keyed.map(([, item]) => item));
    this.order = `${descending ? "-" : ""}${header.cellIndex + 1}`;
  }

  // Labels and numbers are left out: they have filters and sorting, and would match nearly every row.
  textOf(item) {
    if (item.searched === undefined) {
      const row = item.rows[0].cloneNode(true);
      for (const label of row.querySelectorAll(".n, .tag, small, sub")) label.remove();
      const cells = [...row.cells].map((cell) => cell.textContent.replace(/\s+/g, " "));
      item.searched = searchForm([...cells, item.dataset.search ?? ""].join("\n"));
    }
    return item.searched;
  }

  filter() {
    const tags = this.menus.map((menu) => menu.value).filter(Boolean);
    const tagged = [...this.table.tBodies].filter((item) => tags.every((tag) => item.dataset.tags?.split(" ").includes(tag)));
    const phrase = searchForm(this.search?.value ?? "");
    const having = (parts) => tagged.filter((item) => parts.every((part) => this.textOf(item).includes(part)));
    const exact = phrase ? having([phrase]) : tagged;
    this.matching = exact.length ? exact : having(phrase.split(" "));

    const places = new Map(this.matching.map((item, place) => [item, place]));
    for (const item of this.items) {
      item.hidden = !places.has(item);
      item.classList.toggle("beyond", places.get(item) >= this.shown);
    }
    this.more.hidden = this.matching.length <= this.shown;
    this.more.textContent = `Show all ${this.matching.length.toLocaleString("en")}`;
    this.status.textContent = this.describe(!exact.length && this.matching.length > 0);
  }

  describe(scattered) {
    const chosen = this.menus.filter((menu) => menu.value).map((menu) => menu.selectedOptions[0].text);
    if (this.search?.value.trim()) chosen.unshift(`“\u2068${this.search.value.trim()}\u2069”`);
    if (!chosen.length) return "";
    const [found, all] = [this.matching, this.items].map((items) => items.length.toLocaleString("en"));
    const caveat = scattered ? " None has the phrase; these have all its words." : "";
    return `${found} of ${all} rows match ${chosen.join(", ")}.${caveat}`;
  }

  changed() {
    const address = new URL(location);
    const keep = (name, value) => (value ? address.searchParams.set(name, value) : address.searchParams.delete(name));
    this.controls.forEach((control, number) => keep(`${this.table.id}.${number}`, control.value));
    keep(`${this.table.id}.sort`, this.order);
    history.replaceState(null, "", address);
    this.filter();
  }

  restore() {
    const kept = new URL(location).searchParams;
    this.controls.forEach((control, number) => (control.value = kept.get(`${this.table.id}.${number}`) ?? ""));
    const order = Number(kept.get(`${this.table.id}.sort`));
    const header = this.headers[Math.abs(order) - 1];
    if (header) this.sortBy(header, order < 0);
    this.filter();
    this.reveal(location.hash);
  }

  toggle(item) {
    item.rows[1].hidden = !item.classList.toggle("open");
    item.rows[0].querySelector("[aria-expanded]")?.setAttribute("aria-expanded", !item.rows[1].hidden);
  }

  // A link to an item opens it, even if a filter had hidden it.
  reveal(hash) {
    const item = this.items.find((candidate) => candidate.id && `#${candidate.id}` === hash);
    if (!item) return;
    item.hidden = false;
    item.classList.remove("beyond");
    if (item.rows[1]?.hidden) this.toggle(item);
  }

  // The byte-order mark tells spreadsheets that the file is UTF-8.
  exportTo(link) {
    const lines = [this.table, ...this.matching].map((element) => `${element.dataset.csv}\r\n`);
    URL.revokeObjectURL(link.href);
    link.href = URL.createObjectURL(new Blob(["\ufeff", ...lines], { type: "text/csv" }));
  }
}

for (const table of document.querySelectorAll("table.rows")) new Rows(table);

// What scrolls sideways must be within reach of the keyboard.
const overflowWatcher = new ResizeObserver((entries) => {
  for (const { target } of entries) {
    if (target.scrollWidth > target.clientWidth) target.tabIndex = 0;
    else target.removeAttribute("tabindex");
  }
});
for (const box of document.querySelectorAll(".scroll")) overflowWatcher.observe(box);
