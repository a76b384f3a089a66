import { JobList, isActive } from "../background.js";
import { icon, keepInStep, setText } from "../dom.js";
import { counted } from "../format.js";
import { handOver } from "../handover.js";
import { Notice } from "../notice.js";
import { recall, remember } from "../place.js";
import { mistake, request } from "../server.js";
import { me } from "../user.js";
import { outcome } from "./choices.js";
import { Desk } from "./desk.js";
import { Grid } from "./grid.js";
import { Guidelines } from "./guidelines.js";
import { labelKeys, listenToKeys } from "./keys.js";
import { Picked, Queue, fetchCards } from "./lines.js";
import { Outbox, newToken } from "./outbox.js";
import { Status } from "./status.js";

const EMPTY_POLL_MILLISECONDS = 1500;

export async function mount(panel) {
  await new ReviewTab(panel).findDatasets();
}

/** Ties the desk, the grid and the insights to one dataset, one outbox and one history. */
class ReviewTab {
  #notice = new Notice();
  #onFailure = (failure) => this.#notice.show(failure);
  #outbox = new Outbox(({ message }) => this.#onFailure(mistake(`A verdict was not saved. ${message}`)));
  #history = []; // of this page and dataset. Beyond it, undo asks the server.
  #undoing = Promise.resolve();
  #datasets = [];
  #dataset = null;
  #queue = null;
  #view = "desk";
  #insights = null;
  #jobs = null;
  #emptyPoll;
  #root;
  #desk;
  #grid;
  #status;
  #guidelines;

  constructor(panel) {
    const root = (this.#root = panel.firstElementChild);
    const onUndo = () => (this.#undoing = this.#undoing.then(() => this.#undo()).catch(this.#onFailure));
    this.#desk = new Desk(this.#find("desk"), {
      onVerdict: (card, verdict) => this.#decide([card.id], verdict, card),
      onSkip: (card) => this.#history.push({ card, line: this.#desk.line }),
      onBack: () => this.#show(this.#view),
      onUndo,
    });
    this.#grid = new Grid(this.#find("grid"), {
      onVerdict: (ids, verdict) => {
        this.#decide(ids, verdict);
        this.#refreshOnceSaved();
      },
      onOpen: (ids) => this.#pick(ids),
      onFailure: this.#onFailure,
      onUndo,
    });
    this.#status = new Status(this.#find("head"));
    const onRules = () => {
      this.#queue.deal();
      this.#refreshOnceSaved();
    };
    this.#guidelines = new Guidelines(this.#find("guidelines"), this.#find("guide"), this.#find("rules"), onRules);
    this.#find("head").append(this.#notice.element);
    this.#find("emblem").append(icon("check"));
    for (const node of root.querySelectorAll("[data-for]")) node.hidden = (node.dataset.for === "admin") !== me.isAdmin;
    for (const button of this.#find("views").children) button.onclick = () => this.#show(button.dataset.view);
    this.#find("datasets").onchange = ({ target }) => this.#open(this.#datasets[target.selectedIndex]);
    this.#find("starter").onclick = () => this.#jobs.start("review/starter").catch(this.#onFailure);
    this.#find("own-pairs").onclick = () => handOver("synthesize");
    this.#outbox.addEventListener("change", () => {
      this.#showSaving();
      if (!this.#outbox.unsaved.length) this.#queue?.deal();
    });
    labelKeys(root);
    listenToKeys(root, (key) => !this.#desk.element.hidden && this.#desk.onKey(key));
    for (const type of ["keydown", "pointermove", "pointerdown"]) {
      addEventListener(type, () => this.#isWatched() && this.#queue?.renew());
    }
    panel.addEventListener("shown", () => {
      this.#queue?.deal();
      this.findDatasets().catch(this.#onFailure);
    });
  }

  #find = (name) => this.#root.querySelector(`.${name}`);
  #isWatched = () => !document.hidden && !this.#root.parentElement.hidden;

  async findDatasets() {
    clearTimeout(this.#emptyPoll);
    const datasets = (this.#datasets = await request("review/datasets"));
    const named = datasets.find(({ name }) => name === recall("dataset"));
    const chosen = named ?? datasets.find(({ waiting }) => waiting) ?? datasets[0];
    const list = this.#find("datasets");
    keepInStep(list, datasets, ({ id, mark }) => `${id}/${mark}`, ({ name }) => new Option(name));
    list.selectedIndex = datasets.indexOf(chosen);
    this.#find("empty").hidden = Boolean(chosen);
    this.#find("work").hidden = !chosen;
    if (!chosen) this.#awaitPairs();
    else if (chosen.id !== this.#dataset?.id || chosen.mark !== this.#dataset.mark) await this.#open(chosen);
  }

  #awaitPairs() {
    if (me.isAdmin && !this.#jobs) {
      const onChange = (jobs) => (this.#find("starter").disabled = jobs.some(isActive));
      this.#jobs = new JobList("review", { onChange });
      this.#find("empty").append(this.#jobs.element);
    }
    const look = () => (this.#isWatched() ? this.findDatasets().catch(() => this.#awaitPairs()) : this.#awaitPairs());
    this.#queue?.close();
    clearTimeout(this.#emptyPoll);
    this.#emptyPoll = setTimeout(look, EMPTY_POLL_MILLISECONDS);
  }

  #open(dataset) {
    remember("dataset", dataset.name);
    this.#queue?.close();
    const queue = new Queue(dataset, this.#outbox, this.#isWatched);
    [this.#dataset, this.#queue, this.#history] = [dataset, queue, []];
    queue.addEventListener("change", () => {
      if (queue !== this.#queue) return;
      this.#showSaving();
      // With nothing to do here, there may be a new dataset, or this one may be gone. The next look tries again.
      if (queue.failure || (!queue.cards.length && !queue.isLoading)) this.findDatasets().catch(() => {});
      if (!queue.progress) return;
      this.#status.showProgress(queue.progress, queue.rules);
      this.#guidelines.show(dataset, queue.rules);
    });
    this.#status.forgetPace();
    setText(this.#find("last"), "");
    return this.#show(this.#view);
  }

  async #show(view) {
    const dataset = this.#dataset;
    this.#view = view;
    this.#reveal(view);
    this.#notice.clear();
    for (const one of this.#find("views").children) one.ariaCurrent = one.dataset.view === view ? "true" : null;
    this.#queue.restart(view === "desk");
    this.#desk.work(this.#queue);
    try {
      const choices = await request(`review/datasets/${dataset.id}`);
      if (dataset !== this.#dataset) return;
      this.#desk.setReasons(choices.reasons);
      this.#grid.setDataset(dataset, choices);
      await this.#refreshOnceSaved();
    } catch (failure) {
      this.#onFailure(failure);
    }
  }

  #reveal(view) {
    this.#root.dataset.view = view;
    for (const name of ["desk", "grid", "overview"]) this.#find(name).hidden = name !== view;
  }

  async #refreshOnceSaved() {
    await this.#outbox.saved();
    if (this.#root.dataset.view === "grid") await this.#grid.refresh();
    if (this.#root.dataset.view === "overview") (await (this.#insights ??= this.#loadInsights())).show(this.#dataset);
  }

  async #loadInsights() {
    const { Insights } = await import("./insights.js");
    const onSettle = (ids, index = 0) => this.#pick(ids.slice(index));
    const insights = new Insights({ onSettle, onChange: () => this.#queue.deal() });
    this.#find("overview").append(insights.element);
    return insights;
  }

  /** The desk takes the place of the view that they were picked in, until they are done. */
  #pick(ids) {
    this.#reveal("desk");
    this.#desk.work(new Picked(this.#dataset, ids));
  }

  #showSaving() {
    this.#status.showSaving(this.#outbox.unsaved.length, this.#outbox.failure ?? this.#queue?.failure);
  }

  #decide(pairs, verdict, card) {
    const token = newToken();
    this.#outbox.add(this.#dataset, { ...verdict, token, pairs });
    this.#history.push({ token, card, line: this.#desk.line, first: pairs[0], pairs: pairs.length, ...verdict });
    if (card) this.#status.notePace(verdict.seconds);
    this.#tell(`${card ? `Pair ${card.number}` : counted(pairs.length, "pair")} ${outcome(verdict)}`, verdict.decision);
  }

  async #undo() {
    const [dataset, { line }] = [this.#dataset, this.#desk];
    const isAtDesk = () => !this.#desk.element.hidden && line === this.#desk.line;
    if (!this.#history.length) await this.#outbox.saved();
    const act = this.#history.pop() ?? (await request(`review/datasets/${dataset.id}/verdicts/last`));
    if (!act.token) return isAtDesk() && act.line === line ? this.#desk.putBack(act.card) : this.#undo(); // a skip
    this.#outbox.add(dataset, { decision: "undo", token: act.token, pairs: act.pairs === 1 ? [act.first] : [] });
    this.#tell(`Undone: ${counted(act.pairs, "pair")} ${act.decision}ed`, "undo");
    if (!isAtDesk()) return this.#refreshOnceSaved();
    if (act.card && act.line === line) return this.#desk.putBack(act.card);
    // Deciding it again here would give a vote in place of a ruling, or the reverse.
    if (act.pairs > 1 || act.final !== line.isFinal) return;
    await this.#outbox.saved();
    const [card] = await fetchCards(dataset, [act.first], !line.isFinal);
    if (card && isAtDesk()) this.#desk.putBack(card);
  }

  #tell(text, decision) {
    const last = this.#find("last");
    last.dataset.decision = decision;
    setText(last, text);
  }
}
