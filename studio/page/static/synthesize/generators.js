import { element, parts, setText } from "../dom.js";
import { Download, modelPath } from "../download.js";
import { offerPicks } from "../intake.js";
import { refusal, request } from "../server.js";
import { onBatchPicked } from "../uploads.js";

const PHOTO_EXAMPLES = ["a brown dog running on a beach", "a woman reading in a café", "a red tram crossing a bridge"];

const within = (folder, batch) => batch.map(({ name, file }) => ({ name: `${folder}/${name}`, file }));

/** Which generator makes the pairs, and of what. The form beside it says how many. */
export class Generators {
  #facts = null;
  #shown = "";
  #media = [];
  #upscaler = [];
  #typed = {}; // captions of the drawn world are no use to the others
  #fetching;
  #hooks;
  #parts;
  chosen = null;

  constructor(section, hooks) {
    this.element = section;
    this.#hooks = hooks;
    const { captions, list, folder, weights, example, forgetMedia, forgetUpscaler } = (this.#parts = parts(section));
    this.#fetching = new Download(this.#parts.messages);
    this.#parts.download.onclick = () => this.#download(this.chosen);
    offerPicks(section, this.#parts);
    const hold = (keep) => (batch) => {
      keep(batch);
      this.#showFiles();
    };
    onBatchPicked(list, (batch) => this.take(batch));
    onBatchPicked(folder, (batch) => this.take(batch));
    onBatchPicked(weights, hold((batch) => (this.#upscaler = batch)));
    forgetMedia.onclick = hold(() => (this.#media = []));
    forgetUpscaler.onclick = hold(() => (this.#upscaler = []));
    example.onclick = () => (captions.value = (this.chosen.isDrawn ? this.#facts.examples : PHOTO_EXAMPLES).join("\n"));
    section.firstElementChild.onsubmit = (event) => event.preventDefault();
  }

  /** A generator may have been downloaded since the last look. */
  async refresh() {
    try {
      this.#facts = await request("synthesize/generators");
    } catch (failure) {
      return this.#hooks.onFailure(failure);
    }
    const { generators } = this.#facts;
    const chosen = generators.find(({ name }) => name === this.chosen?.name) ?? generators[0];
    if (this.#shown !== (this.#shown = JSON.stringify(generators))) {
      this.#parts.cards.replaceChildren(...generators.map((row) => this.#card(row, row === chosen)));
    }
    this.#choose(chosen);
  }

  /** One text file is a list of captions, and anything else is to be captioned. */
  async take(batch) {
    const isList = batch.length === 1 && /\.txt$/i.test(batch[0].name);
    if (isList) this.#parts.captions.value = await batch[0].file.text();
    this.#media = isList ? [] : batch;
    if (!isList && this.chosen.isDrawn) {
      const message = "The compact generator cannot draw what photos show. Choose another generator for these.";
      this.#hooks.onFailure(refusal(message));
    }
    this.#showFiles();
  }

  /** The choices and the files of a job, or null if a field needs attention. */
  order() {
    const { captions, edits, layers, settings } = this.#parts;
    if (!edits.checkValidity() || !layers.checkValidity()) {
      settings.open = true;
      this.element.firstElementChild.reportValidity();
      return null;
    }
    if (!this.chosen.isHere) {
      throw refusal(`Download ${this.chosen.name} first, or choose compact.`);
    }
    const typed = captions.value.trim() ? [{ name: "captions.txt", file: new Blob([captions.value]) }] : [];
    const subjects = this.#usesMedia ? within("media", this.#media) : typed;
    return {
      choice: { generator: this.chosen.name, edits: edits.valueAsNumber, layers: layers.value ? +layers.value : null },
      batch: [...subjects, ...within("upscaler", this.#upscaler)],
    };
  }

  get #usesMedia() {
    return this.#media.length > 0 && !this.chosen.isDrawn;
  }

  #card(row, checked) {
    const makes = row.isDrawn ? "Coloured shapes only" : row.kinds.clips ? "Photographic clips" : "Photographs";
    const cost = row.isDrawn ? "Included" : row.isHere ? "Downloaded" : `${row.gigabytes} GB download`;
    const onchange = () => this.#choose(row);
    return element(
      "label",
      {},
      element("input", { type: "radio", name: "generator", checked, onchange }),
      element("b", {}, row.name),
      element("span", { className: "chip" }, makes),
      element("span", { className: "small" }, row.summary),
      element("span", { className: "subdued small" }, `${cost} · ${row.licence}`),
    );
  }

  #choose(row) {
    const { captions, about, download, layers, pickFolder, how } = this.#parts;
    const { limits, writer } = this.#facts;
    if (this.chosen) this.#typed[this.chosen.isDrawn] = captions.value;
    this.chosen = row;
    captions.value = this.#typed[row.isDrawn] ?? "";
    const otherwise = row.isDrawn ? "random scenes" : "your materials’ captions";
    captions.placeholder = `One on each line. Left empty: ${otherwise}.`;
    layers.placeholder = row.layers;
    pickFolder.hidden = row.isDrawn;
    const missing = `Not downloaded yet: about ${row.gigabytes} GB, and it needs a GPU.`;
    setText(about, row.isDrawn ? `${limits} For photographs, choose shuttle or wan.` : missing);
    this.#parts.limits.hidden = row.isHere && !row.isDrawn;
    download.hidden = row.isHere || this.#fetching.isBusy;
    const author = writer ? `They are sent to ${writer}, which writes` : "A language model on this machine writes";
    setText(how, `${row.isDrawn ? "The scene grammar writes" : author} several edits for each.`);
    this.#showFiles();
    this.#hooks.onChoose(row);
  }

  async #download({ name }) {
    this.#parts.download.hidden = true;
    await this.#fetching.run(`Downloading ${name}`, modelPath(name));
    await this.refresh();
  }

  #showFiles() {
    const { captions, media, mediaName, upscaler, upscalerName, pickUpscaler, example } = this.#parts;
    media.hidden = !this.#usesMedia;
    captions.hidden = example.hidden = this.#usesMedia;
    setText(mediaName, `Captions of ${this.#media.label}`);
    pickUpscaler.hidden = this.#upscaler.length > 0;
    upscaler.hidden = !pickUpscaler.hidden;
    setText(upscalerName, this.#upscaler.label ?? "");
  }
}
