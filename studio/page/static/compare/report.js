// The exported report, whose data and pictures are in its own page.

import { parts } from "../dom.js";
import { Grid } from "./grid.js";
import { Scores } from "./scores.js";
import { View } from "./view.js";

const embedded = (id) => document.getElementById(id).textContent;
const { overview, cases } = JSON.parse(embedded("data"));
const sample =
  `Pictured here are ${cases.length} of the cases: half where the methods differ most, and half from all over. ` +
  `The scores cover all ${overview.count.toLocaleString()}.`;

const source = {
  note: cases.length < overview.count ? sample : "",
  address: (id) => embedded(`file-${id}`),
  async page({ order, kind, start, count }) {
    const sorted = cases
      .filter((shown) => kind === null || shown.kind === kind)
      .sort((a, b) => (order === "number" ? 0 : b[order] - a[order]) || a.number - b.number);
    return { cases: sorted.slice(start, start + count), total: sorted.length };
  },
};

const { theme, view } = parts(document.body);
document.body.classList.toggle("dark", matchMedia("(prefers-color-scheme: dark)").matches);
theme.onclick = () => document.body.classList.toggle("dark");
const views = { Pictures: () => new Grid(overview, source), Scores: () => new Scores(overview) };
view.replaceChildren(new View(overview, views).element);
