import { element, parts } from "../dom.js";
import { Layer } from "./layer.js";
import { Player } from "./player.js";
import { Wipe } from "./wipe.js";

const MARKUP = `
  <div class="stage">
    <div class="picture" data-part="picture">
      <div class="layers" data-part="layers"></div>
      <img class="early" data-part="early" alt="An early look at the result" hidden>
      <div class="side before" aria-hidden="true"><span>Before</span></div>
      <div class="side after" aria-hidden="true"><span>After</span></div>
      <div class="side early-label" aria-hidden="true"><span>Preview</span></div>
      <div class="overlay" data-part="overlay"></div>
    </div>
  </div>`;

/**
 * A photo or clip, alone or wiped against another, with an optional spotlight on a region.
 * Marks go in `overlay`. Fires "frame" whenever what is on show changes.
 */
export class Viewer extends EventTarget {
  media = null;
  #parts;
  #wipe;
  #layers = new Map(); // by media id
  #turn = 0;

  constructor({ onFailure }) {
    super();
    this.element = element("div", { className: "viewer", innerHTML: MARKUP });
    this.#parts = parts(this.element);
    this.overlay = this.#parts.overlay;
    this.player = new Player({ onFrame: () => this.dispatchEvent(new Event("frame")), onFailure });
    this.#wipe = new Wipe(this.#parts.picture);
    this.#parts.picture.append(this.#wipe.element);
    this.element.append(this.player.element);
  }

  /** Keeps the old picture up until the new one has loaded. `wipe` is a percentage of the width. */
  async show({ after, before = null, region = null, frame = 0, wipe = null }) {
    const turn = ++this.#turn;
    const roles = Object.entries({ after, before, region }).filter(([, media]) => media);
    const layers = roles.map(([, media]) => this.#layers.get(media.id) ?? new Layer(media));
    const playsOn = this.player.isPlaying && after === this.media;
    this.player.pause();
    await Promise.all(layers.map((layer) => layer.showFrame(frame)));
    if (turn !== this.#turn) return;

    for (const layer of this.#layers.values()) if (!layers.includes(layer)) layer.close();
    this.#layers = new Map(layers.map((layer) => [layer.media.id, layer]));
    roles.forEach(([role], index) => (layers[index].element.dataset.role = role));
    const { picture, layers: stack } = this.#parts;
    stack.append(...layers.map((layer) => layer.element).filter((node) => !node.isConnected));
    this.media = after;
    this.element.style.setProperty("--aspect", after.width / after.height);
    picture.classList.toggle("comparing", before !== null);
    if (wipe !== null) this.#wipe.moveTo(wipe);
    this.showEarly(null);
    this.player.control(layers, frame);
    if (playsOn) this.player.play();
  }

  clear() {
    this.#turn++;
    this.player.pause();
    for (const layer of this.#layers.values()) layer.close();
    this.#layers.clear();
    this.media = null;
  }

  /** Covers the picture with an early look at a result, or uncovers it. */
  showEarly(url) {
    const { early, picture } = this.#parts;
    if (url) early.src = url;
    early.hidden = !url;
    picture.classList.toggle("previewing", Boolean(url));
  }

  /** Puts a mark at a point, or around a box, given in the media's own pixels. */
  place(mark, [left, top, right, bottom]) {
    const across = (pixels) => `${(100 * pixels) / this.media.width}%`;
    const down = (pixels) => `${(100 * pixels) / this.media.height}%`;
    Object.assign(mark.style, { left: across(left), top: down(top) });
    if (right !== undefined) Object.assign(mark.style, { width: across(right - left), height: down(bottom - top) });
    return mark;
  }
}
