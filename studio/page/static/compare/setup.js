import { element, icon } from "../dom.js";
import { counted, weight } from "../format.js";
import { handOver } from "../handover.js";
import { onPicked } from "../intake.js";
import { mistake, request } from "../server.js";
import { bytesOf, checkNotEmpty, onBatchPicked, uploadBatch } from "../uploads.js";
import { discard, ensureVisit, mediaAddress, upload } from "../visit.js";
import { Form, pills, pressedIn } from "./form.js";

export const USUAL_EDITORS = ["layers", "dreamve"];
const BASELINE = "unchanged";
const FIRST_LOOK = 20; // cases, which take a few minutes on a CPU
const TABLES = /\.(parquet|arrow|jsonl?|csv|tsv|tar|zip)$/i;

/** The cases and the methods of a comparison of editors. */
export class Setup extends Form {
  #picture = null;
  #batch = null;
  #earlier = null;
  #editors = new Set(USUAL_EDITORS);
  #folders = []; // { input, batch }, or { name } for one kept from the earlier comparison

  constructor(parts, start) {
    super(parts, start);
    onPicked(parts.pictureInput, (file) => this.notice.attempt(() => this.#usePicture(file)));
    for (const input of [parts.folderInput, parts.filesInput]) {
      onBatchPicked(input, (batch) => this.notice.attempt(() => this.#useBatch(batch)));
    }
    onBatchPicked(parts.resultsInput, (batch) => this.notice.attempt(() => this.#addResults(batch)));
    parts.toSynthesize.onclick = () => handOver("synthesize");
    parts.dropEarlier.onclick = () => this.choose("picture");
    this.choose("picture");
  }

  /** Lists the editors and datasets that there are now. */
  async refresh() {
    const { dataset, datasetRow, noDatasets } = this.parts;
    const [{ editors }, datasets] = await Promise.all([request("editors"), request("compare/datasets")]);
    const rivals = editors.filter(({ name, ready }) => ready && name !== BASELINE);
    this.parts.editors.replaceChildren(...pills(rivals, this.#editors));
    const option = ({ name, pairs }) =>
      element("option", { value: name, selected: name === dataset.value }, `${name} (${counted(pairs, "pair")})`);
    dataset.replaceChildren(...datasets.map(option));
    datasetRow.hidden = this.parts.compactKinds.parentElement.hidden = !datasets.length;
    noDatasets.hidden = datasets.length > 0;
  }

  /** What was dropped on the page: one picture, or cases. */
  take(batch) {
    const isPicture = batch.length === 1 && !TABLES.test(batch[0].name);
    this.notice.attempt(() => (isPicture ? this.#usePicture(batch[0].file) : this.#useBatch(batch)));
  }

  /** Starts from another tab's choice of editors, and of a dataset if it has one. `refresh` then shows them. */
  propose({ editors, dataset, compactKinds, advice }) {
    this.#editors = new Set(editors);
    this.choose(dataset ? "dataset" : "picture");
    if (dataset) this.parts.dataset.replaceChildren(new Option(dataset, dataset));
    this.parts.limit.value = FIRST_LOOK;
    this.parts.compactKinds.checked = compactKinds;
    if (advice) this.notice.advise(advice);
  }

  /** Starts from a finished comparison's cases and methods. */
  extend(earlier) {
    const { earlierName, seed, judge, form } = this.parts;
    const named = (wanted) => earlier.methods.filter(({ isEditor }) => isEditor === wanted).map(({ name }) => name);
    this.#earlier = earlier;
    this.#editors = new Set(named(true));
    this.#folders = named(false).map((name) => ({ name }));
    earlierName.textContent = `${earlier.title} (${counted(earlier.count, "case")})`;
    seed.value = earlier.seed;
    judge.checked = earlier.metrics.some(({ key }) => key === "followed");
    this.choose("earlier");
    form.scrollIntoView({ block: "nearest" });
  }

  choose(origin) {
    super.choose(origin);
    this.parts.origins.hidden = origin === "earlier";
    if (origin !== "earlier") this.#folders = this.#folders.filter(({ batch }) => batch);
    this.#showFolders();
  }

  async #usePicture(file) {
    const { picture, pictureName, instruction } = this.parts;
    this.choose("picture");
    await ensureVisit();
    const opened = await this.progress.run(`Uploading ${file.name}`, (watch) => upload(file, watch));
    if (this.#picture) discard(this.#picture);
    this.#picture = opened;
    Object.assign(picture, { src: mediaAddress(opened, "thumbnail"), hidden: false });
    pictureName.textContent = opened.name;
    instruction.focus();
  }

  #useBatch(batch) {
    const { batch: about, file, fileRow } = this.parts;
    checkNotEmpty(batch);
    this.choose("files");
    this.#batch = batch;
    about.textContent = `${batch.label}: ${counted(batch.length, "file")}, ${weight(bytesOf(batch))}`;
    const lists = batch.map(({ name }) => name).filter((name) => /^(?!results\.)[^/]+\.jsonl$/i.test(name));
    file.replaceChildren(...lists.sort().map((name) => element("option", { value: name }, name)));
    file.append(element("option", { value: "" }, "Whatever the files hold"));
    fileRow.hidden = !lists.length;
  }

  #addResults(batch) {
    checkNotEmpty(batch);
    const value = batch.label.slice(0, 60);
    const named = { type: "text", className: "field grow", ariaLabel: "Name of the method", maxLength: 60 };
    this.#folders.push({ batch, input: element("input", { ...named, value, required: true }) });
    this.#showFolders();
  }

  #showFolders() {
    const item = (folder) => {
      const onclick = () => {
        this.#folders = this.#folders.filter((other) => other !== folder);
        this.#showFolders();
      };
      const remove = element("button", { type: "button", className: "quiet", ariaLabel: "Leave this out", onclick });
      remove.append(icon("close"));
      const name = folder.input ?? element("span", { className: "grow" }, folder.name);
      return element("li", { className: "row" }, icon("folder"), name, remove);
    };
    this.parts.folders.replaceChildren(...this.#folders.map(item));
  }

  #cases() {
    const { instruction, dataset, compactKinds, file } = this.parts;
    switch (this.origin) {
      case "picture":
        if (!this.#picture) throw mistake("Choose a photo or a clip first.");
        return { cases: this.#picture.id, label: instruction.value };
      case "dataset":
        if (!dataset.value) throw mistake("There are no datasets yet.");
        return { cases: dataset.value, label: dataset.value, compact_kinds: compactKinds.checked };
      case "files":
        if (!this.#batch) throw mistake("Choose the cases first.");
        return { file: file.value, label: file.value || this.#batch.label };
      case "earlier":
        return { cases: this.#earlier.id, label: this.#earlier.title };
    }
  }

  send(watch) {
    const { editors, seed, limit, judge } = this.parts;
    const task = {
      ...this.#cases(),
      origin: this.origin,
      editors: pressedIn(editors),
      kept: this.#folders.filter(({ batch }) => !batch).map(({ name }) => name),
      folders: [],
      seed: seed.valueAsNumber,
      limit: limit.disabled ? null : limit.valueAsNumber || null,
      judge: judge.checked,
    };
    const added = this.#folders.filter(({ batch }) => batch);
    const uploads = added.map(({ batch, input }) => [
      batch,
      (id) => task.folders.push({ name: input.value, upload: id }),
    ]);
    if (task.origin === "files") uploads.push([this.#batch, (id) => (task.cases = id)]);
    // Nested, so that a failure at any point removes all that was sent.
    const sendAll = ([first, ...rest]) => {
      if (!first) return this.start(task);
      const [batch, record] = first;
      const use = (id) => {
        record(id);
        return sendAll(rest);
      };
      return uploadBatch(batch, use, watch);
    };
    return sendAll(uploads);
  }
}
