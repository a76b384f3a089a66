// What the cards of the insights share.

import { element, parts } from "../dom.js";

export const note = (text) => element("p", { className: "subdued" }, text);

/** A card draws what its `load()` resolves to, unless a later load has begun. */
export class Card {
  #loads = 0;

  constructor(desk, className, markup) {
    this.desk = desk;
    this.element = element("section", { className: `card ${className}`, innerHTML: markup });
    this.parts = parts(this.element);
  }

  /** Another dataset's figures are hidden at once. This one's stay, out of reach, until the new ones come. */
  async refresh(isAnotherDataset = false) {
    const load = ++this.#loads;
    if (isAnotherDataset) this.element.classList.add("blank");
    this.element.ariaBusy = true;
    try {
      const loaded = await this.load();
      if (load !== this.#loads) return;
      this.draw(loaded);
      this.element.classList.remove("blank");
    } finally {
      if (load === this.#loads) this.element.ariaBusy = false;
    }
  }

  button(label, className, work) {
    const button = element("button", { type: "button", className }, label);
    button.onclick = async () => {
      button.disabled = true;
      await this.desk.attempt(work);
      button.disabled = false;
    };
    return button;
  }
}

export function table(label, heads, rows) {
  const head = element("tr", {}, ...heads.map((text) => element("th", { scope: "col" }, text)));
  const body = rows.map(([name, ...cells]) =>
    element("tr", {}, element("th", { scope: "row" }, name), ...cells.map((cell) => element("td", {}, cell))),
  );
  return element("table", { ariaLabel: label }, element("thead", {}, head), element("tbody", {}, ...body));
}
