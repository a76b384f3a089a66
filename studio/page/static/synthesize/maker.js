import { element, keepInStep, parts, setText } from "../dom.js";
import { Notice } from "../notice.js";

const USUAL_COUNTS = { stills: 100, clips: 10 };

/** The form that says which pairs to make: collages, or those of a generator. */
export class Maker {
  #notice = new Notice();
  #chosen = new Set();
  #medium = "stills";
  #collageKinds;
  #onChange;
  #parts;
  generator = null;

  constructor(form, { kinds, compactKinds, mostPairs }, { onChange, onPreview, onStart }) {
    const { stills, clips, count, seed, settings, preview, start, dataset } = (this.#parts = parts(form));
    this.#collageKinds = kinds;
    this.#onChange = onChange;
    dataset.value = "collages";
    form.append(this.#notice.element);
    count.max = mostPairs;
    stills.onclick = this.#changing(() => this.#setMedium("stills"));
    clips.onclick = this.#changing(() => this.#setMedium("clips"));
    this.#parts.forCompact.onclick = this.#changing(() => (this.#chosen = new Set(compactKinds)));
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
    return { kinds: [...this.#chosen], clips: this.#medium === "clips", seed: this.#parts.seed.valueAsNumber };
  }

  /** A row of the generators' list, or null for collages. What the user has typed stays. */
  use(generator) {
    const { heading, dataset, preview, clips } = this.#parts;
    const [name, other] = generator ? ["generated", "collages"] : ["collages", "generated"];
    if (dataset.value === other) dataset.value = name;
    if (generator?.name !== this.generator?.name) {
      this.#notice.clear();
      this.#setMedium(generator?.kinds.clips ? "clips" : "stills");
    }
    this.generator = generator;
    setText(heading, generator ? `Generate pairs with ${generator.name}` : "Make pairs");
    preview.hidden = Boolean(generator);
    clips.disabled = Boolean(generator && !generator.kinds.clips);
    this.#showKinds();
  }

  #changing(apply) {
    return () => {
      apply();
      this.#showKinds();
      this.#onChange();
    };
  }

  #setMedium(medium) {
    const { count } = this.#parts;
    if (count.valueAsNumber === USUAL_COUNTS[this.#medium]) count.value = USUAL_COUNTS[medium];
    this.#medium = medium;
    for (const name of ["stills", "clips"]) this.#parts[name].ariaPressed = name === medium;
  }

  #showKinds() {
    const kinds = this.generator?.kinds[this.#medium] ?? this.#collageKinds;
    this.#chosen = new Set([...this.#chosen].filter((kind) => kinds.includes(kind)));
    const toggle = (kind) => (kind ? this.#chosen.delete(kind) || this.#chosen.add(kind) : this.#chosen.clear());
    const pill = (kind) =>
      element("button", { type: "button", onclick: this.#changing(() => toggle(kind)) }, kind || "all");
    for (const node of keepInStep(this.#parts.kinds, ["", ...kinds], String, pill)) {
      node.ariaPressed = node.dataset.key ? this.#chosen.has(node.dataset.key) : !this.#chosen.size;
    }
    this.#parts.forCompact.hidden = Boolean(this.generator) || this.#chosen.size > 0;
    setText(this.#parts.kindsGist, [...this.#chosen].join(", ") || "all");
  }
}
