// The report on one system.
const rate = data.unit.rate;
const only = (row) => row.outputs[0];
const cer = (rows) => percent(sum(rows, (row) => row.characters.errors), sum(rows, (row) => row.characters.length));
const adviceOf = (row) => data.advice.find((advice) => advice.key === row.cause);
// An experiment may have been moved, so only the browser knows where it is.
const folder = location.protocol === "file:" ? unescapePath(location.pathname).replace(/\/[^/]*$/, "") : ".";

function unescapePath(path) {
  try {
    return decodeURIComponent(path);
  } catch {
    return "./";
  }
}

function cure(advice) {
  const settings = advice.settings.flatMap(([name, value], index) =>
    [index ? ", " : " ", el("span", { class: "setting" }, el("code", null, name), ` (now ${Number(value.toFixed(2))})`)]);
  return [advice.cure, ...settings, "."];
}

function explainCommand(row) {
  const quoted = /^[\w@%+=:,./-]+$/.test(folder) ? folder : `'${folder.replaceAll("'", `'"'"'`)}'`;
  const command = el("code", null, `tbsr explain ${quoted} ${row.explain}`);
  const copy = button("Copy", async () => {
    getSelection().selectAllChildren(command);
    copy.textContent = await navigator.clipboard?.writeText(command.textContent).then(() => "Copied", () => null) ?? "Selected";
  });
  return el("details", { class: "command" }, el("summary", null, "See the templates behind this"), el("div", null, command, copy));
}

function notes(row) {
  const advice = adviceOf(row);
  const unknown = [...new Set(row.unknown?.values())];
  const named = unknown.slice(0, 10).flatMap((oov) => [el("b", null, oov.word), ` ${oov.reason}. `]);
  const more = unknown.length > 10 ? `${whole(unknown.length - 10)} more are outside the vocabulary. ` : "";
  return [
    advice && el("p", { class: "cause" }, el("b", null, `${advice.title}. `), `${advice.meaning} `, named, more, cure(advice)),
    row.explain && !row.problem && explainCommand(row),
  ];
}

function showCauses(set, list) {
  const wrong = set.utterances.filter((row) => row.cause);
  const causes = data.advice
    .map((advice) => ({ advice, rows: wrong.filter((row) => row.cause === advice.key) }))
    .filter(({ advice, rows }) => rows.length || advice.key !== "unknown");
  const name = ({ advice, rows }) => (rows.length ? link(advice.title, () => list.visit("Cause", advice.title)) : advice.title);
  const count = ({ rows }) => rows.length;
  new Table($("cause-table"), {
    noun: "causes",
    columns: [
      { title: "Cause", value: ({ advice }) => advice.title, cell: name },
      { ...counted("Utterances", count), cell: (cause) => barred(whole(count(cause)), count(cause) / (wrong.length || 1)) },
      counted("Errors", ({ rows }) => sum(rows, (row) => only(row).errors), "All the word errors in those utterances"),
      { title: "Meaning", value: ({ advice }) => advice.meaning, cell: ({ advice }) => [advice.meaning, el("div", { class: "faint" }, cure(advice))] },
    ],
  }).show(causes);
}

function showConfusions(set, list) {
  const times = (label) => ({
    ...counted("Times", (entry) => entry.places.length),
    cell: (entry) => link(whole(entry.places.length), () => list.visitPlaces(label(entry), entry.places), { "aria-label": `${label(entry)}: ${entry.places.length}` }),
  });
  const pair = (confusion) => `${visible(confusion.ref)} → ${visible(confusion.hyp)}`;
  const word = (title, key) => ({
    title,
    value: (confusion) => confusion[key],
    cell: (confusion) => (confusion[key] == null ? "***" : link(visible(confusion[key]), () => list.visitPlaces(pair(confusion), confusion.places), { tabindex: -1 })),
  });
  const kind = { title: "Kind", value: (confusion) => confusion.kind, cell: (confusion) => el("span", { class: `tag ${confusion.kind}` }, confusion.kind) };
  new Table($("confusion-table"), {
    noun: "confusions",
    sort: "Times",
    text: (confusion) => `${pair(confusion)} ${confusion.kind}`,
    columns: [word("Said", "ref"), word("Recognised", "hyp"), kind, times(pair)],
  }).show(set.confusions);
  $("unknown").hidden = !set.unknown.length;
  new Table($("unknown-table"), {
    noun: "words",
    sort: "Times",
    text: (oov) => `${oov.word} ${oov.reason}`,
    columns: [{ title: "Word", value: (oov) => oov.word }, { title: "Why", value: (oov) => oov.reason }, times((oov) => oov.word)],
  }).show(set.unknown);
}

function groupColumns(groups) {
  for (const group of groups) {
    for (const key of [...Object.keys(KINDS), "errors"]) group[key] = percent(sum(group.rows, (row) => only(row)[key]), group.words);
    group.wrong = percent(sum(group.rows, (row) => only(row).errors > 0), group.rows.length);
  }
  const worst = groups.reduce((most, group) => Math.max(most, group.errors), 0) || 1;
  return [
    rated("Sub %", (group) => group.S),
    rated("Ins %", (group) => group.I),
    rated("Del %", (group) => group.D),
    rated("Sentence error %", (group) => group.wrong),
    { ...counted(`${rate} %`, (group) => group.errors), cell: (group) => barred(group.errors.toFixed(2), group.errors / worst) },
    ...(groups[0].rows[0].characters ? [rated("CER %", (group) => cer(group.rows))] : []),
  ];
}

function showReport(set) {
  const rows = set.utterances;
  for (const oov of set.unknown) {
    for (const [number, place] of oov.places) (rows[number].unknown ??= new Map()).set(place, oov);
  }
  const has = (label, key) => [label, (row) => only(row)[key] > 0];
  const lowest = (row) => only(row).timings?.reduce((least, timing) => Math.min(least, timing[2]), 1);
  const list = new Utterances(rows, {
    facets: {
      Show: [has("wrong", "errors"), ["right", (row) => !only(row).errors], ...Object.entries(KINDS).map(([key, kind]) => has(`with ${kind}s`, key))],
      Cause: data.advice.filter((advice) => rows.some((row) => row.cause === advice.key)).map((advice) => [advice.title, (row) => row.cause === advice.key]),
    },
    columns: [
      counted("Sub", (row) => only(row).S),
      counted("Ins", (row) => only(row).I),
      counted("Del", (row) => only(row).D),
      counted("Errors", (row) => only(row).errors),
      rated(`${rate} %`, (row) => percent(only(row).errors, row.words)),
      rows.some((row) => row.characters) && rated("CER %", (row) => cer([row])),
      rows.some((row) => only(row).timings) && rated("Confidence", lowest, "Of the least certain word"),
    ],
    sort: "Errors",
    notes,
  });
  list.tabulate(groupColumns, `${rate} %`);
  if (data.advice.length) showCauses(set, list);
  showConfusions(set, list);
  return list;
}

if (data.advice.length && folder !== ".") {
  $("title").textContent = folder.split("/").slice(-2).join("/");
  document.title = `${$("title").textContent} · tbsr report`;
}
browse(showReport);
