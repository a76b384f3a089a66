// The share of pairs that people accept, by kind and by score, each with its 95% interval.

import { element } from "../dom.js";
import { counted, number, percent, withMinus } from "../format.js";
import { Card, note, table } from "./insights-card.js";

const MARKUP = `
  <header>
    <h2>Acceptance</h2>
    <p class="subdued" data-part="basis"></p>
  </header>
  <div class="charts" data-part="charts">
    <div><h3>By kind</h3><div data-part="kinds"></div></div>
    <div><h3>By score</h3><div class="by-score" data-part="scores"></div></div>
  </div>`;

const figure = (score) => withMinus(String(Number(score.toPrecision(3))));

export class AcceptanceCard extends Card {
  constructor(desk) {
    super(desk, "acceptance", MARKUP);
  }

  load() {
    return this.desk.ask("insights/acceptance");
  }

  draw({ decided, isLatest, kinds, moreKinds, scores }) {
    const which = `${isLatest ? "the latest" : "the"} ${counted(decided, "pair")}`;
    this.parts.basis.textContent = decided
      ? `Of ${which} that people decided. Automatic verdicts are left out, and lines show 95% intervals.`
      : "Charts by kind and by score appear once people have decided some pairs.";
    this.parts.charts.hidden = !decided;
    const rows = kinds.map(({ kind, accepted }) => [
      kind || "(no kind)",
      bar(accepted, kind),
      percent(accepted.count / accepted.total),
      number(accepted.total),
    ]);
    const more = moreKinds ? note(`And ${counted(moreKinds, "rarer kind")}.`) : "";
    this.parts.kinds.replaceChildren(table("Acceptance by kind", ["Kind", "", "Accepted", "Pairs"], rows), more);
    this.parts.scores.replaceChildren(...(scores.length ? scores.map(chart) : [note("These pairs have no scores.")]));
  }
}

function bar({ count, total, low, high }, name) {
  const title = `${name}: ${number(count)} of ${number(total)} accepted (${percent(low)} to ${percent(high)})`;
  const node = element("div", { className: "share", role: "img", title }, element("i"), element("b"));
  for (const [key, value] of Object.entries({ share: count / total, low, high })) {
    node.style.setProperty(`--${key}`, value);
  }
  return node;
}

/** Each column holds about as many pairs, so the axis goes by rank. */
function chart({ label, model, bands }) {
  const columns = bands.map((band) => bar(band.accepted, `${label} ${figure(band.lowest)} to ${figure(band.highest)}`));
  const middle = bands.length % 2 ? [] : [bands[bands.length / 2].lowest];
  const labels = (className, texts) => element("div", { className }, ...texts.map((text) => element("span", {}, text)));
  return element(
    "figure",
    {},
    element("figcaption", { title: model }, label, " ", element("span", { className: "subdued" }, model)),
    labels("up", ["100%", "50%", "0%"]),
    element("div", { className: "columns" }, ...columns),
    labels("across", [bands[0].lowest, ...middle, bands.at(-1).highest].map(figure)),
  );
}
