import { pairCard, pairFacts } from "../cards.js";
import { confirmDeletion } from "../dialog.js";
import { element, keepInStep, parts, setText } from "../dom.js";
import { counted, number, weight } from "../format.js";
import { handOver, reviewDataset } from "../handover.js";
import { offerPicks } from "../intake.js";
import { address, request } from "../server.js";
import { onBatchPicked } from "../uploads.js";
import { inVisit } from "../visit.js";

const PAGE = 24;
const MOST_KINDS = 24; // an imported dataset may have a kind of its own for every pair

function sides(dataset, { id, hasTarget, frames }) {
  const side = (name) => address(`synthesize/datasets/${dataset.id}/pairs/${id}/${name}`);
  return { source: side("source"), target: hasTarget && side("target"), frames };
}

/** The datasets, or one of them with its pairs. */
export class Datasets {
  #name = null; // of the one to show, which a job may be yet to create
  #stats = null;
  #kind = null;
  #pairs = [];
  #wanted = PAGE;
  #looks = 0;
  #parts;
  #closeup;
  #funnel;
  #names;
  #onFailure;

  constructor(section, closeup, funnel, { onFailure, onBatch, onBegin, onExport, names }) {
    this.element = section;
    this.#closeup = closeup;
    this.#funnel = funnel;
    this.#names = names;
    this.#onFailure = onFailure;
    const { files, folder, begin, back, review, train, share, remove, more } = (this.#parts = parts(section));
    offerPicks(section, this.#parts);
    for (const input of [files, folder]) onBatchPicked(input, onBatch);
    this.#parts.filter.append(funnel.element);
    begin.onclick = onBegin;
    back.onclick = () => this.#open(null);
    review.onclick = () => reviewDataset(this.#stats.name);
    train.onclick = () => handOver("train", { dataset: this.#stats.name });
    share.onclick = () => onExport(this.#stats);
    remove.onclick = () => this.#remove(this.#stats);
    more.onclick = () => {
      this.#wanted += PAGE;
      this.refresh();
    };
  }

  /** The next look opens this dataset, or the first one after it exists. */
  awaitDataset(name) {
    this.#name = name;
    this.#filter(null);
  }

  /** The next look fetches the pairs on show again. */
  forgetVerdicts() {
    this.#filter(this.#kind);
  }

  async refresh() {
    const look = ++this.#looks;
    try {
      const datasets = await request("synthesize/datasets");
      const open = datasets.find(({ name }) => name === this.#name);
      const [stats, page, funnel] = open ? await this.#fetch(open) : [];
      if (look !== this.#looks) return;
      const { empty, overview, detail } = this.#parts;
      this.#showAll(datasets);
      if (open) this.#showOne(stats, page);
      if (open) this.#funnel.show(stats, funnel);
      empty.hidden = datasets.length > 0;
      overview.hidden = Boolean(open) || !empty.hidden;
      detail.hidden = !open;
    } catch (failure) {
      this.#onFailure(failure);
    }
  }

  /** The counts, the pairs that follow those on show, and the filter's funnel. */
  #fetch({ id }) {
    if (id !== this.#stats?.id) this.#filter(null);
    const limit = Math.min(this.#wanted - this.#pairs.length, PAGE);
    const query = new URLSearchParams({ after: this.#pairs.at(-1)?.id ?? 0, limit });
    if (this.#kind !== null) query.set("kind", this.#kind);
    return Promise.all(["", `/pairs?${query}`, "/funnel"].map((part) => request(`synthesize/datasets/${id}${part}`)));
  }

  async #open(name) {
    const { list, back } = this.#parts;
    this.awaitDataset(name);
    await this.refresh();
    (name === null ? list.querySelector("button") : back)?.focus();
  }

  #filter(kind) {
    this.#kind = kind;
    this.#pairs = [];
    this.#wanted = PAGE;
  }

  #showAll(datasets) {
    const { list, total } = this.#parts;
    const card = ({ id, name, cover }) =>
      pairCard({ ...(cover && sides({ id }, cover)), title: name, facts: "", onOpen: () => this.#open(name) });
    keepInStep(list, datasets, ({ id, cover }) => `${id}/${cover?.id}`, card).forEach((node, index) => {
      const { pairs, accepted } = datasets[index];
      setText(node.querySelector(".facts"), `${counted(pairs, "pair")} · ${number(accepted)} accepted`);
    });
    keepInStep(this.#names, datasets, ({ id }) => id, ({ name }) => new Option(name));
    setText(total, counted(datasets.length, "dataset"));
  }

  #showOne(stats, page) {
    const { name, facts, review, train, cards, more } = this.#parts;
    const { pairs, stills, clips, bytes, statuses, without_target: cases } = (this.#stats = stats);
    const verdicts = Object.entries(statuses).filter(([status, count]) => count && status !== "pending");
    const lines = [
      counted(pairs, "pair"),
      stills && clips ? `${counted(stills, "still")} and ${counted(clips, "clip")}` : null,
      cases && `${number(cases)} without a target`,
      ...verdicts.map(([status, count]) => `${number(count)} ${status}`),
      weight(bytes),
    ];
    setText(name, stats.name);
    setText(facts, lines.filter(Boolean).join(" · "));
    review.hidden = train.hidden = cases === pairs;
    review.classList.toggle("primary", statuses.pending > cases);
    train.classList.toggle("primary", statuses.pending <= cases && statuses.accepted > 0);
    this.#showKinds(stats);
    this.#pairs = [...this.#pairs, ...page];
    more.hidden = this.#pairs.length >= (this.#kind === null ? pairs : stats.kinds[this.#kind]);
    const load = ({ id }, signal) =>
      request(`synthesize/${inVisit(`datasets/${stats.id}/pairs/${id}`)}`, { method: "POST", signal });
    keepInStep(cards, this.#pairs, ({ id, status, reason }) => `${id}/${status}/${reason}`, (pair) => {
      const onOpen = () => this.#closeup.open(this.#pairs, this.#pairs.findIndex(({ id }) => id === pair.id), load);
      return pairCard({ ...sides(stats, pair), title: pair.instruction, facts: pairFacts(pair), onOpen });
    });
  }

  #showKinds({ kinds, pairs }) {
    const named = Object.entries(kinds).slice(0, MOST_KINDS).sort(([one], [other]) => one.localeCompare(other));
    const counts = [[null, pairs], ...named];
    const pill = ([kind]) => {
      const onclick = () => {
        this.#filter(kind);
        this.refresh();
      };
      const label = kind === "" ? "no kind" : (kind ?? "all");
      return element("button", { type: "button", onclick }, label, element("span"));
    };
    keepInStep(this.#parts.kinds, counts, ([kind]) => JSON.stringify(kind), pill).forEach((node, index) => {
      node.ariaPressed = counts[index][0] === this.#kind;
      setText(node.lastChild, number(counts[index][1]));
    });
    this.#parts.kinds.hidden = named.length < 2;
  }

  #remove({ id, name, pairs }) {
    const consequence = `Its ${counted(pairs, "pair")}, with all scores and verdicts, cannot be brought back.`;
    confirmDeletion(this.element, `Delete ${name}?`, consequence, async () => {
      await request(`synthesize/datasets/${id}`, { method: "DELETE" });
      this.#open(null);
    });
  }
}
