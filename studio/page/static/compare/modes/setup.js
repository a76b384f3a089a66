import { Sampling } from "../../animate/sampling.js";
import { counted } from "../../format.js";
import { handOver } from "../../handover.js";
import { mistake, request } from "../../server.js";
import { checkNotEmpty, onBatchPicked, uploadBatch } from "../../uploads.js";
import { Form, pills, pressedIn } from "../form.js";

/** The prompts and the modes of a comparison of modes. */
export class Setup extends Form {
  usualModes = [];
  #sampling = new Sampling();
  #modes = null; // those chosen, by name
  #goal = null;
  #slots = {}; // each { button, hint, batch }

  constructor(parts, start) {
    super(parts, start);
    parts.settings.append(this.#sampling.element);
    this.#sampling.element.dataset.origin = "goal files";
    for (const input of parts.form.querySelectorAll("[data-input]")) {
      const name = input.dataset.input;
      const button = parts.form.querySelector(`[data-slot=${name}]`);
      this.#slots[name] = { button, hint: button.lastElementChild.textContent, batch: null };
      button.onclick = () => input.click();
      onBatchPicked(input, (batch) => this.notice.attempt(() => this.#fill(name, batch)));
    }
    parts.dropAssertions.onclick = () => this.#fill("assertions", null);
    parts.toAnimate.onclick = () => handOver("animate");
    this.choose("drawn");
  }

  /** Lists the modes, and the editors and generators that there are now. */
  async refresh() {
    const [{ modes, generators }, { editors }] = await Promise.all([request("animate/choices"), request("editors")]);
    this.usualModes = modes.filter(({ isUsual }) => isUsual).map(({ name }) => name);
    this.#modes ??= new Set(this.usualModes);
    const offer = (select, names) =>
      select.replaceChildren(...names.map((name) => new Option(name, name, false, name === select.value)));
    const named = (rows) => rows.map(({ name }) => name);
    this.parts.modes.replaceChildren(...pills(modes, this.#modes));
    offer(this.parts.generator, ["auto", ...named(generators.filter(({ isHere }) => isHere))]);
    offer(this.parts.editor, named(editors.filter(({ ready }) => ready)));
  }

  /** Starts at once on what the Animate tab hands over. */
  propose({ goal, thumbnail, generator, seed, sampling, mode }) {
    const { parts } = this;
    this.#goal = goal;
    this.choose("goal");
    Object.assign(parts.picture, { src: thumbnail, hidden: false });
    parts.pictureName.textContent = goal.prompt;
    parts.seed.value = seed;
    parts.seeds.value = 1;
    this.#sampling.values = sampling;
    this.notice.attempt(async () => {
      await this.refresh();
      this.#modes = new Set([...this.usualModes, mode]);
      parts.generator.value = generator;
      await this.refresh();
      await this.submit();
    });
  }

  /** What was dropped on the page: TC-Bench's two files, first frames, or all together. */
  take(batch) {
    const slotOf = ({ name }) => (!/\.json$/i.test(name) ? "frames" : /assert/i.test(name) ? "assertions" : "prompts");
    const bare = ({ name, file }) => ({ name: name.split("/").at(-1), file });
    this.choose("files");
    for (const [slot, files] of Map.groupBy(batch, slotOf)) {
      const isFlat = slot !== "frames" || new Set(files.map(({ name }) => name.replace(/[^/]*$/, ""))).size === 1;
      this.#fill(slot, (isFlat ? files.map(bare) : files).slice(0, slot === "frames" ? Infinity : 1));
    }
  }

  #fill(name, batch) {
    const slot = this.#slots[name];
    if (batch) checkNotEmpty(batch);
    slot.batch = batch;
    slot.button.classList.toggle("filled", Boolean(batch));
    const label = batch && (name === "frames" ? counted(batch.length, "file") : batch[0].name);
    slot.button.lastElementChild.textContent = label ?? slot.hint;
    this.parts.dropAssertions.hidden = !this.#slots.assertions.batch;
  }

  send(watch) {
    const { modes, seeds, count, limit, seed, editor, generator } = this.parts;
    const task = { origin: this.origin, modes: pressedIn(modes), seeds: seeds.valueAsNumber };
    const how = { ...task, generator: generator.value, sampling: this.#sampling.values };
    if (task.origin === "drawn") {
      if (!count.value) throw mistake("Say how many prompts to draw.");
      return this.start({ ...task, label: "The drawn world", limit: count.valueAsNumber });
    }
    if (task.origin === "goal") {
      if (!this.#goal) throw mistake("Open a picture in the Animate tab, and press Compare there.");
      return this.start({ ...how, label: this.#goal.prompt, source: this.#goal.id, seed: seed.valueAsNumber });
    }
    const { prompts, frames } = this.#slots;
    if (!prompts.batch || !frames.batch) throw mistake("Choose the prompts file and the folder of first frames.");
    const files = Object.entries(this.#slots).flatMap(([slot, { batch }]) =>
      (batch ?? []).map(({ name, file }) => ({ name: `${slot}/${name}`, file })),
    );
    const rest = { label: prompts.batch[0].name, editor: editor.value, limit: limit.valueAsNumber || null };
    return uploadBatch(files, (source) => this.start({ ...how, ...rest, source }), watch);
  }
}
