import { Bench } from "../bench/bench.js";
import { listExamples } from "../bench/examples.js";
import { isOn, onToggle } from "../dom.js";
import { preciseSpan } from "../format.js";
import { onHandover } from "../handover.js";
import { onPicked } from "../intake.js";
import { job, request } from "../server.js";
import { Boxes } from "../viewer/boxes.js";
import { Viewer } from "../viewer/viewer.js";
import { discard, ensureVisit, inVisit, upload } from "../visit.js";
import { Composer } from "./composer.js";
import { History } from "./history.js";
import { Report } from "./report.js";

export function mount(panel) {
  const tab = new EditTab(panel);
  onHandover(panel, ({ editor }) => tab.use(editor));
}

/** Ties the tab's pieces together: opening a file, running an edit and moving through the history. */
class EditTab extends Bench {
  #viewer = new Viewer({ onFailure: this.onFailure });
  #boxes = new Boxes(this.#viewer);
  #references = []; // any step may still need its own, so they stay until another picture is opened
  #composer;
  #history;
  #report;

  constructor(panel) {
    super(panel);
    const { parts } = this;
    this.#composer = new Composer(parts, this.#viewer);
    this.#history = new History(parts.history, (index) => this.#goTo(index));
    this.#report = new Report(parts, (object) => this.#reveal(object));
    parts.viewport.append(this.#viewer.element);
    this.#listen();
    this.showControls();
    listExamples(parts.examples, "examples", (example) => this.#tryExample(example)).catch(this.onFailure);
  }

  get isOpen() {
    return this.#viewer.media !== null;
  }

  use(editor) {
    this.settings.choose(editor);
    this.notice.advise(`Edits now use ${editor}. Choose another editor under Settings.`);
  }

  #listen() {
    const { parts } = this;
    onPicked(parts.referenceFile, (file) => this.#attach(file));
    parts.retry.onclick = () => this.#runAgain();
    parts.undo.onclick = () => this.#goTo(this.#history.cursor - 1);
    parts.redo.onclick = () => this.#goTo(this.#history.cursor + 1);
    onToggle(parts.showRegion, () => this.#showStep().catch(this.onFailure));
    onToggle(parts.showChosen, (isShown) => (this.#boxes.element.hidden = !isShown));
  }

  submit() {
    if (this.#composer.isCorrection) this.#runAgain();
    else this.#edit(this.#history.cursor, this.#composer.draft);
  }

  onKey(event) {
    const { undo, redo } = this.parts;
    if (event.key === "Escape") this.#composer.clearSelection();
    const isTyping = event.target.matches("input:not([type=range])") && event.target.value !== "";
    if ((event.ctrlKey || event.metaKey) && event.key.toLowerCase() === "z" && !isTyping) {
      event.preventDefault();
      (event.shiftKey ? redo : undo).click();
    }
  }

  openFile(file) {
    return this.#open(file.name, (watch) => upload(file, watch));
  }

  async #tryExample({ name, instruction }) {
    const fetchMedia = ({ signal }) => request(inVisit(`examples/${name}`), { method: "POST", signal });
    if (!(await this.#open("the example", fetchMedia))) return;
    this.#composer.draft = { instruction };
    await this.#edit(0, this.#composer.draft);
  }

  #open(name, fetchMedia) {
    return this.attempt(`Opening ${name}`, async (watch) => {
      if (!(await ensureVisit())) this.forget();
      const media = await fetchMedia(watch);
      this.#references.splice(0).forEach(discard);
      this.#history.put(0, { media });
      this.#composer.draft = { instruction: this.#composer.draft.instruction };
      await this.#showStep({ frame: 0 });
      this.#composer.focus();
      this.announce(`Opened ${media.name}.`);
    });
  }

  #attach(file) {
    return this.attempt(`Opening ${file.name}`, async (watch) => {
      this.#references.push(await upload(file, watch));
      this.#composer.attach(this.#references.at(-1));
    });
  }

  #runAgain() {
    const { current, cursor } = this.#history;
    const { selection, reference } = this.#composer.draft;
    this.#edit(cursor - 1, { ...current.draft, ...(selection && { selection }), ...(reference && { reference }) });
  }

  /** Edits the step at `index`. The result takes the place of any that follow it. */
  async #edit(index, draft) {
    if (this.progress.isBusy) return;
    const source = this.#history.steps[index].media;
    const typed = this.#composer.draft.instruction;
    this.#viewer.player.pause();
    await this.attempt("Starting", async ({ signal, onProgress }) => {
      const body = { ...draft, ...this.settings.read(), source: source.id, reference: draft.reference?.id };
      const showProgress = (progress) => {
        onProgress(progress);
        if (progress.preview) this.#viewer.showEarly(progress.preview);
      };
      const step = { ...(await job(inVisit("edits"), { body, signal, onProgress: showProgress })), draft };
      this.#history.put(index + 1, step);
      const { instruction } = this.#composer.draft;
      this.#composer.draft = instruction === typed ? {} : { instruction }; // what was typed meanwhile stays
      await this.#showStep({ frame: step.frame, wipe: step.wipe });
      this.announce(`Done in ${preciseSpan(step.seconds)}. ${step.understood.join(". ")}`);
    });
    this.#viewer.showEarly(null);
    this.#composer.focus();
  }

  /** Going back offers the edit that was undone, to change and run again, unless something else has been typed. */
  #goTo(index) {
    const history = this.#history;
    const offered = history.steps[history.cursor + 1]?.draft.instruction;
    if (["", offered].includes(this.#composer.draft.instruction)) {
      this.#composer.draft = history.steps[index + 1]?.draft ?? {};
    }
    history.moveTo(index);
    this.notice.clear();
    this.#showStep({ wipe: history.current.wipe }).catch(this.onFailure);
  }

  #reveal({ frame }) {
    if (!isOn(this.parts.showChosen)) this.parts.showChosen.click();
    this.#viewer.player.seek(frame);
  }

  forget() {
    this.#viewer.clear();
    this.#history.truncate(0);
    this.#composer.draft = {};
    this.showControls();
  }

  async #showStep({ frame = this.#viewer.player.frame, wipe } = {}) {
    const { current: step, previous: source } = this.#history;
    const { showRegion, showChosen, views, fileName, fileFacts } = this.parts;
    const region = isOn(showRegion) ? step.region : null;
    await this.#viewer.show({ after: step.media, before: source?.media, region, frame, wipe });
    if (step !== this.#history.current) return;
    const { name, width, height, times, duration } = step.media;
    fileName.textContent = name;
    fileFacts.textContent = `${width} × ${height}${times.length > 1 ? `, ${preciseSpan(duration)}` : ""}`;
    views.hidden = !source;
    showChosen.hidden = !step.chosen?.length;
    this.#boxes.show(step.chosen ?? []);
    this.#report.show(step, source);
    this.#composer.follow(step);
    this.showControls();
  }

  showControls() {
    const { parts } = this;
    const { steps, cursor } = this.#history;
    const { isBusy } = this.progress;
    super.showControls();
    parts.historyCard.hidden = steps.length < 2;
    parts.undo.disabled = isBusy || cursor < 1;
    parts.redo.disabled = isBusy || cursor === steps.length - 1;
    parts.run.disabled = parts.retry.disabled = parts.attach.disabled = isBusy;
    parts.history.inert = this.#viewer.overlay.inert = isBusy;
  }
}
