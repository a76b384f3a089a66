import { element, setText } from "../dom.js";
import { number } from "../format.js";
import { address, request } from "../server.js";
import { pathOf } from "./shared.js";

/** The same examples at any validated step. It follows the latest step, unless the slider has been moved back. */
export class Validation {
  #run = null;
  #chosen = null; // a step
  #shown = ""; // the path of the examples on show, or on their way
  #parts;
  #onStep;

  constructor(parts, onStep) {
    this.#parts = parts;
    this.#onStep = onStep;
    parts.slider.oninput = ({ target }) => {
      this.#chosen = target.value === target.max ? null : this.#run.validated[target.value];
      this.show(this.#run);
    };
  }

  clear() {
    [this.#chosen, this.#shown] = [null, ""];
    this.#parts.strips.replaceChildren();
  }

  show(run) {
    const { slider, shownStep, aboutStrips, strips } = this.#parts;
    const { validated } = (this.#run = run);
    const step = validated.includes(this.#chosen) ? this.#chosen : validated.at(-1);
    Object.assign(slider, { hidden: validated.length < 2, max: validated.length - 1, value: validated.indexOf(step) });
    setText(shownStep, step ? `Step ${number(step)}` : "");
    slider.ariaValueText = shownStep.textContent;
    setText(aboutStrips, this.#about(step));
    this.#onStep(step === validated.at(-1) ? null : step);
    for (const video of strips.querySelectorAll("video")) video.play().catch(() => {}); // a hidden tab's are paused
    if (step) this.#load(`${pathOf(run.name)}/validation/${step}`);
    else this.clear();
  }

  #about(step) {
    const { steps, setup } = this.#run;
    if (!setup.validateEvery) return "This run makes none.";
    const next = (Math.floor(this.#run.step / setup.validateEvery) + 1) * setup.validateEvery;
    if (!step) return `The first come at step ${number(Math.min(next, steps))}.`;
    const own = "Pairs from its datasets are ones that it trains on. Compare shows how it does on others.";
    return `The model’s own output, at the size that it trains at. ${setup.validatesOnOwnPairs ? own : ""}`;
  }

  /** The pictures change together, once all have arrived, so that sliding shows only what differs. */
  async #load(path) {
    if (path === this.#shown) return;
    this.#shown = path;
    const sides = this.#run.setup.isGenerator ? ["Result", "Truth"] : ["Source", "Result", "Target"];
    try {
      const strips = await Promise.all((await request(path)).map((example) => strip(path, example, sides)));
      if (path === this.#shown) this.#parts.strips.replaceChildren(...strips);
    } catch {
      if (path === this.#shown) this.#shown = ""; // the next look tries again, and says if the studio has gone
    }
  }
}

async function strip(path, { instruction, isClip, file }, sides) {
  const src = address(`${path}/${file}`);
  const picture = isClip
    ? element("video", { muted: true, loop: true, autoplay: true, playsInline: true, ariaLabel: instruction, src })
    : element("img", { alt: instruction, src });
  await new Promise((resolve) => (picture.onload = picture.onloadeddata = picture.onerror = resolve));
  const labels = element("div", { className: "labels subdued" }, ...sides.map((side) => element("span", {}, side)));
  const item = element("li", {}, element("p", {}, instruction), picture, labels);
  const aspect = isClip ? picture.videoWidth / picture.videoHeight : picture.width / picture.height;
  item.style.setProperty("--aspect", aspect);
  return item;
}
