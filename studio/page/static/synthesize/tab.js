import { JobList } from "../background.js";
import { element } from "../dom.js";
import { onDroppedOrPasted } from "../intake.js";
import { Notice } from "../notice.js";
import { recall, remember } from "../place.js";
import { ProgressBar } from "../progress.js";
import { address, request } from "../server.js";
import { checkNotEmpty, fromTransfer, uploadBatch } from "../uploads.js";
import { Adding } from "./adding.js";
import { Closeup } from "./closeup.js";
import { Datasets } from "./datasets.js";
import { Exporting, Importing } from "./exchange.js";
import { Funnel } from "./funnel.js";
import { Generators } from "./generators.js";
import { Maker } from "./maker.js";
import { Materials } from "./materials.js";
import { Preview } from "./preview.js";

const GROWTH_MILLISECONDS = { materials: 5000, preview: Infinity, generate: Infinity, datasets: 2000 };

export async function mount(panel) {
  new SynthesizeTab(panel, await request("synthesize/choices"));
}

/** Ties the views to the form and the jobs beside them. */
class SynthesizeTab {
  #notice = new Notice();
  #onFailure = (failure) => this.#notice.show(failure);
  #lastRefresh = 0;
  #root;
  #jobs;
  #views;
  #maker;
  #adding;
  #importing;

  constructor(panel, choices) {
    const root = (this.#root = panel.firstElementChild);
    const find = (name) => root.querySelector(`.${name}`);
    const closeup = new Closeup(find("closeup"));
    const start = (path, body) => this.#start(path, body);
    const upload = (...order) => this.#upload(...order);
    const exporting = new Exporting(find("exporting"), choices.layouts, start);
    const funnel = new Funnel(find("funnel"), (order) => start("filters", order).catch(this.#onFailure));
    this.#maker = new Maker(find("maker"), choices, {
      onChange: () => root.dataset.view === "preview" && this.#refresh(),
      onPreview: () => this.#show("preview"),
      onStart: async (order) => {
        if (!(await (this.#maker.generator ? this.#generate(order) : start("pairs", order)))) return;
        this.#views.datasets.awaitDataset(order.dataset);
        this.#show("datasets");
      },
    });
    this.#adding = new Adding(find("adding"), upload);
    this.#importing = new Importing(find("importing"), upload);
    this.#views = {
      materials: new Materials(find("materials"), {
        onFailure: this.#onFailure,
        onBatch: (batch) => this.#offer(batch),
        onStarter: () => start("materials/starter").catch(this.#onFailure),
        inspector: find("inspector"),
      }),
      preview: new Preview(find("preview"), this.#maker, closeup),
      generate: new Generators(find("generate"), {
        onFailure: this.#onFailure,
        onChoose: (generator) => root.dataset.view === "generate" && this.#maker.use(generator),
      }),
      datasets: new Datasets(find("datasets"), closeup, funnel, {
        onFailure: this.#onFailure,
        onBatch: (batch) => this.#offer(batch),
        onBegin: () => this.#show("preview"),
        onExport: (dataset) => exporting.open(dataset),
        names: root.querySelector("datalist"),
      }),
    };
    this.#jobs = new JobList("synthesize", {
      onChange: (jobs) => this.#followGrowth(jobs),
      onEnd: (job) => {
        if (job.task === "FilterPairs" || job.task === "GeneratePairs") this.#views.datasets.forgetVerdicts();
        if (job.task.startsWith("Add") || root.dataset.view !== "preview") this.#refresh();
      },
      actions: (job) => this.#actionsFor(job),
    });
    find("activity").append(this.#notice.element, this.#jobs.element);
    for (const button of find("views").children) button.onclick = () => this.#show(button.dataset.view);
    onDroppedOrPasted(root, (_, transfer) => this.#offer(fromTransfer(transfer)));
    panel.addEventListener("shown", () => root.dataset.view !== "preview" && this.#refresh());
    this.#show(Object.keys(this.#views).find((name) => name === recall("view")) ?? "materials");
    this.#views.datasets.refresh();
  }

  #show(name) {
    this.#root.dataset.view = name;
    remember("view", name);
    for (const button of this.#root.querySelector(".views").children) {
      button.ariaCurrent = button.dataset.view === name ? "step" : null;
      this.#views[button.dataset.view].element.hidden = button.dataset.view !== name;
    }
    if (name === "materials" || name === "preview") this.#maker.use(null);
    this.#notice.clear();
    return this.#refresh();
  }

  async #refresh() {
    this.#lastRefresh = Infinity; // a slow look is not joined by another
    await this.#views[this.#root.dataset.view].refresh();
    this.#lastRefresh = performance.now();
  }

  /** Materials and pairs appear as a job stores them. */
  #followGrowth(jobs) {
    const isWatched = this.#root.offsetParent !== null && !document.hidden;
    const isDue = performance.now() - this.#lastRefresh > GROWTH_MILLISECONDS[this.#root.dataset.view];
    if (isWatched && isDue && jobs.some((job) => job.state === "running")) this.#refresh();
  }

  #actionsFor(job) {
    if (job.result.download) {
      const href = address(`synthesize/exports/${job.id}`);
      return [element("a", { className: "button primary", href, download: job.result.download }, "Download")];
    }
    if (!job.arguments.dataset) return [];
    const onclick = () => {
      this.#views.datasets.awaitDataset(job.arguments.dataset);
      this.#show("datasets");
    };
    return [element("button", { type: "button", onclick }, "View")];
  }

  /** Files are pairs where the datasets are on show, captions beside the generators, and materials anywhere else. */
  async #offer(chosen) {
    if (this.#root.querySelector("dialog[open]")) return;
    try {
      const batch = await chosen;
      checkNotEmpty(batch);
      if (this.#root.dataset.view === "datasets") return this.#importing.open(batch);
      if (this.#root.dataset.view === "generate") return await this.#views.generate.take(batch);
      this.#show("materials");
      this.#adding.open(batch);
    } catch (failure) {
      this.#onFailure(failure);
    }
  }

  #start(path, body) {
    this.#notice.clear();
    return this.#jobs.start(`synthesize/${path}`, body);
  }

  async #generate(order) {
    await this.#views.generate.refresh();
    const { choice, batch } = this.#views.generate.order() ?? {};
    if (!batch) return this.#show("generate").then(() => null);
    const body = { ...order, choice: { ...order.choice, ...choice } };
    return this.#upload(`Generate ${order.dataset}`, batch, "generated", body);
  }

  /** Resolves to the job, or to nothing after a failure. */
  async #upload(title, batch, path, body) {
    const progress = new ProgressBar();
    const card = element("div", { className: "card uploading" }, element("b", {}, title), progress.element);
    const use = (id) => this.#start(`${path}/${id}`, body);
    this.#notice.element.after(card);
    const job = await progress.run("Uploading", (watch) => uploadBatch(batch, use, watch)).catch(this.#onFailure);
    card.remove();
    return job;
  }
}
