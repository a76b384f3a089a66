import { element, press, setText } from "../dom.js";
import { mistake, request } from "../server.js";
import { Sampling } from "./sampling.js";

const AUTO = { name: "auto", isHere: true, summary: "The first generator here that suits the picture." };

/** How the next clip will be made: its mode, generator and sampling. */
export class Recipe {
  #parts;
  #modes = [];
  #generators = [AUTO];
  #mode = null;
  #sampling = new Sampling();
  #onChange;

  constructor(parts, onChange) {
    this.#parts = parts;
    this.#onChange = onChange;
    parts.generator.onchange = () => this.#choose(this.#mode);
    parts.seed.addEventListener("change", onChange);
    parts.settings.append(this.#sampling.element);
    this.#sampling.element.onchange = onChange;
  }

  get generator() {
    return this.#parts.generator.value || AUTO.name;
  }

  /** Throws a Failure, and opens the card where it can be put right. */
  read() {
    const { seed, settings } = this.#parts;
    const wrong = [seed, ...this.#sampling.fields].find(({ validity }) => !validity.valid);
    if (wrong) {
      settings.open = true;
      throw mistake(`${wrong.labels[0].textContent.trim()}: ${wrong.validationMessage}`);
    }
    const { generator } = this;
    return { mode: this.#mode, generator, seed: seed.valueAsNumber || 0, sampling: this.#sampling.values };
  }

  write({ mode, generator, seed, sampling }) {
    this.#parts.generator.value = generator;
    this.#parts.seed.value = seed;
    this.#parts.seed.dispatchEvent(new Event("input"));
    this.#sampling.values = sampling;
    this.#mode = mode;
    this.#describe();
  }

  /** A generator may have been downloaded since the last look. */
  async refresh() {
    const { modes, usualMode, generators } = await request("animate/choices");
    const { generator, modes: pills, reach } = this.#parts;
    const option = ({ name, isHere }) =>
      element("option", { value: name, selected: name === this.generator }, isHere ? name : `${name} (not downloaded)`);
    const pill = ({ name, summary }) =>
      element("button", { value: name, title: summary, onclick: () => this.#choose(name) }, name);
    this.#modes = modes;
    this.#mode ??= usualMode;
    this.#generators = [AUTO, ...generators];
    generator.replaceChildren(...this.#generators.map(option));
    pills.replaceChildren(...modes.map(pill));
    reach.hidden = generators.some(({ isHere, gigabytes }) => isHere && gigabytes);
    this.#describe();
  }

  #choose(mode) {
    this.#mode = mode;
    this.#describe();
    this.#onChange();
  }

  #describe() {
    const { modes, modeSummary, generatorSummary } = this.#parts;
    press(modes, this.#mode);
    setText(modeSummary, this.#modes.find(({ name }) => name === this.#mode).summary);
    setText(generatorSummary, this.#generators.find(({ name }) => name === this.generator).summary);
  }
}
