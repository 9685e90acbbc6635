// The list of a set's utterances with its filters, and the tables of speakers that lead to it.
const GENDERS = new Map([["f", "female"], ["m", "male"]]);
const genderOf = (row) => GENDERS.get(row.gender) ?? "not given";

// Add to an utterance what sorting and filtering need.
function prepare(row) {
  const line = (words) => words.filter((word) => word != null).join(data.unit.separator);
  row.words = sum(row.ref, (word) => word != null);
  row.text = searchable([row.id, row.speaker, line(row.ref), ...row.outputs.map((output) => line(output.words))].join("\n"));
  for (const output of row.outputs) {
    for (const kind in KINDS) output[kind] = output.kinds.split(kind).length - 1;
    output.errors = output.S + output.I + output.D;
  }
}

// `facets` gives each menu's choices as [label, test]; `notes` what stands under an alignment, and
// `marks` the columns to point out in it.
class Utterances {
  constructor(rows, { facets, columns, sort, notes, marks }) {
    this.rows = rows;
    this.places = null;
    const among = (key) =>
      [...groupBy(rows, key).keys()].sort(collator.compare).map((name) => [name, (row) => key(row) === name]);
    this.hasSpeakers = rows.some((row) => row.speaker && row.speaker !== row.id);
    this.hasGenders = rows.some((row) => row.gender);
    this.menus = new Map(Object.entries({
      ...facets,
      Speaker: this.hasSpeakers ? among((row) => row.speaker) : [],
      Gender: this.hasGenders ? among(genderOf) : [],
    }).filter(([, choices]) => choices.length).map(([name, choices]) => {
      const options = ["all", ...choices.map(([label]) => label)].map((label) => el("option", null, label));
      const menu = el("select", { "aria-label": name, onchange: () => this.refresh() }, options);
      return [name, Object.assign(menu, { choices })];
    }));
    const prompt = `Id or ${data.unit.plural}`;
    this.search = el("input", { type: "search", placeholder: prompt, "aria-label": "Search utterances", oninput: () => this.refresh() });
    this.chip = el("span", { class: "chip" });
    this.clearer = button("Clear filters", () => { this.clear(); this.search.focus(); });
    this.table = new Table($("utterance-table"), {
      noun: "utterances",
      size: 25,
      sort,
      columns: [
        { title: "Utterance", value: (row) => row.id, cell: (row) => [player.button(row), el("b", null, row.id)] },
        this.hasSpeakers && { title: "Speaker", value: (row) => row.speaker },
        this.hasGenders && { title: "Gender", value: (row) => GENDERS.get(row.gender) },
        counted(lengthTitle, (row) => row.words),
        ...columns,
      ].filter(Boolean),
      expand: (row) => [
        alignment(row, this.places?.get(row) ?? marks?.(row)),
        row.problem && el("p", { class: "notice" }, row.problem),
        row.outputs.some((output) => output.missing) && el("p", { class: "notice" }, "There is no hypothesis for this utterance."),
        ...(notes?.(row) ?? []),
      ],
    });
    const menus = [...this.menus].map(([name, menu]) => el("label", null, `${name} `, menu));
    this.table.tools.prepend(this.search, ...menus, this.chip, this.clearer);
    this.refresh();
  }

  refresh() {
    const query = searchable(this.search.value.trim());
    const tests = [...this.menus.values()].filter((menu) => menu.selectedIndex).map((menu) => menu.choices[menu.selectedIndex - 1][1]);
    if (query) tests.push((row) => row.text.includes(query));
    if (this.places) tests.push((row) => this.places.has(row));
    this.chip.hidden = !this.places;
    this.clearer.hidden = !tests.length;
    this.table.show(this.rows.filter((row) => tests.every((test) => test(row))));
  }

  clear() {
    this.search.value = "";
    this.places = null;
    for (const menu of this.menus.values()) menu.selectedIndex = 0;
    this.refresh();
  }

  choose(name, label) {
    this.clear();
    const menu = this.menus.get(name);
    menu.selectedIndex = menu.choices.findIndex(([choice]) => choice === label) + 1;
    this.refresh();
  }

  // Go to the utterances of one choice of a menu.
  visit(name, label) {
    this.choose(name, label);
    this.arrive();
  }

  // Go to the utterances with these [utterance, column] places, and mark the columns.
  visitPlaces(label, places) {
    this.clear();
    const groups = groupBy(places, ([number]) => this.rows[number]);
    this.places = new Map([...groups].map(([row, found]) => [row, new Set(found.map(([, place]) => place))]));
    this.chip.textContent = label;
    this.refresh();
    this.arrive();
  }

  arrive() {
    $("utterances").scrollIntoView();
    this.table.table.tBodies[0].focus({ preventScroll: true });
  }

  // The utterance that has the focus.
  get current() {
    return document.activeElement.closest("#utterance-table tbody[tabindex]");
  }

  step(step) {
    const bodies = () => [...this.table.table.tBodies];
    const { pager } = this.table;
    let next = bodies().find((body) => body.getBoundingClientRect().top > 0) ?? bodies().at(-1);
    if (this.current) {
      next = bodies()[bodies().indexOf(this.current) + step];
      if (!next && pager.turn(pager.page + step)) next = bodies().at(step > 0 ? 0 : -1);
    }
    next?.focus({ preventScroll: true });
    next?.scrollIntoView({ block: "nearest" });
  }

  // The tables by speaker and by gender. `columns` makes those that describe a group of rows.
  tabulate(columns, sort) {
    $("speakers").hidden = $("to-speakers").hidden = !this.hasSpeakers && !this.hasGenders;
    const table = (root, shown, title, key, more, options) => {
      root.hidden = !shown;
      if (!shown) return;
      const groups = [...groupBy(this.rows, key)].map(([name, rows]) => ({ name, rows, words: sum(rows, (row) => row.words) }));
      const groupColumns = [
        { title, value: (group) => group.name, cell: (group) => link(group.name, () => this.visit(title, group.name)) },
        ...more,
        counted("Utterances", (group) => group.rows.length),
        counted(lengthTitle, (group) => group.words),
        ...columns(groups),
      ];
      new Table(root, { noun: `${title.toLowerCase()}s`, columns: groupColumns, sort, ...options }).show(groups);
    };
    const gender = { title: "Gender", value: (group) => genderOf(group.rows[0]) };
    const speakers = counted("Speakers", (group) => new Set(group.rows.map((row) => row.speaker)).size);
    table($("speaker-table"), this.hasSpeakers, "Speaker", (row) => row.speaker, this.hasGenders ? [gender] : [], { text: (group) => group.name });
    table($("gender-table"), this.hasGenders, "Gender", genderOf, [speakers]);
  }
}
