import { logOf } from "../background.js";
import { Dialog, confirmDeletion } from "../dialog.js";
import { element, parts, setText } from "../dom.js";
import { counted, number, percent, preciseSpan, span } from "../format.js";
import { handOver } from "../handover.js";
import { fill } from "../progress.js";
import { request } from "../server.js";
import { Losses } from "./losses.js";
import { filled, fractionOf, isActive, pathOf, range, redraw, showState, stepOf } from "./shared.js";
import { Validation } from "./validation.js";

const post = (run, verb, body) => request(`${pathOf(run.name)}/${verb}`, { method: "POST", body });

const term = ([name, value]) => element("div", {}, element("dt", {}, name), element("dd", {}, value));

/** One run: how far it is, what it makes, and what can be done with it. */
export class RunView {
  #run = null;
  #parts;
  #losses;
  #validation;
  #changing;
  #attempt;

  constructor(root, dialog, { attempt, onBack }) {
    const { back, stop, resume, change, edit, compare, remove, logFold } = (this.#parts = parts(root));
    this.element = root;
    this.#attempt = attempt;
    this.#changing = new Dialog(dialog);
    this.#losses = new Losses(this.#parts);
    this.#validation = new Validation(this.#parts, (step) => this.#losses.mark(step));
    back.onclick = onBack;
    stop.onclick = () => attempt(() => post(this.#run, "stop"));
    resume.onclick = () => attempt(() => post(this.#run, "resume", {}));
    change.onclick = () => this.#change(this.#run);
    edit.onclick = () => handOver("edit", { editor: this.#run.editor });
    compare.onclick = () => attempt(() => this.#compare(this.#run));
    remove.onclick = () => this.#delete(this.#run, onBack);
    logFold.ontoggle = () => this.#showLog();
  }

  close() {
    this.#run = null;
    this.#validation.clear();
  }

  show(run) {
    const { name, facts, columns, logFold } = this.#parts;
    const { recipe, setup, editor } = (this.#run = run);
    setText(name, run.name);
    const known = Object.entries({ Recipe: recipe, Base: setup?.base, Editor: editor }).filter(([, value]) => value);
    setText(facts, known.map((fact) => fact.join(":\u00a0")).join(" · "));
    this.#showActions(run);
    this.#showStanding(run);
    columns.hidden = !setup;
    logFold.hidden = !run.job;
    this.#showLog();
    if (!setup) return;
    this.#showSetup(run);
    this.#losses.show(run);
    this.#validation.show(run);
  }

  #showActions(run) {
    const { stop, resume, change, edit, compare, remove } = this.#parts;
    const isFinished = run.state === "finished";
    stop.hidden = !isActive(run);
    stop.disabled = run.state === "stopping";
    resume.hidden = !["stopped", "failed"].includes(run.state);
    change.hidden = isActive(run) || !run.setup;
    setText(change, isFinished ? "Train further" : "Resume with changes");
    edit.hidden = compare.hidden = !run.editor;
    compare.classList.toggle("primary", isFinished);
    remove.hidden = isActive(run);
  }

  #showStanding(run) {
    const { state, activity, figures, bar, failure } = this.#parts;
    const { curves, step, steps } = run;
    const isStopping = run.state === "stopping";
    const share = run.activity?.fraction ? `, ${percent(run.activity.fraction)}` : "";
    showState(state, run);
    setText(activity, isStopping ? "It saves first." : run.activity ? run.activity.stage + share : "");
    setText(failure, run.failure);
    fill(bar, fractionOf(run));
    const known = steps ? [["Step", stepOf(run)]] : [];
    if (curves) {
      const { pace, seconds } = curves;
      known.push(["Pace", pace < 1 ? `${(1 / pace).toFixed(1)} steps/s` : `${preciseSpan(pace)} a step`]);
      if (run.state === "training") known.push(["Time left", span(run.secondsLeft ?? pace * (steps - step))]);
      else known.push(["Trained for", span(seconds)]);
    }
    redraw(figures, known, term);
  }

  #showSetup({ setup, step }) {
    const { notes, stages, stageNow } = this.#parts;
    const live = [...new Set(setup.stages.flatMap(({ data }) => data.filter((name) => name.startsWith("live-"))))];
    const madeLive = live.length ? [`Made as it trains: ${live.join(", ")}.`] : [];
    redraw(notes, [...madeLive, ...setup.notes], (note) => element("li", {}, note));
    redraw(stages, setup.stages, ({ name, steps, batch, rate, data }) =>
      term([name, `${counted(steps, "step")} of ${counted(batch, "pair")}, rate ${rate}, on ${data.join(", ")}`]),
    );
    const at = setup.stages.findIndex(({ end }) => step < end);
    setText(stageNow, at < 0 ? "" : `${at + 1} of ${setup.stages.length}: ${setup.stages[at].name}`);
  }

  async #showLog() {
    const { logFold, log } = this.#parts;
    if (logFold.open && this.#run?.job) setText(log, await logOf(this.#run.job));
  }

  #change(run) {
    const { title, from, steps, rate, micro_batch: atOnce, refresh } = this.#changing.parts;
    const { savedStep, stages, microBatch } = run.setup;
    title.textContent = this.#parts.change.textContent;
    from.textContent = `It goes on from step ${number(savedStep)}. Steps is the total.`;
    Object.assign(steps, { min: savedStep + 1, value: run.state === "finished" ? 2 * run.steps : run.steps });
    Object.assign(rate, { value: "", placeholder: range(stages.map((stage) => stage.rate)) });
    Object.assign(atOnce, { value: "", placeholder: microBatch });
    refresh.checked = false;
    this.#changing.open(async () => {
      const changes = filled(this.#changing.parts, ["steps", "rate", "micro_batch"]);
      await post(run, "resume", { ...changes, refresh: refresh.checked });
      await this.#attempt(() => {});
    });
  }

  /** Against what it started from, and on pairs that it has not seen if there are any. */
  async #compare({ editor, setup }) {
    const datasets = (await request("compare/datasets")).filter(({ pairs }) => pairs).map(({ name }) => name);
    const seen = setup.datasets.map((name) => name.toLowerCase());
    const unseen = datasets.find((name) => !seen.includes(name.toLowerCase()));
    const dataset = unseen ?? datasets[0];
    const flattered = `${editor} trained on ${dataset}, so those pairs flatter it. New photos make a fairer test.`;
    const rival = setup.base.startsWith("dreamve:") ? setup.base : "dreamve";
    const advice = dataset && !unseen ? flattered : "";
    handOver("compare", { editors: [rival, editor], dataset, compactKinds: setup.isCompact, advice });
  }

  #delete({ name, editor }, onDeleted) {
    const weights = `The editor ${editor} goes too, and runs that started from it cannot be resumed.`;
    confirmDeletion(this.element, `Delete ${name}?`, editor ? weights : "All its files go too.", async () => {
      await request(pathOf(name), { method: "DELETE" });
      await onDeleted();
    });
  }
}
