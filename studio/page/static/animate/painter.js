import { ARROWS } from "../device.js";
import { element } from "../dom.js";
import { clamp } from "../format.js";

const KEY_STEP = 0.025; // of a side
const HELP = "Support. Move the brush with the arrow keys, and press Enter to paint.";

/** A support's outline over a picture, and the strokes that repaint it by mouse, finger, pen or keys. */
export class Painter {
  marks = [];
  tool = "brush";
  #size;
  #stencil = null;
  #stroke = null;
  #spot = [0.5, 0.5];
  #drawing = 0;
  #canvas = element("canvas");
  #ring = element("div", { className: "ring" });
  #onChange;

  constructor(onChange) {
    this.#onChange = onChange;
    const properties = { className: "painter", tabIndex: 0, role: "application", ariaLabel: HELP, inert: true };
    const surface = (this.element = element("div", properties, this.#canvas, this.#ring));
    surface.onpointerdown = (event) => this.#onPress(event);
    surface.onpointermove = (event) => event.isPrimary && this.#onMove(event);
    surface.onpointerup = () => this.#endStroke(true);
    surface.onpointercancel = () => this.#endStroke(false);
    surface.onkeydown = (event) => this.#onKey(event);
    new ResizeObserver(() => this.#draw()).observe(surface);
  }

  get isOn() {
    return !this.element.inert;
  }

  set isOn(isOn) {
    this.element.inert = !isOn;
    this.#stroke = null;
    this.#draw();
  }

  /** The brush's width, as a share of the picture's longer side. */
  set size(size) {
    this.#size = size;
    this.#ring.style.setProperty("--size", size);
  }

  show(stencil, marks) {
    this.#stencil = stencil;
    this.#canvas.hidden = !stencil;
    this.#keep(marks);
  }

  add(mark) {
    this.#keep([...this.marks, mark]);
  }

  undo() {
    this.#keep(this.marks.slice(0, -1));
  }

  #keep(marks) {
    this.marks = marks;
    this.#draw();
    this.#onChange();
  }

  #newStroke() {
    return { tool: this.tool, size: this.#size, points: [this.#spot] };
  }

  #onPress(event) {
    if (!event.isPrimary) return this.#endStroke(false); // a pinch
    if (event.button !== 0) return;
    this.element.setPointerCapture(event.pointerId);
    this.#onMove(event);
    this.#stroke = this.#newStroke();
    this.#draw();
  }

  #onMove({ clientX, clientY }) {
    const { left, top, width, height } = this.element.getBoundingClientRect();
    this.#moveTo([(clientX - left) / width, (clientY - top) / height]);
    if (!this.#stroke) return;
    this.#stroke.points.push(this.#spot);
    this.#draw();
  }

  #endStroke(isKept) {
    const stroke = this.#stroke;
    this.#stroke = null;
    if (stroke && isKept) this.add(stroke);
    else this.#draw();
  }

  #onKey(event) {
    const way = ARROWS[event.key];
    if (way) this.#moveTo(this.#spot.map((share, axis) => clamp(share + way[axis] * KEY_STEP, 0, 1)));
    else if (event.key === "Enter" || event.key === " ") this.add(this.#newStroke());
    else return;
    event.preventDefault();
  }

  #moveTo(spot) {
    this.#spot = spot;
    Object.assign(this.#ring.style, { left: `${100 * spot[0]}%`, top: `${100 * spot[1]}%` });
  }

  #draw() {
    cancelAnimationFrame(this.#drawing);
    this.#drawing = requestAnimationFrame(() => {
      const { clientWidth, clientHeight } = this.element;
      if (!this.#stencil || !clientWidth || !clientHeight) return;
      const [width, height] = [clientWidth, clientHeight].map((side) => Math.ceil(side * devicePixelRatio));
      const marks = this.#stroke ? [...this.marks, this.#stroke] : this.marks;
      this.#stencil.outline(Object.assign(this.#canvas, { width, height }), marks, this.isOn ? 0.4 : 0);
    });
  }
}
