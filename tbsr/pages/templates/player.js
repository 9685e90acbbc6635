// The page's one player. It marks the button and the word of whichever utterance is playing.
const player = {
  audio: $("audio"),
  row: null,
  until: Infinity,

  play(row, start = 0, until = Infinity) {
    if (!row.clip) return;
    if (row !== this.row || this.audio.error) this.audio.src = row.clip;
    Object.assign(this, { row, until });
    this.audio.currentTime = start;
    $("player").hidden = false;
    $("playing").textContent = row.id;
    // A clip that cannot be loaded raises the error event, and one that is replaced needs nothing.
    this.audio.play().catch(() => {});
  },

  toggle(row) {
    if (row !== this.row || this.audio.error || this.audio.ended) this.play(row);
    else if (this.audio.paused) this.play(row, this.audio.currentTime);
    else this.audio.pause();
  },

  close() {
    this.audio.pause();
    $("player").hidden = true;
  },

  isPlaying(row) {
    return row === this.row && !this.audio.paused && !this.audio.error;
  },

  button(row) {
    if (!row.clip) return null;
    const state = { class: "play", "aria-label": `Play ${row.id}`, "aria-pressed": this.isPlaying(row) };
    return Object.assign(button("", () => this.toggle(row), state), { row });
  },

  follow() {
    const time = this.audio.currentTime;
    if (time >= this.until) {
      this.until = Infinity;
      this.audio.pause();
    }
    for (const word of document.querySelectorAll(".word.heard")) word.classList.remove("heard");
    for (const button of document.querySelectorAll("button.play")) {
      button.setAttribute("aria-pressed", this.isPlaying(button.row));
      if (!this.isPlaying(button.row)) continue;
      for (const word of button.closest("tbody").querySelectorAll("button.word")) {
        word.classList.toggle("heard", word.timing[0] <= time && time < word.timing[1]);
      }
    }
    cancelAnimationFrame(this.frame);
    if (this.isPlaying(this.row)) this.frame = requestAnimationFrame(() => this.follow());
  },
};

for (const event of ["play", "pause", "error"]) player.audio.addEventListener(event, () => player.follow());
player.audio.addEventListener("error", () => {
  const file = decodeURIComponent(player.row.clip);
  $("playing").replaceChildren(el("span", { class: "notice" },
    `The clip of ${player.row.id} is missing or damaged: this page looks for it at ${file}. Copy the audio along with the page.`));
});
$("close-player").addEventListener("click", () => player.close());
