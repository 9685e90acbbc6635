// The comparison of two systems.
const errorsOf = (system) => (row) => row.outputs[system].errors;
const change = (row) => errorsOf(1)(row) - errorsOf(0)(row);

function signed(value, digits = 0) {
  const text = `${value > 0 ? "+" : value < 0 ? "−" : ""}${Math.abs(value).toFixed(digits)}`;
  return value ? el("span", { class: value < 0 ? "tag better" : "tag worse" }, `${text} ${value < 0 ? "better" : "worse"}`) : text;
}

function groupColumns(groups) {
  for (const group of groups) {
    group.rates = data.systems.map((_, system) => percent(sum(group.rows, errorsOf(system)), group.words));
    group.change = percent(sum(group.rows, change), group.words);
  }
  return [
    ...data.systems.map((name, system) => rated(`WER % of ${name}`, (group) => group.rates[system])),
    { ...counted("B − A", (group) => group.change), cell: (group) => signed(group.change, 2) },
  ];
}

function differing(row) {
  const [first, second] = row.outputs.map((output) => output.words.map((word) => searchable(word ?? "")));
  return new Set([...first.keys()].filter((place) => first[place] !== second[place]));
}

browse((set) => {
  const list = new Utterances(set.utterances, {
    facets: {
      Show: [
        ["changed", (row) => row.changed],
        ["better in B", (row) => change(row) < 0],
        ["worse in B", (row) => change(row) > 0],
        ["wrong in both", (row) => errorsOf(0)(row) && errorsOf(1)(row)],
      ],
    },
    columns: [
      ...data.systems.map((name, system) => counted(`Errors of ${name}`, errorsOf(system))),
      { ...counted("B − A", change), cell: (row) => signed(change(row)) },
    ],
    sort: "B − A",
    marks: differing,
  });
  list.tabulate(groupColumns, "B − A");
  if (set.utterances.some((row) => row.changed)) list.choose("Show", "changed");
  return list;
});
