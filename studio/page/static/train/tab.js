import { onHandover } from "../handover.js";
import { Notice } from "../notice.js";
import { recall, remember } from "../place.js";
import { request } from "../server.js";
import { RunList } from "./list.js";
import { RunView } from "./run.js";
import { Setup } from "./setup.js";
import { isActive, pathOf } from "./shared.js";

const BUSY_MILLISECONDS = 1000;
const IDLE_MILLISECONDS = 4000;

export function mount(panel) {
  new TrainTab(panel);
}

/** The list of runs with the form beside it, or one run. It asks the server how they stand while it is in sight. */
class TrainTab {
  #notice = new Notice();
  #isNoticeOfLooking = false;
  #name = null; // of the run that is open
  #looks = 0;
  #timer;
  #panel;
  #setup;
  #list;
  #view;

  constructor(panel) {
    this.#panel = panel;
    const onOpen = (name) => this.#open(name);
    const attempt = (work) => this.#attempt(work);
    this.#find(".messages").append(this.#notice.element);
    this.#setup = new Setup(this.#find(".setup"), onOpen);
    this.#list = new RunList(this.#find(".runs"), {
      onOpen,
      onBegin: () => this.#setup.beginWith("finetune"),
      onExample: () => attempt(async () => onOpen((await request("train/example", { method: "POST" })).name)),
    });
    this.#view = new RunView(this.#find(".run"), this.#find("dialog"), { attempt, onBack: () => onOpen(null) });
    panel.addEventListener("shown", () => this.#look());
    document.addEventListener("visibilitychange", () => this.#look());
    onOpen(recall("run"));
    onHandover(panel, ({ dataset }) => {
      this.#setup.prefer(dataset);
      onOpen(null);
    });
  }

  #find = (selector) => this.#panel.querySelector(selector);

  #open(name) {
    remember("run", name);
    this.#name = name;
    this.#notice.clear();
    return this.#look();
  }

  async #attempt(work) {
    this.#notice.clear();
    try {
      await work();
      await this.#look();
    } catch (failure) {
      this.#tell(failure, false);
    }
  }

  #tell(failure, isOfLooking) {
    this.#notice.show(failure);
    this.#isNoticeOfLooking = isOfLooking;
  }

  async #look() {
    clearTimeout(this.#timer);
    if (this.#panel.hidden || document.hidden) return;
    const [look, name] = [++this.#looks, this.#name];
    const asked = name ? [pathOf(name)] : ["train/runs", "train/choices"];
    const answers = await Promise.all(asked.map((path) => request(path))).catch((failure) => failure);
    if (look !== this.#looks) return;
    const isBusy = Array.isArray(answers) && [answers[0]].flat().some(isActive);
    this.#timer = setTimeout(() => this.#look(), isBusy ? BUSY_MILLISECONDS : IDLE_MILLISECONDS);
    if (Array.isArray(answers)) return this.#show(name, ...answers);
    const isGone = Boolean(name) && answers.kind === "mistake";
    if (isGone) await this.#open(null);
    this.#tell(answers, !isGone);
  }

  #show(name, runs, choices) {
    const [home, { element: opened }] = [this.#find(".home"), this.#view];
    if (this.#isNoticeOfLooking) this.#notice.clear();
    if (name && opened.hidden) scrollTo(0, 0);
    home.hidden = Boolean(name);
    opened.hidden = !name;
    if (name) return this.#view.show(runs);
    this.#view.close();
    this.#list.show(runs, choices.datasets);
    this.#setup.show(choices);
  }
}
