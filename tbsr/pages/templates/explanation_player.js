// Plays one stretch of one sound at a time. A sound is decoded when it is first asked for.
const player = (() => {
  const FADE = 0.004; // seconds, against clicks
  const buffers = new Map();
  let context, current;

  function decode(sound) {
    if (!buffers.has(sound)) {
      const bytes = Uint8Array.from(atob(sound.flac), (character) => character.charCodeAt(0));
      buffers.set(sound, context.decodeAudioData(bytes.buffer));
    }
    return buffers.get(sound);
  }

  function stop() {
    if (!current) return;
    current.source?.stop();
    current.control.classList.remove("playing");
    current.follow?.(null);
    current = null;
  }

  // `follow` is told the time in the sound while it plays, and null afterwards.
  async function play(control, sound, start = 0, end = Infinity, follow = null) {
    stop();
    const mine = (current = { control, follow });
    let buffer;
    try {
      context ??= new AudioContext();
      [buffer] = await Promise.all([decode(sound), context.resume()]);
    } catch (error) {
      document.getElementById("fault").textContent = `This browser cannot play: ${error.message}`;
      return stop();
    }
    if (current !== mine) return;
    const from = Math.max(start, 0);
    const length = Math.max(Math.min(end, buffer.duration) - from, 2 * FADE);
    const begin = context.currentTime + 0.02;
    const level = new GainNode(context, { gain: 0 });
    level.gain
      .setValueAtTime(0, begin)
      .linearRampToValueAtTime(sound.gain, begin + FADE)
      .setValueAtTime(sound.gain, begin + length - FADE)
      .linearRampToValueAtTime(0, begin + length);
    mine.source = new AudioBufferSourceNode(context, { buffer });
    mine.source.connect(level).connect(context.destination);
    mine.source.onended = () => current === mine && stop();
    mine.source.start(begin, from, length);
    control.classList.add("playing");
    (function tick() {
      if (current !== mine || !follow) return;
      follow(from + Math.min(Math.max(context.currentTime - begin, 0), length));
      requestAnimationFrame(tick);
    })();
  }

  function toggle(control, ...what) {
    if (current?.control === control) stop();
    else play(control, ...what);
  }

  document.addEventListener("keydown", (event) => event.key === "Escape" && stop());
  return { play, toggle, stop };
})();
