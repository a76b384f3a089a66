// The admin's third view of a dataset: agreement, acceptance, what need not be reviewed, and the log.

import { element, parts } from "../dom.js";
import { Notice } from "../notice.js";
import { address, request } from "../server.js";
import { AgreementCard } from "./insights-agreement.js";
import { AcceptanceCard } from "./insights-charts.js";
import { LessCard } from "./insights-less.js";

const LOG = `
  <div class="grow">
    <h2>Verdict log</h2>
    <p class="subdued">Every verdict and every undo, with who, when and how long.</p>
  </div>
  <div class="row">
    <a class="button" data-part="csv" data-icon="download" download>CSV</a>
    <a class="button" data-part="jsonl" data-icon="download" download>JSON Lines</a>
  </div>`;

/** `onSettle(pairIds, index)` opens pairs for rulings. `onChange()` hears that the queue has changed. */
export class Insights {
  #notice = new Notice();
  #links;
  #cards;
  #dataset;

  constructor({ onSettle, onChange }) {
    const log = element("section", { className: "card row log", innerHTML: LOG });
    const desk = {
      ask: (path, options) => request(`review/datasets/${this.#dataset.id}/${path}`, options),
      attempt: (work) => this.#notice.attempt(work),
      dataset: () => this.#dataset,
      changed: () => {
        onChange();
        if (this.element.checkVisibility()) this.show(this.#dataset);
      },
    };
    this.#links = parts(log);
    this.#cards = [new LessCard(desk), new AgreementCard(desk, onSettle), new AcceptanceCard(desk)];
    const cards = this.#cards.map((card) => card.element);
    this.element = element("div", { className: "insight-cards" }, this.#notice.element, ...cards, log);
  }

  show(dataset) {
    const isAnother = dataset.id !== this.#dataset?.id;
    this.#dataset = dataset;
    for (const [form, link] of Object.entries(this.#links)) {
      link.href = address(`review/datasets/${dataset.id}/insights/log.${form}`);
    }
    for (const card of this.#cards) this.#notice.attempt(() => card.refresh(isAnother));
  }
}
