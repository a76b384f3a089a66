// The exported report on editors.

import { number } from "../format.js";
import { Grid } from "./grid.js";
import { Scores } from "./scores.js";
import { data, embedded, showReport } from "./standalone.js";
import { View, editorFacts } from "./view.js";

const { overview, cases } = data;
const sample =
  `Pictured here are ${cases.length} of the cases: half where the methods differ most, and half from all over. ` +
  `The scores cover all ${number(overview.count)}.`;

const source = {
  note: cases.length < overview.count ? sample : "",
  address: embedded,
  async page({ order, kind, start, count }) {
    const sorted = cases
      .filter((shown) => kind === null || shown.kind === kind)
      .sort((a, b) => (order === "number" ? 0 : b[order] - a[order]) || a.number - b.number);
    return { cases: sorted.slice(start, start + count), total: sorted.length };
  },
};

const views = { Pictures: () => new Grid(overview, source), Scores: () => new Scores(overview) };
showReport(new View(overview.title, editorFacts(overview), views));
