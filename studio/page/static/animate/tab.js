import { Bench } from "../bench/bench.js";
import { listExamples } from "../bench/examples.js";
import { element, setText } from "../dom.js";
import { handOver } from "../handover.js";
import { onPicked } from "../intake.js";
import { cancelled } from "../server.js";
import { ensureVisit, mediaAddress } from "../visit.js";
import { ClipPane } from "./clip.js";
import { Composer } from "./composer.js";
import { EndpointPane } from "./endpoint.js";
import { Recipe } from "./recipe.js";
import { Work } from "./work.js";

const STACKED_FROM = 1.9; // wider pictures are larger one above the other

export function mount(panel) {
  return new AnimateTab(panel).start();
}

/** Ties the tab's pieces together: a picture, then its endpoint and support, then clips. */
class AnimateTab extends Bench {
  #work = null;
  #maker = null; // which generator would make the goal's clip, or why none would
  #stepping = null;
  #isAside = false;
  #composer;
  #recipe;
  #endpoint;
  #clip;

  constructor(panel) {
    super(panel);
    const { parts } = this;
    this.#composer = new Composer(parts);
    this.#recipe = new Recipe(parts, () => this.#onRecipe());
    this.#endpoint = new EndpointPane(parts, this.onFailure);
    this.#clip = new ClipPane(parts, { onFailure: this.onFailure, onDownloaded: () => this.#onDownloaded() });
    panel.addEventListener("shown", () => this.#clip.pause()); // leaving stopped only its video
    this.#listen();
    this.showControls();
  }

  get isOpen() {
    return this.#work !== null;
  }

  async start() {
    await this.#recipe.refresh();
    await listExamples(this.parts.examples, "animate/examples", (example) => this.#tryExample(example));
  }

  #listen() {
    const { parts } = this;
    onPicked(parts.endpointFile, (file) => this.#attach(file));
    parts.phrases.onsubmit = (event) => {
      event.preventDefault();
      this.#animate({ afresh: true });
    };
    parts.makeClip.onclick = () => this.#step((watch) => this.#showClip(watch, { isWanted: true }));
    parts.repaint.onclick = async () => (await this.#step(() => this.#startPainting())) && parts.done.focus();
    parts.done.onclick = async () => (await this.#step((watch) => this.#showClip(watch))) && parts.repaint.focus();
    parts.compare.onclick = () => this.#step(() => this.#compare());
    parts.settings.addEventListener("toggle", () => this.#recipe.refresh().catch(this.onFailure));
  }

  submit() {
    this.#animate();
  }

  onKey(event) {
    const { undo, done } = this.parts;
    const { isPainting } = this.#endpoint;
    if (event.key === "Escape" && isPainting) done.click();
    const isUndo = (event.ctrlKey || event.metaKey) && !event.shiftKey && event.key.toLowerCase() === "z";
    if (isUndo && isPainting && !event.target.matches("input:not([type=range])")) {
      event.preventDefault();
      undo.click();
    }
  }

  /**
   * Work on the open picture. Any painting is taken in first, so that it is never lost or left out.
   * An aside leaves the buttons on, since pressing one is often what ends the typing of a setting.
   */
  async #step(work, { isAside = false } = {}) {
    if (this.#isAside) await this.#stepping;
    if (this.progress.isBusy || !this.#work) return false;
    this.#isAside = isAside;
    this.#stepping = this.attempt("Starting", async (watch) => {
      if (this.#endpoint.isPainting) {
        await this.#work.repaint(this.#endpoint.marks, watch);
        await this.#showGoal();
      }
      await work(watch);
    });
    return this.#stepping;
  }

  openFile(file) {
    return this.#open(file.name, (watch) => Work.ofFile(file, watch));
  }

  async #tryExample({ name, instruction }) {
    if (!(await this.#open("the example", (watch) => Work.ofExample(name, watch)))) return;
    this.#composer.draft = { prompt: instruction };
    await this.#animate();
  }

  #open(name, begin) {
    this.#isAside = false;
    return this.attempt(`Opening ${name}`, async (watch) => {
      const { fileName, fileFacts, panes } = this.parts;
      if (!(await ensureVisit())) this.forget();
      const work = await begin(watch);
      const { name: opened, size, width, isDrawn } = work.picture;
      this.#work?.close();
      this.#work = work;
      this.#composer.draft = { prompt: this.#composer.draft.prompt };
      this.#composer.isDrawn = isDrawn;
      setText(fileName, opened);
      setText(fileFacts, `${size.join(" × ")}${width > size[0] ? ", enlarged" : ""}`);
      panes.classList.toggle("stacked", size[0] / size[1] > STACKED_FROM);
      await this.#showGoal();
      this.#composer.focus();
      this.announce(`Opened ${opened}.`);
    });
  }

  async #attach(file) {
    const attach = async (watch) => this.#composer.attach(await this.#work.attach(file, watch));
    if (!(await this.#step(attach))) return;
    if (this.#composer.draft.prompt) await this.#animate();
    else this.#composer.focus();
  }

  /** A new endpoint waits to be looked at, unless its clip is quick. The same draft again goes on to the clip. */
  #animate({ afresh = false } = {}) {
    return this.#step(async (watch) => {
      const [{ draft }, settings] = [this.#composer, this.settings.read()];
      const isKept = !afresh && this.#work.hasGoalOf(draft, settings.editor);
      if (!isKept) {
        await this.#work.makeGoal(draft, settings, watch);
        await this.#showGoal();
        this.parts.endpointPane.scrollIntoView({ block: "nearest" });
        this.announce("The endpoint is ready.");
      }
      await this.#showClip(watch, { isWanted: isKept });
    });
  }

  async #onRecipe() {
    await this.#stepping; // a choice made during other work follows it
    if (this.#work?.goal) await this.#step((watch) => this.#showClip(watch), { isAside: true });
  }

  async #onDownloaded() {
    await this.#recipe.refresh().catch(this.onFailure);
    await this.#onRecipe();
  }

  #startPainting() {
    this.#clip.pause();
    this.#endpoint.isPainting = true;
  }

  #compare() {
    const { goal } = this.#work;
    handOver("compare", { goal, thumbnail: mediaAddress(goal.found, "thumbnail"), ...this.#recipe.read() });
  }

  #restore(clip) {
    return this.#step(async (watch) => {
      this.#work.use(clip.goal);
      this.#composer.draft = clip.goal.draft;
      this.#recipe.write(clip.recipe);
      await this.#showGoal();
      await this.#showClip(watch);
    });
  }

  close() {
    this.#work?.close();
    super.close();
  }

  forget() {
    this.#work = null;
    this.#endpoint.clear();
    this.#clip.show(null);
    this.#composer.draft = {};
    this.showControls();
  }

  /** Cancel does not cut this short, or the tab would show one goal and use another. */
  async #showGoal() {
    const work = this.#work;
    this.#maker = work.goal && (await work.makerFor(this.#recipe.generator));
    if (work !== this.#work) throw cancelled();
    await Promise.all([this.#endpoint.show(work.picture, work.goal), this.#clip.show(null, this.#maker)]);
    if (work !== this.#work) throw cancelled();
    this.#listClips(null);
    this.showControls();
  }

  /** The clip of the present goal and recipe. It is made if it is wanted or quick, and only once. */
  async #showClip(watch, { isWanted = false } = {}) {
    const [work, recipe] = [this.#work, this.#recipe.read()];
    const maker = (this.#maker = await work.makerFor(recipe.generator));
    try {
      if (!work.clipOf(recipe) && maker.name && (isWanted || maker.isQuick)) {
        this.#clip.showMaking(recipe.mode);
        await work.makeClip(recipe, watch);
        this.announce(`The ${recipe.mode} clip is ready.`);
      }
    } finally {
      if (work === this.#work) {
        this.#listClips(work.clipOf(recipe));
        await this.#clip.show(work.clipOf(recipe), maker);
      }
    }
  }

  #listClips(current) {
    const row = (clip) => {
      const { goal, recipe } = clip;
      const picture = element("img", { src: mediaAddress(goal.found, "thumbnail"), alt: "" });
      const about = [recipe.mode, `seed ${recipe.seed}`, goal.id !== goal.found.id && "repainted"].filter(Boolean);
      const label = element("span", {}, about.join(", "), element("small", { className: "subdued" }, goal.prompt));
      const button = element("button", { className: "quiet", onclick: () => this.#restore(clip) }, picture, label);
      button.ariaCurrent = clip === current ? "true" : null;
      return element("li", {}, button);
    };
    const { clips } = this.#work;
    this.parts.clips.replaceChildren(...clips.toReversed().map(row));
    this.parts.clipsCard.hidden = clips.length < (current ? 2 : 1);
  }

  showControls() {
    const { parts } = this;
    const isBusy = this.progress.isBusy && !this.#isAside;
    const goal = this.#work?.goal;
    super.showControls();
    parts.clipPane.hidden = !goal || this.#endpoint.isPainting;
    parts.remake.parentElement.hidden = !goal;
    parts.clipActions.hidden = !goal || (!this.#maker?.name && parts.download.hidden);
    for (const name of ["run", "attach", "remake", "makeClip", "compare", "repaint", "done"]) {
      parts[name].disabled = isBusy;
    }
    parts.clips.inert = isBusy;
    setText(parts.hint, this.#hint());
  }

  #hint() {
    if (this.#endpoint.isPainting) return "Paint what must end as it does here. The dimmed part stays free to move.";
    if (this.#work?.goal) return "The outline is the support. In partial mode, only that is made to end like this.";
    if (this.#work?.picture.isDrawn) return "A shape can turn another colour, move left or right, appear or vanish.";
    return "Such as “the bus turns purple”, “the dog vanishes” or “the cup moves left”.";
  }
}
