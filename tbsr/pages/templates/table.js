// Tables that sort and filter. Only one page of rows is ever in the document.
const collator = new Intl.Collator(undefined, { numeric: true });

class Pager {
  constructor(size, noun, onturn) {
    Object.assign(this, { size, noun, onturn, page: 0, count: 0 });
    this.views = [];
  }

  get last() { return Math.max(Math.ceil(this.count / this.size) - 1, 0); }
  get start() { return this.page * this.size; }
  get stop() { return Math.min(this.start + this.size, this.count); }

  // Controls for this pager, of which there may be several.
  view() {
    const moves = [
      ["First", "«", () => 0],
      ["Previous", "‹", () => this.page - 1],
      ["Next", "›", () => this.page + 1],
      ["Last", "»", () => this.last],
    ];
    const buttons = moves.map(([name, sign, page]) =>
      button(sign, () => this.turn(page()), { "aria-label": `${name} ${this.noun}`, title: name }));
    const range = el("span", { class: "range", role: this.views.length ? null : "status" });
    this.views.push({ range, buttons });
    return el("span", { class: "pager" }, range, buttons);
  }

  reset(count, index = 0) {
    this.count = count;
    this.page = Math.floor(index / this.size);
    this.update();
  }

  turn(page) {
    if (page === this.page || page < 0 || page > this.last) return false;
    this.page = page;
    this.update();
    this.onturn();
    return true;
  }

  update() {
    for (const { range, buttons } of this.views) {
      const part = `${whole(this.start + 1)}–${whole(this.stop)} of `;
      const noun = this.count === 1 ? this.noun.slice(0, -1) : this.noun;
      range.textContent = `${this.last ? part : ""}${whole(this.count)} ${noun}`;
      buttons.forEach((button, index) => {
        button.hidden = !this.last;
        // A button that is really disabled would drop the keyboard's focus.
        button.setAttribute("aria-disabled", this.page === (index < 2 ? 0 : this.last));
      });
    }
  }
}

// A column has a `title` and a `value` to sort by, and may have its own `cell` and a `hint`.
// `text` gives what the table's filter searches in a row, and `expand` a second line under it.
class Table {
  constructor(root, { noun, columns, sort, size = 10, text, expand }) {
    Object.assign(this, { root, columns, text, expand, all: [], rows: [] });
    this.sorted = columns.find((column) => column.title === sort);
    this.descending = Boolean(this.sorted?.number);
    this.pager = new Pager(size, noun, () => {
      this.draw();
      if (root.getBoundingClientRect().top < 0) root.scrollIntoView();
    });
    this.headers = columns.map((column) =>
      el("th", { scope: "col", class: column.number && "number" },
        button(column.title, () => this.sortBy(column), { title: column.hint })));
    this.table = el("table", { "aria-label": noun }, el("thead", null, el("tr", null, this.headers)));
    const label = `Filter ${noun}`;
    this.filter = text && el("input", { type: "search", placeholder: label, "aria-label": label, oninput: () => this.refresh() });
    this.tools = el("div", { class: "tools" }, this.filter, (text || expand) && this.pager.view());
    root.replaceChildren(this.tools, el("div", { class: "scroller" }, this.table));
    if (expand) root.append(el("div", { class: "tools" }, this.pager.view()));
  }

  show(rows) {
    this.all = rows;
    this.refresh();
    return this;
  }

  sortBy(column) {
    this.descending = column === this.sorted ? !this.descending : Boolean(column.number);
    this.sorted = column;
    this.refresh();
  }

  refresh() {
    const query = searchable(this.filter?.value.trim() ?? "");
    this.rows = this.all.filter((row) => !query || searchable(this.text(row)).includes(query));
    if (this.sorted) {
      const { value, number } = this.sorted;
      const order = number ? (a, b) => a - b : collator.compare;
      const sign = this.descending ? -1 : 1;
      this.rows = this.rows
        .map((row) => [value(row), row])
        .sort(([a], [b]) => (a == null || b == null ? (a == null) - (b == null) : sign * order(a, b)))
        .map(([, row]) => row);
    }
    this.headers.forEach((header, index) => {
      if (this.columns[index] !== this.sorted) header.removeAttribute("aria-sort");
      else header.setAttribute("aria-sort", this.descending ? "descending" : "ascending");
    });
    this.pager.reset(this.rows.length);
    this.draw();
  }

  draw() {
    const wide = (content) => el("tr", { class: "wide" }, el("td", { colspan: this.columns.length }, content));
    const bodies = this.rows.slice(this.pager.start, this.pager.stop).map((row) => {
      const cells = this.columns.map(({ value, cell, number }) =>
        el("td", { class: number && "number" }, cell ? cell(row) : number ? whole(value(row)) : value(row)));
      const body = el("tbody", null, el("tr", null, cells), this.expand && wide(this.expand(row)));
      if (this.expand) body.tabIndex = -1;
      return Object.assign(body, { row });
    });
    const none = el("tbody", { class: "faint" }, wide(this.all.length || this.expand ? "Nothing matches." : "None."));
    this.table.replaceChildren(this.table.tHead, ...(bodies.length ? bodies : [none]));
  }
}

const counted = (title, value, hint) => ({ title, value, hint, number: true });
const rated = (title, value, hint) => ({ ...counted(title, value, hint), cell: (row) => value(row)?.toFixed(2) });
