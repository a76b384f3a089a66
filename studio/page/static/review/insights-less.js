// Less to review: scoring, the least certain first, deciding the confident pairs, and taking that back.

import { JobList, isActive } from "../background.js";
import { element, press } from "../dom.js";
import { counted, moment, number, percent } from "../format.js";
import { Card, note } from "./insights-card.js";

const AIMS = [0.8, 0.9, 0.95, 0.99];
const MARKUP = `
  <header>
    <h2>Less to review</h2>
    <p class="subdued" data-part="basis"></p>
  </header>
  <div class="step row" data-part="scoring"></div>
  <div class="step row" data-part="ordering"></div>
  <div class="step" data-part="deciding">
    <div class="row">
      <h3 class="grow">Decide the confident ones</h3>
      <div class="row">
        <span class="subdued" aria-hidden="true">How sure</span>
        <div class="segments" data-part="aims" role="group" aria-label="How sure it must be"></div>
      </div>
    </div>
    <div class="offers" data-part="offers"></div>
  </div>
  <ul class="step batches" data-part="batches" aria-label="Automatic verdicts"></ul>`;

const words = (title, text) => element("div", { className: "grow" }, element("h3", {}, title), note(text));
const roundedDown = (share) => `${Math.floor(1000 * share) / 10}%`; // a precision is never rounded up to 100%

export class LessCard extends Card {
  #aim = 0.9;
  #jobs;
  #scoringJobs;

  constructor(desk) {
    super(desk, "less", MARKUP);
    const onChange = (jobs) => {
      const isScoring = jobs.some((job) => isActive(job) && job.arguments.dataset === desk.dataset()?.name);
      this.parts.scoring.inert = isScoring;
    };
    this.#jobs = new JobList("insights", { onEnd: desk.changed });
    this.#scoringJobs = new JobList("scoring", { onEnd: desk.changed, onChange });
    this.element.append(this.#scoringJobs.element, this.#jobs.element);
    for (const aim of AIMS) {
      const choice = element("button", { type: "button", value: aim }, percent(aim));
      choice.onclick = () => {
        this.#aim = aim;
        desk.attempt(() => this.refresh());
      };
      this.parts.aims.append(choice);
    }
  }

  load() {
    press(this.parts.aims, this.#aim);
    return Promise.all([this.desk.ask(`insights/outlook?aim=${this.#aim}`), this.desk.ask("insights/batches")]);
  }

  draw([outlook, batches]) {
    const { basis, scoring, ordering, deciding, offers } = this.parts;
    const pairs = (count) =>
      outlook.is_estimate && count ? `about ${counted(Number(count.toPrecision(2)), "pair")}` : counted(count, "pair");
    basis.textContent = basisOf(outlook);

    scoring.hidden = !outlook.unscored;
    scoring.replaceChildren(
      words("Scores are missing", `There is nothing to go by for ${pairs(outlook.unscored)}.`),
      this.#starter("Score them", outlook.too_little ? "primary" : "", "scoring", {}, this.#scoringJobs),
    );

    const canAct = !outlook.too_little && outlook.untouched > 0;
    ordering.hidden = !(canAct || outlook.in_front);
    ordering.replaceChildren(...this.#ordering(outlook.in_front, canAct));
    deciding.hidden = !canAct;
    offers.replaceChildren(...outlook.offers.map((offer) => this.#offer(offer, pairs(offer.pairs))));
    this.parts.batches.hidden = !batches.length;
    this.parts.batches.replaceChildren(...batches.map((batch) => this.#batch(batch)));
  }

  #starter(label, className, path, more = {}, jobs = this.#jobs) {
    const body = { dataset: this.desk.dataset().name, ...more };
    return this.button(label, className, () => jobs.start(`review/insights/${path}`, body));
  }

  #ordering(inFront, canAct) {
    const restore = this.button("Undo", "quiet", async () => {
      await this.desk.ask("insights/order", { method: "DELETE" });
      this.desk.changed();
    });
    const state = inFront
      ? `The next ${counted(inFront, "pair")} come in that order. Order again as verdicts come in.`
      : "They teach the most. Every fourth pair is drawn at random, to check the confident ones.";
    const order = this.#starter(inFront ? "Order again" : "Order the queue", "", "ordering");
    return [words("Least certain first", state), inFront ? restore : "", canAct ? order : ""];
  }

  #offer({ decision, pairs, precision, objection }, howMany) {
    const { count, total, low, high } = precision;
    const verb = decision === "accept" ? "Accept" : "Reject";
    const node = element("div", { className: "offer", role: "group", ariaLabel: `${verb} automatically` });
    if (!pairs) {
      node.append(note(`No waiting pair is ${percent(this.#aim)} sure to be ${decision}ed.`));
      return node;
    }
    const order = { decision, aim: this.#aim };
    const start = this.#starter(`${verb} ${howMany}`, objection ? "" : "primary", "deciding", order);
    start.disabled = Boolean(objection);
    const measured = total ? `Right on ${number(count)} of ${counted(total, "held-back pair")}.` : "";
    const range = total ? ` 95% interval: ${roundedDown(low)} to ${roundedDown(high)}.` : "";
    node.append(
      element("h3", {}, total ? `${roundedDown(count / total)} precision` : "Not measured"),
      total ? note(measured + range) : "",
      objection ? element("p", {}, objection) : "",
      start,
    );
    return node;
  }

  #batch({ token, at, decision, pairs }) {
    const what = words(`${counted(pairs, "pair")} ${decision}ed automatically`, moment(at));
    return element("li", { className: "row" }, what, this.#starter("Take back", "", "taking-back", { token }));
  }
}

function basisOf({ too_little, learnt_from, held_back, untouched }) {
  if (too_little) return `Too little to go on yet. ${too_little}`;
  const waiting = untouched ? `${number(untouched)} wait for a first vote.` : "No pair waits for a first vote.";
  const learnt = `Learnt from the scores of ${number(learnt_from)} reviewed pairs`;
  return `${learnt}, with ${number(held_back)} more held back. ${waiting}`;
}
