import { element, icon } from "../dom.js";
import { mediaAddress } from "../visit.js";

/** A picture that goes with the prompt, shown as `chip`. */
export class Attachment {
  media = null;
  #chip;
  #picture = element("img", { alt: "" });
  #name = element("span");

  constructor(chip, onRemoved = () => {}) {
    const remove = element("button", { type: "button", className: "quiet" }, icon("close"));
    remove.ariaLabel = `Remove ${chip.dataset.holds}`;
    remove.onclick = () => {
      this.show(null);
      onRemoved();
    };
    this.#chip = chip;
    chip.append(this.#picture, this.#name, remove);
  }

  show(media) {
    this.media = media;
    this.#chip.hidden = !media;
    if (!media) return;
    this.#picture.src = mediaAddress(media, "thumbnail");
    this.#name.textContent = media.name;
  }
}
