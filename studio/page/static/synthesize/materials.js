import { clipBadge } from "../cards.js";
import { confirmDeletion } from "../dialog.js";
import { element, keepInStep, parts, setText } from "../dom.js";
import { counted, number } from "../format.js";
import { offerPicks } from "../intake.js";
import { address, request } from "../server.js";
import { onBatchPicked } from "../uploads.js";
import { Inspector } from "./inspector.js";

const PAGE = 60;
const MOST_AT_ONCE = 480;
const FEW_OBJECTS = 8; // with fewer, the starter materials are still worth offering
const TYPING_MILLISECONDS = 200;
const SHELVES = {
  objects: { noun: "object", loss: "", none: "No whole object was found yet. A transparent PNG always works." },
  photos: { noun: "background", loss: "Their objects go too. ", none: "Add a photo or a clip to put the objects on." },
};

/** The library: its objects, and the photos and clips that they are put on. */
export class Materials {
  #shelf = "objects";
  #wanted = PAGE;
  #items = [];
  #selected = new Set();
  #looks = 0;
  #parts;
  #inspector;
  #onFailure;

  constructor(section, { onFailure, onBatch, onStarter, inspector }) {
    this.element = section;
    this.#onFailure = onFailure;
    this.#inspector = new Inspector(inspector);
    const { words, more, selectAll, selectNone, remove, files, folder } = (this.#parts = parts(section));
    const each = (attribute, listener) => {
      for (const button of section.querySelectorAll(`[data-${attribute}]`)) {
        button.onclick = () => listener(button.dataset[attribute]);
      }
    };
    offerPicks(section, this.#parts);
    each("starter", onStarter);
    each("shelf", (shelf) => this.#turnTo(shelf));
    for (const input of [files, folder]) onBatchPicked(input, onBatch);
    let typing;
    words.oninput = () => {
      clearTimeout(typing);
      typing = setTimeout(() => this.#turnTo(this.#shelf), TYPING_MILLISECONDS);
    };
    more.onclick = () => {
      this.#wanted += PAGE;
      this.refresh();
    };
    selectAll.onclick = () => this.#select(this.#items.map(({ id }) => id));
    selectNone.onclick = () => this.#select([]);
    remove.onclick = () => this.#remove(this.#shelf, [...this.#selected]);
  }

  async refresh() {
    const look = ++this.#looks;
    try {
      const [counts, page] = await Promise.all([request("synthesize/materials"), this.#fetch()]);
      if (look === this.#looks) this.#show(counts, page);
    } catch (failure) {
      this.#onFailure(failure);
    }
  }

  async #fetch() {
    const items = new Map();
    for (let offset = 0; ; offset += MOST_AT_ONCE) {
      const limit = Math.min(this.#wanted - offset, MOST_AT_ONCE);
      const query = new URLSearchParams({ words: this.#parts.words.value, offset, limit });
      const { items: found, total } = await request(`synthesize/materials/${this.#shelf}?${query}`);
      for (const item of found) items.set(item.id, item);
      if (offset + limit >= Math.min(this.#wanted, total)) return { items: [...items.values()], total };
    }
  }

  #turnTo(shelf) {
    this.#shelf = shelf;
    this.#wanted = PAGE;
    this.#select([]);
    this.refresh();
  }

  #show(counts, { items, total }) {
    const { empty, stock, tiles, nothing, more, words, starterToo } = this.#parts;
    const shelf = this.#shelf;
    stock.hidden = counts.objects + counts.photos === 0;
    empty.hidden = !stock.hidden;
    for (const button of this.element.querySelectorAll("[data-shelf]")) {
      button.ariaPressed = button.dataset.shelf === shelf;
      setText(this.#parts[button.dataset.shelf], number(counts[button.dataset.shelf]));
    }
    this.#items = items;
    tiles.dataset.holds = shelf;
    const nodes = keepInStep(tiles, items, ({ id }) => `${shelf}/${id}`, (item) => this.#tile(shelf, item));
    nodes.forEach((node, index) => {
      const { name, caption } = items[index];
      setText(node.querySelector(".title"), name);
      setText(node.querySelector(".facts"), caption === name ? "" : caption);
      node.querySelector("input").ariaLabel = `Select ${name}`;
    });
    setText(nothing, total ? "" : words.value.trim() ? "Nothing has those words." : SHELVES[shelf].none);
    more.hidden = items.length >= total;
    starterToo.hidden = counts.objects >= FEW_OBJECTS && counts.photos > 0;
    this.#select(items.map(({ id }) => id).filter((id) => this.#selected.has(id)));
  }

  #tile(shelf, { id, frames }) {
    const path = `synthesize/materials/${shelf}/${id}`;
    const picture = element("img", { alt: "", loading: "lazy", src: address(`${path}/picture/256`) });
    const onclick = () =>
      this.#inspector.open(path, this.#items.find((item) => item.id === id), {
        isNamed: shelf === "objects",
        onSaved: () => this.refresh(),
        onRemove: (done) => this.#remove(shelf, [id], done),
      });
    const onchange = () => this.#select(this.#selected.delete(id) ? this.#selected : this.#selected.add(id));
    const button = element(
      "button",
      { type: "button", className: "tile", onclick },
      element("span", { className: "sides" }, picture, ...clipBadge({ frames })),
      element("span", { className: "title" }),
      element("span", { className: "facts subdued small" }),
    );
    return element("li", {}, button, element("input", { type: "checkbox", value: id, onchange }));
  }

  #select(ids) {
    const { tiles, selection, selected } = this.#parts;
    this.#selected = new Set(ids);
    for (const box of tiles.querySelectorAll("input")) box.checked = this.#selected.has(Number(box.value));
    selection.hidden = !this.#selected.size;
    setText(selected, `${this.#selected.size} selected`);
  }

  #remove(shelf, ids, done = () => {}) {
    const { noun, loss } = SHELVES[shelf];
    const consequence = `${loss}Your own files, and pairs already made, stay.`;
    confirmDeletion(this.element, `Delete ${counted(ids.length, noun)}?`, consequence, async () => {
      await request(`synthesize/materials/${shelf}`, { method: "DELETE", body: ids });
      done();
      // What had the focus is gone.
      const first = () => this.element.querySelector(":scope > div:not([hidden]) button");
      this.refresh().then(() => first().focus({ preventScroll: true }));
    });
  }
}
