import { element } from "../dom.js";

/** Labelled boxes, { label, box, frame }, each shown on its own frame of a viewer. */
export class Boxes {
  element = element("div", { className: "boxes" });
  #viewer;
  #objects = [];

  constructor(viewer) {
    this.#viewer = viewer;
    viewer.overlay.prepend(this.element);
    viewer.addEventListener("frame", () => this.#draw());
  }

  show(objects) {
    this.#objects = objects;
    this.#draw();
  }

  #draw() {
    const { player } = this.#viewer;
    const here = this.#objects.filter(({ frame }) => frame === player.frame && !player.isPlaying);
    this.element.replaceChildren(...here.map((object) => this.#outline(object)));
  }

  #outline({ label, box }) {
    const outline = element("div", { className: "box" }, element("span", {}, label));
    outline.classList.toggle("labelled-inside", box[1] < 0.1 * this.#viewer.media.height);
    return this.#viewer.place(outline, box);
  }
}
