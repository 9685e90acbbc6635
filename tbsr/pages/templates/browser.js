// What a report and a comparison share: their data, the choice of a set, and the keys.
const data = JSON.parse($("data").textContent);
const lengthTitle = data.unit.plural[0].toUpperCase() + data.unit.plural.slice(1);

// `show` draws a set, and returns its list of utterances.
function browse(show) {
  let chosen, list;
  const tabs = data.sets.map((set, index) => button(set.name, () => choose(index)));
  $("sets").append(...tabs);

  function choose(index) {
    chosen = index;
    const set = data.sets[index];
    if (!set.prepared) set.utterances.forEach(prepare);
    set.prepared = true;
    tabs.forEach((tab, place) => tab.setAttribute("aria-pressed", place === index));
    document.querySelectorAll(".card").forEach((card, place) => card.classList.toggle("chosen", place === index));
    for (const label of document.querySelectorAll(".set-name")) label.textContent = data.sets.length > 1 ? set.name : "";
    $("timing-key").hidden = !set.utterances.some((row) => row.outputs[0].timings);
    list = show(set);
  }

  const keys = new Map(Object.entries({
    j: () => list.step(1),
    k: () => list.step(-1),
    p: () => (list.current ?? player).row && player.toggle((list.current ?? player).row),
    "/": () => list.search.focus(),
    x: () => list.clear(),
    s: () => choose((chosen + 1) % tabs.length),
    "?": () => $("keys").togglePopover(),
  }));
  document.addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.target.matches("input, select")) {
      if (event.key === "Enter" && event.target === list.search) list.arrive();
      return;
    }
    if (event.key === "Escape") return player.close();
    const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (step && list.current) stepWord(list.current, step);
    else if (keys.has(event.key)) keys.get(event.key)();
    else return;
    event.preventDefault();
  });
  document.querySelectorAll(".card h2 button").forEach((button, index) => button.addEventListener("click", () => choose(index)));
  choose(Math.max(data.sets.findIndex((set) => !set.tuned), 0));
}
