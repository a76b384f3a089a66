import { JobList, isActive as isJobActive } from "../background.js";
import { element, parts, setText } from "../dom.js";
import { weight } from "../format.js";
import { handOver, reviewDataset } from "../handover.js";
import { Notice } from "../notice.js";
import { fill } from "../progress.js";
import { request } from "../server.js";
import { DatasetChoice } from "./datasets.js";
import { filled, range, redraw } from "./shared.js";

const NUMBERS = ["steps", "batch", "micro_batch", "rate", "seed"];

/** The form that starts a run. After each change it asks what the run would need. */
export class Setup {
  #notice = new Notice();
  #recipes = [];
  #offered = "";
  #plans = 0;
  #isDownloading = false;
  #isStarting = false;
  #form;
  #parts;
  #datasets;
  #downloads;

  constructor(form, onStarted) {
    this.#form = form;
    this.#parts = parts(form);
    this.#datasets = new DatasetChoice(this.#parts);
    this.#downloads = new JobList("bases", { onChange: (jobs) => this.#followDownloads(jobs) });
    form.append(this.#notice.element);
    form.after(this.#downloads.element);
    form.oninput = ({ target }) => {
      if (target === this.#parts.recipe) this.#showRecipe();
      this.#notice.clear();
      this.#plan();
    };
    this.#parts.settings.addEventListener("invalid", () => (this.#parts.settings.open = true), true);
    form.onsubmit = (event) => {
      event.preventDefault();
      this.#start(onStarted);
    };
  }

  get #recipe() {
    return this.#recipes[this.#parts.recipe.selectedIndex];
  }

  /** The controls change only with what is on offer, as someone may be using them. */
  show(offer) {
    const isFirst = !this.#offered;
    if (JSON.stringify(offer) !== this.#offered) {
      [this.#offered, this.#recipes] = [JSON.stringify(offer), offer.recipes];
      if (isFirst) this.#parts.recipe.replaceChildren(...offer.recipes.map(({ name }) => new Option(name)));
      if (isFirst) this.#showRecipe();
      this.#showBases(this.#parts.base.value);
      this.#datasets.list(offer.datasets);
    }
    this.#plan();
  }

  prefer(dataset) {
    this.#datasets.prefer(dataset);
  }

  beginWith(name) {
    const { recipe } = this.#parts;
    if (recipe.value !== name) {
      recipe.value = name;
      this.#showRecipe();
    }
    this.#form.scrollIntoView({ block: "nearest" });
    this.#form.requestSubmit();
  }

  #showRecipe() {
    const [recipe, parts] = [this.#recipe, this.#parts];
    parts.description.textContent = recipe.description;
    for (const name of NUMBERS) Object.assign(parts[name], { value: "", placeholder: range([recipe[name]].flat()) });
    parts.steps.value = recipe.steps;
    this.#showBases(recipe.base);
    this.#datasets.setRecipe(recipe);
  }

  #showBases(wanted) {
    const { bases } = this.#recipe;
    this.#parts.base.replaceChildren(...bases.map((name) => new Option(name, name, false, name === wanted)));
    this.#parts.baseRow.hidden = !bases.length;
  }

  #order() {
    const { recipe, base } = this.#parts;
    const valid = NUMBERS.filter((name) => this.#parts[name].validity.valid);
    return { recipe: recipe.value, base: base.value, ...filled(this.#parts, valid), ...this.#datasets.read() };
  }

  async #plan() {
    const { name, gist, start } = this.#parts;
    const asked = ++this.#plans;
    const refused = ({ message }) => ({ needs: [{ message }], notes: [], name: name.placeholder });
    this.#datasets.count();
    const plan = await request("train/plans", { method: "POST", body: this.#order() }).catch(refused);
    if (asked !== this.#plans) return;
    name.placeholder = plan.name;
    setText(gist, name.value || plan.name);
    if (plan.memory) this.#showMemory(plan.memory);
    this.#showNeeds(plan);
    start.disabled = plan.needs.length > 0;
  }

  #showMemory({ needed, free, device }) {
    const { memory, memoryBar } = this.#parts;
    const rough = (bytes) => weight(Number(bytes.toPrecision(2)));
    memory.hidden = false;
    memory.classList.toggle("short", needed > free);
    setText(this.#parts.needed, `Memory: about ${rough(needed)}`);
    setText(this.#parts.free, `${device}: ${rough(free)} free`);
    fill(memoryBar, needed / (free || 1));
  }

  #showNeeds({ needs, notes }) {
    const download = (base) =>
      this.#downloads.start("train/downloads", { base }).catch((failure) => this.#notice.show(failure));
    const remedies = {
      download: ["Download", download],
      materials: ["Add photos", () => handOver("synthesize")],
      pairs: ["Make pairs", () => handOver("synthesize")],
      review: ["Review them", reviewDataset],
    };
    const row = ({ message, remedy, subject, disabled }) => {
      const [words, act] = remedies[remedy] ?? [];
      const button = words ? element("button", { type: "button", disabled, onclick: () => act(subject) }, words) : "";
      return element("li", { className: "need" }, element("p", {}, message), button);
    };
    const note = (words) => element("li", { className: "subdued" }, words);
    const marked = needs.map((need) => ({ ...need, disabled: need.remedy === "download" && this.#isDownloading }));
    redraw(this.#parts.needs, [...marked, ...notes], (item) => (item.message ? row(item) : note(item)));
  }

  #followDownloads(jobs) {
    if (this.#isDownloading === jobs.some(isJobActive)) return;
    this.#isDownloading = !this.#isDownloading;
    if (this.#recipe) this.#plan();
  }

  async #start(onStarted) {
    const { name } = this.#parts;
    if (this.#isStarting) return;
    this.#isStarting = true;
    this.#notice.clear();
    try {
      const started = await request("train/runs", { method: "POST", body: { ...this.#order(), name: name.value } });
      name.value = "";
      await onStarted(started.name);
    } catch (failure) {
      this.#notice.show(failure);
    }
    this.#isStarting = false;
  }
}
