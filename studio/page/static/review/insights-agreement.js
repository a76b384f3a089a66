// Krippendorff's alpha, each annotator against the others, and the pairs to settle.

import { element } from "../dom.js";
import { counted, number, percent, withMinus } from "../format.js";
import { address } from "../server.js";
import { Card, note, table } from "./insights-card.js";
import { mediaPath } from "./reel.js";

const MOST_VOTES = 25;
const MARKUP = `
  <header class="row">
    <h2 class="grow">Agreement</h2>
    <label class="row">Votes a pair <select data-part="votes"></select></label>
  </header>
  <div data-part="alpha"></div>
  <div class="people" data-part="people"></div>
  <div class="step" data-part="unsettled"></div>`;

const figure = (value) => withMinus(value.toFixed(2));

export class AgreementCard extends Card {
  #onSettle;

  constructor(desk, onSettle) {
    super(desk, "agreement", MARKUP);
    this.#onSettle = onSettle;
    const { votes } = this.parts;
    votes.append(...Array.from({ length: MOST_VOTES }, (_, index) => new Option(index + 1)));
  }

  load() {
    return this.desk.ask("insights/agreement");
  }

  draw(found) {
    const { votes, alpha, people, unsettled } = this.parts;
    votes.value = found.rules.votes;
    votes.onchange = () =>
      this.desk.attempt(async () => {
        await this.desk.ask("rules", { method: "PATCH", body: { votes: Number(votes.value) } });
        this.desk.changed();
      });
    alpha.replaceChildren(...alphaOf(found));
    people.hidden = !found.annotators.length;
    people.replaceChildren(peopleOf(found.annotators));
    unsettled.hidden = found.pairs === found.unanimous;
    unsettled.replaceChildren(...this.#unsettled(found));
  }

  #unsettled({ unsettled, tied, ids, cards }) {
    if (!unsettled) return [note("Nothing to settle: each disagreement has a ruling, or still waits for votes.")];
    const ties = tied ? `${number(tied)} tied, and undecided until you rule.` : "";
    const rest = unsettled > tied ? `On ${number(unsettled - tied)} the majority stands unless you rule.` : "";
    const words = element("div", { className: "grow" }, element("h3", {}, counted(unsettled, "disagreement")));
    words.append(note(`${ties} ${rest}`));
    const settle = this.button("Settle", "primary", () => this.#onSettle(ids, 0));
    const tiles = cards.map((card) => element("li", {}, this.#tile(card, ids)));
    return [element("div", { className: "row" }, words, settle), element("ul", { className: "splits" }, ...tiles)];
  }

  #tile(card, ids) {
    const path = (name) => mediaPath(this.desk.dataset(), card, `thumbnail/${name}`);
    const side = (name) => element("img", { src: address(path(name)), alt: "" });
    const votes = card.verdicts.filter((verdict) => !verdict.automatic);
    const accepts = votes.filter((vote) => vote.decision === "accept").length;
    const tile = this.button("", "tile", () => this.#onSettle(ids, ids.indexOf(card.id)));
    tile.title = votes.map((vote) => `${vote.annotator}: ${vote.reason || vote.decision}`).join("\n");
    tile.append(
      element("span", { className: "sides" }, side("source"), side("target")),
      element("span", { className: "line" }, card.instruction),
      element("span", { className: "line subdued" }, `${accepts} for, ${votes.length - accepts} against`),
    );
    return tile;
  }
}

function alphaOf({ pairs, unanimous, alpha, interval, rules }) {
  if (!pairs) {
    const remedy = rules.votes > 1 ? "It takes a second person." : "Ask for two or more to see how far people agree.";
    return [note(`No pair has two votes yet. ${remedy}`)];
  }
  if (alpha === null) return [note(`All votes on ${counted(pairs, "pair")} are the same, so there is no alpha yet.`)];
  const range = interval ? `95% interval ${figure(interval[0])} to ${figure(interval[1])}. ` : "";
  const words = element(
    "div",
    { className: "grow" },
    element("h3", {}, "Krippendorff’s alpha"),
    note(`${range}1 is full agreement, and 0 is chance.`),
    note(`${number(unanimous)} of ${counted(pairs, "pair")} with several votes are unanimous.`),
  );
  return [element("div", { className: "row" }, element("strong", { className: "alpha" }, figure(alpha)), words)];
}

function peopleOf(annotators) {
  const rows = annotators.map(({ name, votes, accepted, agreement }) => [
    name,
    number(votes),
    percent(accepted / votes),
    agreement === null ? "–" : percent(agreement),
  ]);
  return table("Annotators", ["Annotator", "Votes", "Accepts", "Agrees with others"], rows);
}
