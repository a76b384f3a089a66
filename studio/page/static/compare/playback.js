import { STILLNESS } from "../device.js";
import { element, icon, setIcon } from "../dom.js";
import { clamp, clock } from "../format.js";

const JUMP_SECONDS = 0.3; // a smaller drift is made up by speed, which does not stutter

/** Plays clips in step with the first, while they are on the screen. One of another length is stretched to fit. */
export class Playback {
  #videos;
  #onTime;
  #observer;
  #isWanted = !STILLNESS.matches;
  #isVisible = false;
  #isExact = false;
  #frame = 0;
  #toggle = element("button", { type: "button", className: "quiet" }, icon("play"));
  #slider = element("input", { type: "range", min: 0, max: 1000, value: 0, ariaLabel: "Position in the clips" });
  #time = element("span", { className: "subdued small" }, clock(0));

  /** `onTime(seconds)` follows the playhead. */
  constructor(videos, watched, onTime = () => {}) {
    this.#videos = videos;
    this.#onTime = onTime;
    this.element = element("div", { className: "playback" }, this.#toggle, this.#slider, this.#time);
    this.#toggle.onclick = () => {
      this.#isWanted = !this.#isWanted;
      this.#update();
    };
    this.#slider.oninput = () => this.#stopAt(this.#slider.value / 1000);
    for (const video of videos) video.addEventListener("loadeddata", () => this.#update());
    this.#observer = new IntersectionObserver((entries) => {
      this.#isVisible = entries.at(-1).isIntersecting;
      if (this.#isVisible) for (const video of videos) video.preload = "auto"; // the server makes copies on demand
      this.#update();
    });
    this.#observer.observe(watched);
  }

  /** Free play leaves clips a frame apart, which a difference map would show. Exact play seeks them all together. */
  setExact(isExact) {
    this.#isExact = isExact;
    this.#update();
  }

  seek(seconds) {
    this.#stopAt(seconds / this.#videos[0].duration || 0);
  }

  dispose() {
    this.#observer.disconnect();
    this.#isVisible = false;
    cancelAnimationFrame(this.#frame);
    for (const video of this.#videos) {
      video.removeAttribute("src");
      video.load(); // frees its decoder
    }
  }

  get #share() {
    return this.#videos[0].currentTime / this.#videos[0].duration || 0;
  }

  #stopAt(share) {
    this.#isWanted = false;
    this.#update(clamp(share, 0, 0.999));
  }

  #update(share = this.#share) {
    cancelAnimationFrame(this.#frame);
    this.#toggle.ariaLabel = this.#isWanted ? "Pause" : "Play";
    setIcon(this.#toggle, this.#isWanted ? "pause" : "play");
    const videos = this.#videos.filter((video) => !video.error);
    if (!videos.length || !videos.every((video) => video.duration)) return;
    const plays = this.#isWanted && this.#isVisible;
    for (const video of videos) {
      if (plays && !this.#isExact)
        video.play().catch(() => {}); // a pause that comes first rejects it
      else {
        video.pause();
        video.currentTime = share * video.duration;
      }
    }
    this.#show(share);
    if (plays && this.#isExact) this.#step(videos, performance.now() / 1000 - share * videos[0].duration);
    else if (plays) this.#follow(videos);
  }

  #step(videos, start) {
    if (!videos.some((video) => video.seeking)) {
      const share = ((performance.now() / 1000 - start) / videos[0].duration) % 1;
      for (const video of videos) video.currentTime = share * video.duration;
      this.#show(share);
    }
    this.#frame = requestAnimationFrame(() => this.#step(videos, start));
  }

  #follow(videos) {
    const share = this.#share;
    for (const video of videos.slice(1)) {
      // The shorter way round the loop.
      const behind = (((share - video.currentTime / video.duration + 1.5) % 1) - 0.5) * video.duration;
      if (Math.abs(behind) > JUMP_SECONDS && !video.seeking) video.currentTime = share * video.duration;
      const nudge = Math.abs(behind) < 0.02 ? 1 : 1 + Math.sign(behind) * 0.2;
      video.playbackRate = clamp((video.duration / videos[0].duration) * nudge, 0.0625, 16);
    }
    this.#show(share);
    this.#frame = requestAnimationFrame(() => this.#follow(videos));
  }

  #show(share) {
    this.#slider.value = share * 1000;
    const seconds = share * this.#videos[0].duration || 0;
    this.#time.textContent = clock(seconds);
    this.#onTime(seconds);
  }
}
