import { element, icon, setIcon } from "../dom.js";
import { clamp, clock } from "../format.js";

const JUMP_SECONDS = 0.3; // a smaller drift is made up by speed, which does not stutter

/** Plays clips in step with the first, while they are on the screen. One of another length is stretched to fit. */
export class Playback {
  #videos;
  #onFrame;
  #observer;
  #isWanted = !matchMedia("(prefers-reduced-motion: reduce)").matches;
  #isVisible = false;
  #frame = 0;
  #toggle = element("button", { type: "button", className: "quiet" }, icon("play"));
  #slider = element("input", { type: "range", min: 0, max: 1000, value: 0, ariaLabel: "Position in the clips" });
  #time = element("span", { className: "subdued small" }, clock(0));

  constructor(videos, watched, onFrame) {
    this.#videos = videos;
    this.#onFrame = onFrame;
    this.element = element("div", { className: "playback" }, this.#toggle, this.#slider, this.#time);
    this.#toggle.onclick = () => {
      this.#isWanted = !this.#isWanted;
      this.#update();
    };
    this.#slider.oninput = () => {
      const share = Math.min(this.#slider.value / 1000, 0.999);
      this.#isWanted = false;
      this.#update(share);
    };
    for (const video of videos) video.addEventListener("loadeddata", () => this.#update());
    this.#observer = new IntersectionObserver((entries) => {
      this.#isVisible = entries.at(-1).isIntersecting;
      this.#update();
    });
    this.#observer.observe(watched);
  }

  dispose() {
    this.#observer.disconnect();
    cancelAnimationFrame(this.#frame);
    for (const video of this.#videos) {
      video.removeAttribute("src");
      video.load(); // frees its decoder
    }
  }

  get #share() {
    return this.#videos[0].currentTime / this.#videos[0].duration || 0;
  }

  #update(share = this.#share) {
    cancelAnimationFrame(this.#frame);
    this.#toggle.ariaLabel = this.#isWanted ? "Pause" : "Play";
    setIcon(this.#toggle, this.#isWanted ? "pause" : "play");
    const videos = this.#videos.filter((video) => !video.error);
    if (!videos.every((video) => video.duration)) return;
    const plays = this.#isWanted && this.#isVisible;
    for (const video of videos) {
      if (plays) video.play().catch(() => {}); // a pause that comes first rejects it
      else {
        video.pause();
        video.currentTime = share * video.duration;
      }
    }
    this.#show(share);
    if (plays) this.#follow(videos);
  }

  #follow(videos) {
    const share = this.#share;
    for (const video of videos.slice(1)) {
      const behind = (((share - video.currentTime / video.duration + 1.5) % 1) - 0.5) * video.duration; // round the loop
      if (Math.abs(behind) > JUMP_SECONDS && !video.seeking) video.currentTime = share * video.duration;
      const nudge = Math.abs(behind) < 0.02 ? 1 : 1 + Math.sign(behind) * 0.2;
      video.playbackRate = clamp((video.duration / videos[0].duration) * nudge, 0.0625, 16);
    }
    this.#show(share);
    this.#onFrame();
    this.#frame = requestAnimationFrame(() => this.#follow(videos));
  }

  #show(share) {
    this.#slider.value = share * 1000;
    this.#time.textContent = clock(share * this.#videos[0].duration || 0);
  }
}
