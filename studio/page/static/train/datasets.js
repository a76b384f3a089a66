import { element, setText } from "../dom.js";
import { counted, number } from "../format.js";

/** Any number of datasets for a recipe or, where its stages name several, one dataset for each name. */
export class DatasetChoice {
  #datasets = [];
  #ticked = new Set();
  #standIns = new Map();
  #isTouched = false; // until then, the choice follows the datasets as they come
  #preferred = null;
  #counters = [];
  #recipe;
  #parts;

  constructor(parts) {
    this.#parts = parts;
    parts.datasets.addEventListener("input", ({ target }) => {
      this.#isTouched = true;
      if (target.type !== "checkbox") this.#standIns.set(target.name, target.value);
      else if (target.checked) this.#ticked.add(target.value);
      else this.#ticked.delete(target.value);
    });
  }

  setRecipe(recipe) {
    this.#recipe = recipe;
    this.#isTouched = false;
    this.#parts.unreviewed.checked = recipe.unreviewed;
    this.#draw();
  }

  /** Suggests this dataset, now or once it is listed, in place of the one with most accepted pairs. */
  prefer(name) {
    this.#preferred = name;
    this.#isTouched = false;
    if (this.#recipe) this.#draw();
  }

  list(datasets) {
    const names = (all) => JSON.stringify(all.map(({ name }) => name));
    const areSame = names(datasets) === names(this.#datasets);
    this.#datasets = datasets;
    if (!(areSame && this.#isTouched)) this.#draw();
  }

  read() {
    const chosen = (selector) => [...this.#parts.datasets.querySelectorAll(selector)];
    return {
      datasets: chosen("input:checked").map(({ value }) => value),
      stand_ins: Object.fromEntries(chosen("select").map(({ name, value }) => [name, value])),
      unreviewed: this.#parts.unreviewed.checked,
    };
  }

  /** Says how many pairs of each dataset the run would use. */
  count() {
    const takesAll = this.#parts.unreviewed.checked;
    for (const [node, name, prefix] of this.#counters) {
      const { accepted, unreviewed } = this.#datasets.find((dataset) => dataset.name === name);
      const some = `${number(accepted)} of ${counted(accepted + unreviewed, "pair")}`;
      setText(node, prefix + (takesAll || !unreviewed ? counted(accepted + unreviewed, "pair") : some));
      node.title = `${number(accepted)} accepted, ${number(unreviewed)} unreviewed`;
    }
    this.#parts.unreviewedRow.hidden = !this.#datasets.some(({ unreviewed }) => unreviewed);
  }

  #draw() {
    const { data, dataTitle, datasets } = this.#parts;
    const { namesToFill, takesDatasets, isLive } = this.#recipe;
    if (!this.#isTouched) this.#suggest();
    this.#counters = [];
    const rows = namesToFill.length ? namesToFill.map(this.#menu) : takesDatasets ? this.#datasets.map(this.#box) : [];
    datasets.replaceChildren(...rows);
    data.hidden = !rows.length;
    setText(dataTitle, isLive ? "Datasets, besides live collages" : "Datasets");
  }

  /** A dataset of the name that the recipe gives; or, if it cannot do without, the one with most accepted pairs. */
  #suggest() {
    const best = this.#datasets.toSorted((a, b) => b.accepted - a.accepted || b.unreviewed - a.unreviewed)[0];
    const preferred = this.#datasets.find(({ name }) => name === this.#preferred);
    const suggested = preferred ?? (this.#recipe.isLive ? null : best);
    this.#ticked = new Set(suggested ? [suggested.name] : []);
    this.#standIns = new Map(this.#datasets.map(({ name }) => [name.toLowerCase(), name]));
  }

  #box = ({ name }) => {
    const box = element("input", { type: "checkbox", value: name, checked: this.#ticked.has(name) });
    const count = element("span", { className: "small" });
    this.#counters.push([count, name, ""]);
    return element("label", { className: "check" }, box, element("p", { title: name }, name), count);
  };

  #menu = (wanted) => {
    const select = element("select", { name: wanted, ariaLabel: wanted }, new Option("None", ""));
    for (const { name } of this.#datasets) {
      select.append(new Option("", name, false, name === this.#standIns.get(wanted)));
      this.#counters.push([select.lastChild, name, `${name} · `]);
    }
    return element("label", { className: "stand-in small" }, wanted, select);
  };
}
