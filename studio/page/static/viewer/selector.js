import { ARROWS } from "../device.js";
import { element } from "../dom.js";
import { clamp } from "../format.js";

const DRAG_FROM_PIXELS = 8;
const HIT_PIXELS = 12;
const KEY_STEP = 0.025; // of the longer side
const HELP =
  "Picture. To select an object, move with the arrow keys and press Enter. Shift and Enter excludes; Escape clears.";

/** Clicks and a dragged box on a viewer's paused frame, as { points: [[x, y, inside]], box, frame } in its pixels. */
export class Selector {
  selection = null;
  excluding = false; // for touch, which has no Shift key
  #viewer;
  #onChange;
  #marks = element("div");
  #caret = element("div", { className: "caret" });
  #caretAt = [0.5, 0.5]; // as fractions of the sides
  #press = null;

  constructor(viewer, onChange) {
    this.#viewer = viewer;
    this.#onChange = onChange;
    const properties = { className: "selector", tabIndex: 0, role: "application", ariaLabel: HELP };
    const surface = (this.element = element("div", properties, this.#marks, this.#caret));
    surface.onpointerdown = (event) => this.#onPress(event);
    surface.onpointermove = (event) => this.#onMove(event);
    surface.onpointerup = (event) => this.#onRelease(event);
    surface.onpointercancel = () => this.#abandonPress();
    surface.onkeydown = (event) => this.#onKey(event);
    viewer.overlay.append(surface);
    viewer.addEventListener("frame", () => this.#draw());
  }

  set(selection, { byPointer = false } = {}) {
    this.selection = selection?.points.length || selection?.box ? selection : null;
    if (!this.selection) this.excluding = false;
    this.#draw();
    this.#onChange({ byPointer });
  }

  // A selection lies on one frame, so a mark on another starts afresh.
  get #onThisFrame() {
    const { frame } = this.#viewer.player;
    return this.selection?.frame === frame ? this.selection : { points: [], box: null, frame };
  }

  #pixelAt({ clientX, clientY }) {
    const { left, top, width, height } = this.element.getBoundingClientRect();
    return this.#pixelOf([(clientX - left) / width, (clientY - top) / height]);
  }

  #pixelOf([across, down]) {
    const { width, height } = this.#viewer.media;
    return [clamp(across, 0, 1) * width, clamp(down, 0, 1) * height];
  }

  #onPress(event) {
    if (!event.isPrimary) return this.#abandonPress(); // a pinch
    if (event.button !== 0) return;
    if (this.#viewer.player.isPlaying) return this.#viewer.player.pause();
    this.element.setPointerCapture(event.pointerId);
    this.#press = { event, box: null };
  }

  #onMove(event) {
    if (!this.#press) return;
    const { event: start, box } = this.#press;
    if (!box && Math.hypot(event.clientX - start.clientX, event.clientY - start.clientY) < DRAG_FROM_PIXELS) return;
    const [[x0, y0], [x1, y1]] = [this.#pixelAt(start), this.#pixelAt(event)];
    this.#press.box = [Math.min(x0, x1), Math.min(y0, y1), Math.max(x0, x1), Math.max(y0, y1)];
    this.#draw();
  }

  #onRelease(event) {
    if (!this.#press) return;
    const { box } = this.#press;
    const how = { byPointer: event.pointerType === "mouse" };
    this.#abandonPress();
    if (!box) this.set(this.#withPointToggled(this.#pixelAt(event), event), how);
    else if (Math.min(box[2] - box[0], box[3] - box[1]) >= 1) this.set({ ...this.#onThisFrame, box }, how);
  }

  #abandonPress() {
    this.#press = null;
    this.#draw();
  }

  #onKey(event) {
    const { width, height } = this.#viewer.media;
    if (event.key in ARROWS) {
      const step = KEY_STEP * Math.max(width, height);
      const [[across, down], [right, lower]] = [this.#caretAt, ARROWS[event.key]];
      this.#caretAt = [clamp(across + (right * step) / width, 0, 1), clamp(down + (lower * step) / height, 0, 1)];
      this.#draw();
    } else if (event.key === "Enter" || event.key === " ") {
      this.#viewer.player.pause();
      this.set(this.#withPointToggled(this.#pixelOf(this.#caretAt), event));
    } else return;
    event.preventDefault();
  }

  #withPointToggled([x, y], { shiftKey, altKey }) {
    const selection = this.#onThisFrame;
    const reach = (HIT_PIXELS * this.#viewer.media.width) / this.element.clientWidth;
    const others = selection.points.filter((point) => Math.hypot(point[0] - x, point[1] - y) > reach);
    const inside = !(shiftKey || altKey || this.excluding);
    return { ...selection, points: others.length < selection.points.length ? others : [...others, [x, y, inside]] };
  }

  #draw() {
    const viewer = this.#viewer;
    if (!viewer.media) return;
    const mark = (className, place) => viewer.place(element("div", { className }), place);
    const { points, box: kept } = this.#onThisFrame;
    const box = this.#press?.box ?? kept;
    this.#marks.replaceChildren(
      ...(box ? [mark("marquee", box)] : []),
      ...points.map(([x, y, inside]) => mark(inside ? "point" : "point excluded", [x, y])),
    );
    viewer.place(this.#caret, this.#pixelOf(this.#caretAt));
  }
}
