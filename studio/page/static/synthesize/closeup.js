import { STILLNESS } from "../device.js";
import { Dialog } from "../dialog.js";
import { element, isOn, onToggle } from "../dom.js";
import { Viewer } from "../viewer/viewer.js";
import { discard, ensureVisit } from "../visit.js";

/** One pair of a list at a time, under the before-and-after slider. */
export class Closeup {
  #dialog;
  #viewer;
  #loading = null;
  #view = {};
  #step;

  constructor(dialog) {
    this.#dialog = new Dialog(dialog);
    this.#viewer = new Viewer({ onFailure: this.#onFailure });
    const { viewport, previous, next, showRegion } = this.#dialog.parts;
    viewport.append(this.#viewer.element);
    previous.onclick = () => this.#step(-1);
    next.onclick = () => this.#step(1);
    onToggle(showRegion, () => this.#draw({ frame: this.#viewer.player.frame }).catch(this.#onFailure));
    dialog.onkeydown = (event) => {
      const by = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
      if (by && !event.target.matches("input, [role=slider]")) this.#step(by);
    };
    dialog.onclose = () => {
      this.#loading?.abort();
      this.#viewer.clear();
      this.#hold({});
    };
  }

  #onFailure = (failure) => this.#dialog.element.open && this.#dialog.notice.show(failure);

  /** `load(pair, signal)` opens a pair on the server. */
  open(pairs, index, load) {
    this.#step = (by) => this.#show(pairs[(index = (index + by + pairs.length) % pairs.length)], load);
    this.#viewer.element.hidden = true;
    this.#dialog.open();
    this.#step(0);
  }

  async #show(pair, load) {
    const { instruction, captions, viewport, showRegion } = this.#dialog.parts;
    this.#loading?.abort();
    const { signal } = (this.#loading = new AbortController());
    this.#dialog.notice.clear();
    instruction.textContent = pair.instruction;
    viewport.ariaBusy = true;
    try {
      await ensureVisit();
      const { view, wipe, sourceCaption, targetCaption } = await load(pair, signal);
      this.#viewer.clear();
      this.#hold(view);
      showRegion.disabled = !view.region;
      const rows = Object.entries({ Before: sourceCaption, After: targetCaption }).filter(([, text]) => text);
      captions.replaceChildren(...rows.flatMap(([side, text]) => [element("dt", {}, side), element("dd", {}, text)]));
      await this.#draw({ wipe });
      if (signal.aborted) return;
      this.#viewer.element.hidden = false;
      if (pair.frames > 1 && !STILLNESS.matches) this.#viewer.player.play();
    } catch (failure) {
      if (signal.aborted) return;
      this.#viewer.element.hidden = true;
      this.#onFailure(failure);
    }
    viewport.ariaBusy = false;
  }

  async #draw(options) {
    if (!this.#view.after) return;
    const region = isOn(this.#dialog.parts.showRegion) ? this.#view.region : null;
    await this.#viewer.show({ ...this.#view, region, ...options });
  }

  #hold(view) {
    Object.values(this.#view).forEach(discard);
    this.#view = view;
  }
}
