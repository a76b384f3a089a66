import { element } from "../dom.js";
import { discard, mediaAddress } from "../visit.js";

/**
 * The original and each edit of it, with a cursor for undo and redo.
 * A step is { media }, and for an edit also the server's report and the `draft` that asked for it.
 */
export class History {
  steps = [];
  cursor = -1;
  #list;
  #onChoose;

  constructor(list, onChoose) {
    this.#list = list;
    this.#onChoose = onChoose;
  }

  get current() {
    return this.steps[this.cursor];
  }

  get previous() {
    return this.steps[this.cursor - 1];
  }

  /** Makes `step` the one at `index`, and the last. */
  put(index, step) {
    this.truncate(index);
    this.steps.push(step);
    const picture = element("img", { src: mediaAddress(step.media, "thumbnail"), alt: "" });
    const label = element("span", {}, step.draft?.instruction ?? "Original");
    const button = element("button", { className: "quiet", onclick: () => this.#onChoose(index) }, picture, label);
    this.#list.append(element("li", {}, button));
    this.moveTo(index);
  }

  truncate(length) {
    for (const { media, region } of this.steps.splice(length)) [media, region].filter(Boolean).forEach(discard);
    for (const row of [...this.#list.children].slice(length)) row.remove();
    this.cursor = Math.min(this.cursor, length - 1);
  }

  moveTo(index) {
    this.cursor = index;
    this.#list.querySelectorAll("button").forEach((button, at) => (button.ariaCurrent = at === index ? "step" : null));
    const row = this.#list.children[index];
    this.#list.scrollTop = row.offsetTop - this.#list.clientHeight / 2;
  }
}
