import { JobList } from "../background.js";
import { Dialog, confirmDeletion } from "../dialog.js";
import { element, icon, parts } from "../dom.js";
import { counted } from "../format.js";
import { onDroppedOrPasted } from "../intake.js";
import { Notice } from "../notice.js";
import { ProgressBar } from "../progress.js";
import { address, job, request } from "../server.js";
import { fromTransfer } from "../uploads.js";
import { ensureVisit, inVisit, mediaAddress } from "../visit.js";
import { note, reportingTo } from "./controls.js";
import { Grid } from "./grid.js";
import { Scores } from "./scores.js";
import { Setup, USUAL_EDITORS } from "./setup.js";
import { View } from "./view.js";
import { Voting } from "./voting.js";

const SAMPLE = ["coffee", "chelsea", "astronaut", "cheetah"];

export function mount(panel) {
  new CompareTab(panel);
}

const coverAddress = (id) => address(`compare/files/${id}/cover`);
const ofVisit = (path) => `compare/${inVisit(path)}`;

function tool(name, iconName, onclick, isLabelled = false) {
  const label = isLabelled ? element("span", { className: "for-wide" }, name) : "";
  return element("button", { className: "quiet", ariaLabel: name, title: name, onclick }, icon(iconName), label);
}

/** The list of comparisons with the form beside it, or one comparison. */
class CompareTab {
  #parts;
  #setup;
  #jobs;
  #exporting;
  #view = null;
  #awaited = null; // the job that this page started last
  #notice = new Notice();
  #attempt = reportingTo(this.#notice);
  #progress = new ProgressBar();

  constructor(panel) {
    const { tab, jobs, sample } = (this.#parts = parts(panel));
    this.#setup = new Setup(this.#parts, (task) => this.#start(task));
    this.#jobs = new JobList("compare", {
      onEnd: (ended) => this.#onEnd(ended),
      actions: ({ result }) => [element("button", { onclick: () => this.#open(result.comparison) }, "Open")],
    });
    jobs.append(this.#notice.element, this.#jobs.element);
    this.#exporting = new Dialog(panel.querySelector("dialog"));
    this.#exporting.notice.element.before(this.#progress.element);
    this.#exporting.element.onclose = () => this.#progress.cancel();

    const thumbnail = (name) =>
      element("img", { src: address(`examples/${name}/thumbnail`), alt: "", loading: "lazy" });
    sample.append(...SAMPLE.map((name) => element("li", {}, thumbnail(name))));
    for (const button of panel.querySelectorAll("[data-example]")) {
      button.onclick = () =>
        this.#attempt(() => this.#start({ origin: "example", label: "Example", editors: USUAL_EDITORS }));
    }
    onDroppedOrPasted(tab, async (_, transfer) => {
      const batch = await fromTransfer(transfer);
      this.#goHome();
      this.#setup.take(batch);
    });
    panel.addEventListener("shown", () => this.#view || this.#refresh());
    const wanted = new URL(location).searchParams.get("comparison");
    if (wanted) this.#open(wanted);
    else this.#refresh();
  }

  async #start(task) {
    await ensureVisit();
    const started = this.#jobs.start(ofVisit("comparisons"), task);
    this.#awaited = started.then(
      ({ id }) => id,
      () => null,
    );
    await started;
    this.#parts.jobs.scrollIntoView({ block: "nearest" });
  }

  async #onEnd({ id, state, result }) {
    if (this.#view) return;
    if (state === "done" && id === (await this.#awaited)) this.#open(result.comparison);
    else this.#refresh();
  }

  async #refresh() {
    const { empty, earlier, covers } = this.#parts;
    try {
      const [comparisons] = await Promise.all([request("compare/comparisons"), this.#setup.refresh()]);
      covers.replaceChildren(...comparisons.map((listing) => this.#cover(listing)));
      empty.hidden = comparisons.length > 0;
      earlier.hidden = !comparisons.length;
    } catch (failure) {
      this.#notice.show(failure);
    }
  }

  #cover(listing) {
    const { id, title, count, methods, at, cover, isFinished } = listing;
    const src = cover && coverAddress(cover);
    const when = new Date(at * 1000).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
    const facts = [
      methods
        .slice(1)
        .map(({ name }) => name)
        .join(", "),
      `${counted(count, "case")} · ${isFinished ? when : "unfinished"}`,
    ];
    const picture = src ? element("img", { src, alt: "", loading: "lazy" }) : "";
    const caption = element("div", {}, element("b", {}, title), ...facts.map(note));
    const open = element("button", { className: "tile cover", onclick: () => this.#open(id) }, picture, caption);
    return element(
      "li",
      {},
      open,
      tool(`Delete ${title}`, "trash", () => this.#delete(listing)),
    );
  }

  #open(id) {
    return this.#attempt(async () => {
      try {
        this.#show(await request(`compare/comparisons/${encodeURIComponent(id)}`));
      } catch (failure) {
        this.#goHome();
        throw failure;
      }
    });
  }

  #show(overview) {
    const source = {
      address: (id, large) => address(`compare/files/${id}?large=${large}`),
      poster: coverAddress,
      async page({ kind, ...rest }) {
        const query = new URLSearchParams(kind === null ? rest : { kind, ...rest });
        const cases = await request(`compare/comparisons/${overview.id}/cases?${query}`);
        return { cases, total: overview.groups.find((group) => group.kind === kind).cases };
      },
    };
    const invitation = () => [
      note("Scores miss much that people see. Vote on pairs of unnamed results, and the methods are ranked here."),
      element("button", { className: "invitation", onclick: () => this.#view.show("Vote") }, "Start voting"),
    ];
    const views = {
      Pictures: () => new Grid(overview, source),
      Scores: () => new Scores(overview, invitation()),
      Vote: () => new Voting(overview, () => this.#view.show("Scores")),
    };
    const extend = () => {
      this.#goHome();
      this.#setup.extend(overview);
    };
    const before = [tool("All comparisons", "previous", () => this.#goHome())];
    const after = [
      tool("Add a method", "layers", extend, true),
      tool("Export", "download", () => this.#export(overview), true),
    ];
    this.#place(new View(overview, views, { before, after }), overview.id);
  }

  #goHome() {
    this.#place(null);
    this.#refresh();
  }

  /** The address keeps the comparison, so that it can be reloaded or bookmarked. */
  #place(view, id) {
    const { home, opened } = this.#parts;
    this.#view?.dispose();
    this.#view = view;
    opened.replaceChildren(view?.element ?? "");
    opened.hidden = !view;
    home.hidden = Boolean(view);
    const here = new URL(location);
    if (id) here.searchParams.set("comparison", id);
    else here.searchParams.delete("comparison");
    history.replaceState(null, "", here);
    if (view) scrollTo(0, 0);
  }

  #export({ id }) {
    this.#exporting.open(async () => {
      const name = this.#exporting.element.querySelector(":checked").value;
      await ensureVisit();
      const made = await this.#progress.run("Exporting", (watch) =>
        job(ofVisit(`comparisons/${id}/exports/${name}`), watch),
      );
      element("a", { href: mediaAddress(made, "download"), download: "" }).click();
    });
  }

  #delete({ id, title }) {
    const consequence = "Its results and votes go too, unless another comparison uses them.";
    confirmDeletion(this.#parts.tab, `Delete “${title}”?`, consequence, async () => {
      await request(`compare/comparisons/${id}`, { method: "DELETE" });
      await this.#refresh();
    });
  }
}
