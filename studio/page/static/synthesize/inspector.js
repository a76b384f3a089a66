import { Dialog } from "../dialog.js";
import { address, request } from "../server.js";

/** One material, large, with its words to fix. */
export class Inspector {
  #dialog;

  constructor(dialog) {
    this.#dialog = new Dialog(dialog);
  }

  open(path, item, { isNamed, onSaved, onRemove }) {
    const { picture, facts, nameField, name, caption, remove } = this.#dialog.parts;
    const { size, frames, licence, present } = item;
    picture.removeAttribute("src"); // or the last material would show until this one has loaded
    picture.src = address(`${path}/picture/960`);
    const extent = [size.join(" × "), frames > 1 && `${frames} frames`];
    const lines = isNamed ? extent : [item.name, ...extent, present.join(", "), licence];
    facts.textContent = lines.filter(Boolean).join(" · ");
    nameField.hidden = !isNamed;
    name.value = item.name;
    caption.value = item.caption;
    caption.placeholder = isNamed ? "Such as: brown dog lying down" : "Such as: a dog on a beach";
    remove.onclick = () => onRemove(() => this.#dialog.element.close());
    this.#dialog.open(async () => {
      // A caption that is left alone follows a new name.
      const changed = (field, old) => (field.value === old ? null : field.value);
      const body = { name: changed(name, item.name), caption: changed(caption, item.caption) };
      await request(path, { method: "PATCH", body });
      onSaved();
    });
  }
}
