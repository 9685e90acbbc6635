// An utterance's reference above its hypotheses. A long one is shown a part at a time.
const KINDS = { S: "substitution", I: "insertion", D: "deletion" };
const COLUMNS_AT_ONCE = 200;
const DOUBTFUL = 0.9;
const visible = (word) => (word === " " ? "␣" : word ?? "***");

function hypothesisWord(row, word, kind, timing) {
  if (word == null && kind === "C") return el("span", { class: "word" });
  const content = [kind !== "C" && el("abbr", { title: KINDS[kind] }, kind), el("bdi", null, visible(word))];
  const attributes = { class: `word ${KINDS[kind] ?? ""}` };
  if (!timing) return el("span", attributes, content);
  const [start, end, confidence] = timing;
  if (confidence < DOUBTFUL) content.push(el("small", null, confidence.toFixed(2).slice(1)));
  attributes.title = `${start.toFixed(2)} to ${end.toFixed(2)} s, confidence ${confidence.toFixed(2)}`;
  attributes.style = `--confidence: ${100 * confidence}%`;
  if (!row.clip) return el("span", attributes, content);
  const play = (event) => player.play(row, start, event.shiftKey ? end : Infinity);
  return Object.assign(button(content, play, { ...attributes, tabindex: -1 }), { timing });
}

// `marked` has the columns to point out.
function alignment(row, marked = new Set()) {
  const timings = row.outputs.map((output) => {
    let next = 0;
    return output.words.map((word) => (word == null ? null : output.timings?.[next++]));
  });
  const column = (place) => {
    const unknown = row.unknown?.get(place);
    const wrong = row.outputs.some((output) => output.kinds[place] !== "C");
    const title = unknown && `${unknown.word} ${unknown.reason}`;
    const said = el("span", { class: `word ref ${wrong ? "wrong" : ""} ${unknown ? "unknown" : ""}`, title },
      el("bdi", null, visible(row.ref[place])));
    return el("span", { class: marked.has(place) ? "column marked" : "column" }, said,
      row.outputs.map(({ words, kinds }, system) => hypothesisWord(row, words[place], kinds[place], timings[system][place])));
  };
  const columns = el("div", { class: "columns" });
  const draw = () =>
    columns.replaceChildren(...Array.from({ length: pager.stop - pager.start }, (_, index) => column(pager.start + index)));
  const pager = new Pager(COLUMNS_AT_ONCE, "columns", draw);
  const controls = row.ref.length > COLUMNS_AT_ONCE && el("div", { class: "tools" }, pager.view());
  pager.reset(row.ref.length, marked.values().next().value ?? 0);
  draw();
  const labels = el("div", { class: "labels" }, ["ref", ...data.systems].map((name) => el("span", null, name)));
  const view = el("div", { class: "alignment" }, el("div", { class: "lines" }, labels, columns), controls);
  return Object.assign(view, { pager });
}

// Move the focus to the next or the previous word that can be played.
function stepWord(body, step) {
  const words = () => [...body.querySelectorAll("button.word")];
  const place = words().indexOf(document.activeElement);
  const { pager } = body.querySelector(".alignment");
  if (place < 0) words()[0]?.focus();
  else if (words()[place + step]) words()[place + step].focus();
  else if (pager.turn(pager.page + step)) (words().at(step > 0 ? 0 : -1) ?? body).focus();
}
