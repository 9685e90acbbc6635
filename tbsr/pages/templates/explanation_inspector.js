// The chosen phone: its costs, and the templates that won it.
(() => {
  const panel = document.getElementById("inspector");
  const find = (selector) => panel.querySelector(selector);
  const field = (root, name) => root.querySelector(`[data-field=${name}]`);
  let chosen;

  function fill(root, values) {
    for (const [name, text] of Object.entries(values)) field(root, name).textContent = text;
  }

  // Both spectrograms at one scale, with a line from each input frame to its template frame.
  function drawWarp(svg, phone, match, clip) {
    const longest = Math.max(match.path.length, ...phone.matches.map((other) => other.frames));
    const step = Math.min(100 / longest, 14);
    const x = (frame, frames) => 99 + (frame - frames / 2) * step;
    const sides = [[".from", match.path.length, phone], [".to", match.frames, clip]];
    for (const [side, frames, source] of sides) {
      for (const shape of svg.querySelectorAll(side)) {
        shape.setAttribute("x", x(0, frames));
        shape.setAttribute("width", frames * step);
      }
      if (source) svg.querySelector(`image${side}`).setAttribute("href", source.picture);
    }
    const lines = match.path.map(
      (frame, n) => `M${x(n + 0.5, match.path.length)} 37L${x(frame + 0.5, match.frames)} 67`,
    );
    svg.querySelector("path").setAttribute("d", lines.join(""));
  }

  function card(phone, match, rank) {
    const item = document.getElementById("match").content.firstElementChild.cloneNode(true);
    const clip = data.clips[match.template];
    const [before, after] = match.context;
    fill(item, {
      rank: rank + 1,
      word: match.word === null ? "in a pause" : `in “${match.word}”`,
      speaker: match.speaker,
      distance: match.distance.toFixed(1),
      context: `${before} _ ${after} · ${match.fits ? "similar context" : "other context"}`,
      origin: `${match.utterance}, ${match.at.toFixed(2)} s`,
    });
    field(item, "origin").title = field(item, "origin").textContent;
    if (match.gender) field(item, "speaker").classList.add(match.gender);
    drawWarp(item.querySelector("svg"), phone, match, clip);
    const [hear, around] = item.querySelectorAll("button");
    hear.onclick = () => player.toggle(hear, clip, clip.start, clip.end);
    around.onclick = () => player.toggle(around, clip);
    hear.disabled = !clip;
    around.disabled = !clip?.surrounded;
    if (!clip) hear.title = around.title = "Its recording cannot be read";
    else if (around.disabled) around.title = "On a long page, only the best template has this";
    return item;
  }

  function showShares(shares) {
    const widest = Math.max(...shares.map(Math.abs), 1);
    panel.querySelectorAll(".shares tr").forEach((row, n) => {
      row.querySelector(".bar").style.width = `${(100 * Math.abs(shares[n])) / widest}%`;
      row.querySelector(".number").textContent = Math.round(shares[n]);
    });
  }

  function choose(key) {
    if (key === chosen) return;
    const phone = data.phones[(chosen = key)];
    for (const button of document.querySelectorAll("[aria-current]")) button.ariaCurrent = null;
    for (const button of document.querySelectorAll(`[data-phone=${key}]`)) {
      button.ariaCurrent = "true";
      button.dispatchEvent(new Event("chosen", { bubbles: true }));
    }
    panel.className = phone.side;
    fill(panel, {
      side: field(panel, "side").dataset[phone.side],
      name: phone.name,
      word: phone.word === null ? "in a pause" : `in “${phone.word}”`,
      time: `${phone.start.toFixed(2)}–${phone.end.toFixed(2)} s`,
      others: phone.others.map(([name, excess]) => `${name}\u00a0+${excess}`).join(", "),
    });
    showShares(phone.shares);
    find("#matches").replaceChildren(...phone.matches.map((match, n) => card(phone, match, n)));
    find("#unmatched").hidden = !phone.bridged;
    find("#others").hidden = !phone.others.length;
    timeline.mark(phone.start, phone.end);
  }

  for (const [id, margin] of [["#hear-input", 0], ["#hear-input-around", data.surroundings]]) {
    find(id).onclick = () => {
      const { start, end } = data.phones[chosen];
      player.toggle(find(id), data.tracks.input, start - margin, end + margin, timeline.follow);
    };
  }

  for (const button of document.querySelectorAll("[data-phone]")) {
    // Not on focus: Tab passes other rows of phones on its way to the chosen one's templates.
    button.addEventListener("reached", () => choose(button.dataset.phone));
    button.onclick = () => {
      choose(button.dataset.phone);
      player.stop();
      find("#hear-input").click();
    };
    button.onkeydown = ({ code, shiftKey, ctrlKey, altKey, metaKey }) => {
      if (!/^(Digit|Numpad)\d$/.test(code) || ctrlKey || altKey || metaKey) return;
      choose(button.dataset.phone);
      const controls = shiftKey ? "#hear-input-around, .around" : "#hear-input, .hear";
      panel.querySelectorAll(controls)[code.at(-1)]?.click();
    };
  }

  // Start at a phone that the rival lacks, or else at the first that has a template.
  const within = (selector) => [...document.querySelectorAll(`${selector} .phone:not(.pause)`)];
  const shared = new Set(within(".difference:first-of-type .rival").map((button) => button.textContent));
  const disputed = within(".difference:first-of-type .best");
  const starts = [...disputed.filter((button) => !shared.has(button.textContent)), ...disputed];
  starts.push(...within("#timeline"));
  const start = starts.find((button) => data.phones[button.dataset.phone].matches.length) ?? starts[0];
  choose((start ?? document.querySelector(".phone")).dataset.phone);
})();
