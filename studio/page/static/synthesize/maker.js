import { element, isOn, parts, setText } from "../dom.js";
import { Notice } from "../notice.js";

const USUAL_COUNTS = { stills: 100, clips: 10 };

/** The form that says which pairs to make. */
export class Maker {
  #notice = new Notice();
  #chosen = new Set();
  #pills;
  #parts;

  constructor(form, { kinds, mostPairs }, { onChange, onPreview, onStart }) {
    const { stills, clips, count, seed, settings, preview, start, dataset } = (this.#parts = parts(form));
    const change = (apply) => () => {
      apply();
      this.#showKinds();
      onChange();
    };
    const pill = (kind, label, apply) => [kind, element("button", { type: "button", onclick: change(apply) }, label)];
    this.#pills = new Map([
      pill(null, "all", () => this.#chosen.clear()),
      ...kinds.map((kind) => pill(kind, kind, () => this.#chosen.delete(kind) || this.#chosen.add(kind))),
    ]);
    this.#parts.kinds.append(...this.#pills.values());
    this.#showKinds();
    form.append(this.#notice.element);
    count.max = mostPairs;
    stills.onclick = change(() => this.#setMedium("stills", "clips"));
    clips.onclick = change(() => this.#setMedium("clips", "stills"));
    seed.onchange = () => seed.reportValidity() && onChange();
    seed.oninvalid = () => (settings.open = true);
    preview.onclick = () => seed.reportValidity() && onPreview();
    form.onsubmit = async (event) => {
      event.preventDefault();
      this.#notice.clear();
      start.disabled = true;
      const order = { dataset: dataset.value.trim(), count: count.valueAsNumber, choice: this.choice };
      await onStart(order).catch((failure) => this.#notice.show(failure));
      start.disabled = false;
    };
  }

  get choice() {
    return { kinds: [...this.#chosen], clips: isOn(this.#parts.clips), seed: this.#parts.seed.valueAsNumber };
  }

  #setMedium(chosen, other) {
    const { count } = this.#parts;
    if (isOn(this.#parts[other]) && count.valueAsNumber === USUAL_COUNTS[other]) count.value = USUAL_COUNTS[chosen];
    this.#parts[chosen].ariaPressed = true;
    this.#parts[other].ariaPressed = false;
  }

  #showKinds() {
    for (const [kind, pill] of this.#pills) pill.ariaPressed = kind ? this.#chosen.has(kind) : !this.#chosen.size;
    setText(this.#parts.kindsGist, [...this.#chosen].join(", ") || "all");
  }
}
