// The time axis: its zoom, its cursor, and the controls that play stretches of it.
const timeline = (() => {
  const CLOSEST = 2400; // pixels a second
  const LABEL = 24; // the pixels that a phone's name needs
  const [view, sheet, ticks, cursor, band] = ["timeline", "sheet", "ticks", "cursor", "band"].map(
    (id) => document.getElementById(id),
  );
  const room = () => view.clientWidth - ticks.offsetLeft;
  const percent = (time) => `${(100 * time) / data.seconds}%`;
  const lengths = Object.values(data.phones)
    .filter((phone) => phone.word !== null)
    .map((phone) => phone.end - phone.start)
    .sort((one, other) => one - other);
  // At first, four phones in five have room for their names.
  let scale = LABEL / (lengths[Math.floor(lengths.length / 5)] ?? data.seconds);

  function zoom(wanted) {
    const middle = (view.scrollLeft + room() / 2) / scale;
    scale = Math.max(Math.min(wanted, CLOSEST), room() / data.seconds);
    sheet.style.width = `${ticks.offsetLeft + Math.floor(scale * data.seconds)}px`;
    view.scrollLeft = middle * scale - room() / 2;
    const step = [0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10].find((seconds) => seconds * scale >= 60) ?? 20;
    ticks.replaceChildren();
    for (let n = 0; n * step < data.seconds; n++) {
      const tick = ticks.appendChild(document.createElement("span"));
      tick.textContent = +(n * step).toFixed(2);
      tick.style.left = percent(n * step);
    }
  }

  // Scroll, if need be, so that a stretch is in view, with this share of the room before it.
  function reveal(start, end, before) {
    if (start * scale < view.scrollLeft || end * scale > view.scrollLeft + room()) {
      view.scrollLeft = start * scale - before * room();
    }
  }

  function mark(start, end) {
    Object.assign(band.style, { left: percent(start), width: percent(end - start) });
    band.hidden = false;
    reveal(start, end, 0.4);
  }

  function follow(time) {
    cursor.hidden = time === null;
    if (time === null) return;
    cursor.style.left = percent(time);
    reveal(time, time, 0.05);
  }

  document.addEventListener("click", ({ target, offsetX }) => {
    const button = target.closest("[data-track]");
    if (button) {
      const { track, start = 0, end = Infinity } = button.dataset;
      player.toggle(button, data.tracks[track], +start, +end, follow);
    } else if (target.dataset.from) {
      const track = target.dataset.from;
      const main = document.querySelector(`.transport [data-track=${track}]`);
      player.play(main, data.tracks[track], offsetX / scale, Infinity, follow);
    }
  });

  // A row of words or phones is one stop for Tab, and the arrows move within it.
  for (const row of document.querySelectorAll("[role=toolbar]")) {
    const buttons = [...row.querySelectorAll("button")];
    const rest = (on) => buttons.forEach((button) => (button.tabIndex = button === on ? 0 : -1));
    rest(buttons[0]);
    row.addEventListener("focusin", ({ target }) => rest(target));
    row.addEventListener("chosen", ({ target }) => rest(target));
    row.addEventListener("keydown", (event) => {
      const at = buttons.indexOf(event.target);
      const to = { ArrowLeft: at - 1, ArrowRight: at + 1, Home: 0, End: buttons.length - 1 };
      if (!(event.key in to) || event.altKey || event.metaKey) return;
      event.preventDefault();
      buttons[to[event.key]]?.focus();
      document.activeElement.dispatchEvent(new Event("reached"));
    });
  }

  document.getElementById("zoom-in").onclick = () => zoom(scale * 1.5);
  document.getElementById("zoom-out").onclick = () => zoom(scale / 1.5);
  document.getElementById("zoom-fit").onclick = () => zoom(0);
  addEventListener("resize", () => zoom(scale));
  zoom(scale);
  view.scrollLeft = 0;
  return { mark, follow };
})();
