import { element } from "../dom.js";
import { Download, modelPath } from "../download.js";
import { mistake, request } from "../server.js";

/** The folded-away choice of editor and seed, and the download of an editor that is not here yet. */
export class Settings {
  #parts;
  #editors = [];
  #mayDownload = false;
  #fetching;

  constructor(parts) {
    this.#parts = parts;
    this.#fetching = new Download(parts.settingsMessages);
    parts.editor.onchange = parts.seed.oninput = () => this.#describe();
    parts.downloadEditor.onclick = () => this.#download();
    parts.settings.ontoggle = () => parts.settings.open && this.#refresh();
    this.#refresh();
  }

  /** The editor and seed, or a Failure that opens the card where they can be put right. */
  read() {
    const { settings, seed } = this.#parts;
    const editor = this.#chosen;
    const refuse = (message) => {
      settings.open = true;
      throw mistake(message);
    };
    if (!seed.validity.valid) refuse(`The seed must be a whole number from 0 to ${seed.max}.`);
    if (editor?.ready === false) {
      const remedy = this.#mayDownload ? "download it or choose another" : "choose another";
      refuse(`${editor.name} is not here. Under Settings, ${remedy}.`);
    }
    return { editor: editor?.name, seed: seed.valueAsNumber || 0 };
  }

  /** At once, though the list may not have it yet. */
  choose(name) {
    this.#editors.push({ name });
    this.#parts.editor.append(new Option(name, name, false, true));
    this.#refresh();
  }

  get #chosen() {
    return this.#editors.find(({ name }) => name === this.#parts.editor.value);
  }

  async #refresh() {
    try {
      const { editors, mayDownload, default: usual } = await request("editors");
      const value = editors.find(({ name }) => name === this.#chosen?.name)?.name ?? usual;
      const option = ({ name, ready }) => element("option", { value: name }, ready ? name : `${name} (not downloaded)`);
      this.#editors = editors;
      this.#mayDownload = mayDownload;
      this.#parts.editor.replaceChildren(...editors.map(option));
      this.#parts.editor.value = value;
      this.#describe();
    } catch (failure) {
      this.#fetching.notice.show(failure);
    }
  }

  #describe() {
    const { settingsGist, editorSummary, needs, terms, downloadEditor, seed } = this.#parts;
    const { name, summary, ready, gigabytes, licence } = this.#chosen;
    settingsGist.textContent = seed.valueAsNumber ? `${name}, seed ${seed.value}` : name;
    editorSummary.textContent = summary;
    needs.hidden = ready;
    terms.textContent = `About ${gigabytes} GB. Licence: ${licence}.${this.#mayDownload ? "" : " Not in this demo."}`;
    downloadEditor.hidden = !this.#mayDownload || this.#fetching.isBusy;
    downloadEditor.ariaLabel = `Download ${name}`;
  }

  async #download() {
    const { name } = this.#chosen;
    const download = this.#fetching.run(`Downloading ${name}`, modelPath(name));
    this.#describe();
    await download;
    await this.#refresh();
  }
}
