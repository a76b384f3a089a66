import { Attachment } from "../bench/attachment.js";
import { TOUCH } from "../device.js";
import { setText } from "../dom.js";
import { request } from "../server.js";

const PAUSE_MILLISECONDS = 200;
const PHRASES = ["object", "edit"];

/** What the next endpoint will be made from: the prompt with its phrases, or an upload. Together they are a draft. */
export class Composer {
  #parts;
  #endpoint;
  #corrections = {}; // they last until the prompt changes
  #isDrawn = false;
  #timer;

  constructor(parts) {
    this.#parts = parts;
    this.#endpoint = new Attachment(parts.endpointChip, () => this.#describe());
    parts.prompt.oninput = () => {
      this.#corrections = {};
      clearTimeout(this.#timer);
      this.#timer = setTimeout(() => this.#findPhrases(), PAUSE_MILLISECONDS);
    };
    for (const name of PHRASES) parts[name].oninput = () => (this.#corrections[name] = parts[name].value.trim());
    for (const menu of [parts.editor, parts.wantedRoute]) menu.addEventListener("change", () => this.#describe());
  }

  get draft() {
    const { object = "", edit = "" } = this.#corrections;
    const { prompt, wantedRoute } = this.#parts;
    const endpoint = this.#endpoint.media;
    return { prompt: prompt.value.trim(), object, edit, endpoint, route: (!endpoint && wantedRoute.value) || null };
  }

  set draft({ prompt = "", object = "", edit = "", endpoint = null, route = this.draft.route }) {
    this.#parts.wantedRoute.value = route ?? "";
    this.#parts.prompt.value = prompt;
    this.#corrections = { object, edit };
    this.attach(endpoint);
    this.#findPhrases();
  }

  set isDrawn(isDrawn) {
    this.#isDrawn = isDrawn;
    this.#describe();
  }

  attach(endpoint) {
    this.#endpoint.show(endpoint);
    this.#describe();
  }

  focus() {
    if (!TOUCH.matches) this.#parts.prompt.focus({ preventScroll: true }); // a keyboard would cover the picture
  }

  async #findPhrases() {
    const { prompt } = this.draft;
    // A prompt that cannot be read has no phrases. Animate says what is wrong with it.
    const found = prompt && (await request("animate/phrases", { method: "POST", body: { prompt } }).catch(() => null));
    if (prompt !== this.draft.prompt) return;
    for (const name of PHRASES) this.#parts[name].value = this.#corrections[name] || found?.[name] || "";
  }

  #describe() {
    const { object, edit, editor, phrasesNote } = this.#parts;
    const { route, endpoint } = this.draft;
    const isRedrawn = this.#isDrawn && ["", "auto"].includes(editor.value) && [null, "region"].includes(route);
    object.disabled = edit.disabled = isRedrawn || Boolean(endpoint);
    const unused = `${endpoint ? "Your own endpoint" : "Redrawing a drawn picture"} needs no phrases.`;
    setText(phrasesNote, object.disabled ? unused : "Taken from the prompt. Correct them if they are wrong.");
  }
}
