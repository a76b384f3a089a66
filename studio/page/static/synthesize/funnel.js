import { element, keepInStep, parts, setText } from "../dom.js";
import { counted, number } from "../format.js";

const sum = (counts) => counts.reduce((total, count) => total + count, 0);
const finePercent = (share) => `${Number((100 * share).toPrecision(3))}%`;

const STAGES = {
  ms_ssim: { passed: "Alike enough", score: "MS-SSIM of source and target", text: String },
  changed: { passed: "Something changed", score: "Share of the picture that changed", text: finePercent },
  judge: { passed: "Passed the judge", score: "The judge’s score", text: String },
};

/** How many generated pairs pass each stage of the filter, and one stage's scores under a movable threshold. */
export class Funnel {
  #key = "ms_ssim";
  #moved = null; // a threshold that is not applied yet
  #funnel;
  #dataset;
  #parts;

  constructor(section, onApply) {
    this.element = section;
    const { threshold, apply, reset } = (this.#parts = parts(section));
    threshold.oninput = () => this.#move(this.#stage.edges[threshold.valueAsNumber]);
    reset.onclick = () => {
      this.#move(null);
      threshold.focus();
    };
    apply.onclick = () => onApply({ dataset: this.#dataset.name, thresholds: { [this.#key]: this.#moved } });
  }

  show(dataset, funnel) {
    this.element.hidden = !funnel.generated;
    const isOther = dataset.id !== this.#dataset?.id;
    this.#dataset = dataset;
    this.#funnel = funnel;
    this.#move(isOther ? null : this.#moved);
  }

  get #stage() {
    return this.#funnel.stages.find(({ key }) => key === this.#key);
  }

  #move(value) {
    const { threshold, edges } = this.#stage;
    this.#moved = value !== threshold && edges.includes(value) ? value : null;
    this.#showStages();
    this.#showScores();
  }

  #showStages() {
    const { generated, stages, overruled } = this.#funnel;
    const row = ({ key }) => {
      const onclick = () => {
        this.#key = key;
        this.#move(null);
      };
      const words = [STAGES[key].passed, element("small", { className: "subdued" })];
      return element("button", { type: "button", onclick }, element("span", {}, ...words), element("b"));
    };
    let left = generated;
    setText(this.#parts.generated, number(generated));
    keepInStep(this.#parts.stages, stages, ({ key }) => key, row).forEach((node, index) => {
      const { key, rejected, reason, unscored } = stages[index];
      const notes = [rejected && `${number(rejected)} ${reason}`, unscored && `${number(unscored)} not judged`];
      left -= rejected;
      node.ariaPressed = key === this.#key;
      node.style.setProperty("--fraction", left / generated);
      setText(node.querySelector("small"), notes.filter(Boolean).join(" · "));
      setText(node.lastChild, number(left));
    });
    const usual = "A person’s verdict outranks the filter.";
    const theirs = overruled ? `People have let ${number(overruled)} back in.` : usual;
    setText(this.#parts.overruled, `Rejected pairs stay in the dataset. ${theirs}`);
  }

  #showScores() {
    const { bars, threshold, score, effect, apply, reset, least, most } = this.#parts;
    const { edges, counts, threshold: applied } = this.#stage;
    const { text } = STAGES[this.#key];
    const value = this.#moved ?? applied;
    const [cut, tallest, total] = [edges.indexOf(value), Math.max(...counts, 1), sum(counts)];
    keepInStep(bars, counts.map((_, index) => index), String, () => element("span")).forEach((bar, index) => {
      bar.style.height = counts[index] ? `max(2px, ${(100 * counts[index]) / tallest}%)` : 0;
      bar.title = `${text(edges[index])} to ${text(edges[index + 1] ?? 1)}: ${counted(counts[index], "pair")}`;
      bar.classList.toggle("below", index < cut);
    });
    this.element.style.setProperty("--bins", edges.length);
    this.element.style.setProperty("--cut", cut);
    Object.assign(threshold, { max: edges.length - 1, value: cut, ariaValueText: text(value), disabled: !total });
    setText(score, STAGES[this.#key].score);
    setText(least, text(0));
    setText(most, text(1));
    const passing = `At least ${text(value)}: keeps ${number(sum(counts.slice(cut)))} of ${number(total)}`;
    setText(effect, total ? passing : "No pair has this score yet.");
    apply.disabled = reset.disabled = this.#moved === null;
  }
}
