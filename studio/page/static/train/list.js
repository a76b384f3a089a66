import { element, keepInStep, parts, setText } from "../dom.js";
import { counted, number } from "../format.js";
import { handOver } from "../handover.js";
import { fill } from "../progress.js";
import { fractionOf, showState, stepOf } from "./shared.js";

const ROW = `
  <button class="tile">
    <span class="row"><b class="grow" data-part="name"></b><span class="state" data-part="state"></span></span>
    <span class="subdued small" data-part="facts"></span>
    <span class="bar" data-part="bar" aria-hidden="true"><div></div></span>
  </button>`;

/** The runs or, before the first, the way to one. */
export class RunList {
  #parts;
  #hooks;

  constructor(root, hooks) {
    this.#parts = parts(root);
    this.#hooks = hooks;
    this.#parts.example.onclick = hooks.onExample;
  }

  show(runs, datasets) {
    const { empty, some, list } = this.#parts;
    empty.hidden = runs.length > 0;
    some.hidden = !runs.length;
    this.#showNextStep(datasets);
    const build = ({ name }) => element("li", { innerHTML: ROW, onclick: () => this.#hooks.onOpen(name) });
    keepInStep(list, runs, ({ name }) => name, build).forEach((row, index) => {
      const [run, { name, state, facts, bar }] = [runs[index], parts(row)];
      const standing = run.failure || run.activity?.stage || (run.steps && `step ${stepOf(run)}`);
      setText(name, run.name);
      setText(facts, [run.recipe, standing].filter(Boolean).join(" · "));
      showState(state, run);
      fill(bar, fractionOf(run));
    });
  }

  #showNextStep(datasets) {
    const { path, made, accepted, nextStep, example } = this.#parts;
    const [good, waiting] = ["accepted", "unreviewed"].map((key) => datasets.reduce((sum, one) => sum + one[key], 0));
    const done = good ? 2 : waiting ? 1 : 0;
    const [words, go] = [
      ["Make pairs under Synthesize", () => handOver("synthesize")],
      ["Review the pairs", () => handOver("review")],
      ["Fine-tune on them", this.#hooks.onBegin],
    ][done];
    [...path.children].forEach((step, index) => {
      step.ariaCurrent = index === done ? "step" : null;
      step.classList.toggle("done", index < done);
    });
    setText(made, done ? `${counted(good + waiting, "pair")} to use` : "From a folder of photos");
    setText(accepted, good ? `${number(good)} accepted` : "One key for each");
    setText(nextStep, words);
    nextStep.onclick = go;
    example.hidden = done > 0;
  }
}
