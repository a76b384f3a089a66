// Instruction-following against preservation. Better is always up and to the right.

import { axis, colourOf, grid, line, shape, text } from "../chart.js";
import { figure } from "./controls.js";

const HEIGHT = 340;
const EDGE = { left: 62, right: 16, top: 14, bottom: 46 };
const [LINE, LETTER] = [15, 7]; // a label's rough size, in pixels

function axisOf(means, metric, from, to) {
  const values = means.flat().filter((value) => value !== null);
  const margin = (Math.max(...values) - Math.min(...values)) * 0.1 || 0.05;
  const ends = metric.higherIsBetter === false ? [to, from] : [from, to];
  return axis(Math.min(...values) - margin, Math.max(...values) + margin, ...ends);
}

export function plot(methods, group, across, up, width) {
  const [xs, ys] = [across, up].map((metric) => group.scores[metric.key].means);
  const [right, bottom] = [width - EDGE.right, HEIGHT - EDGE.bottom];
  const [x, y] = [axisOf(xs, across, EDGE.left, right), axisOf(ys, up, bottom, EDGE.top)];

  const labels = [];
  const points = methods.map(({ name }, index) => {
    const [[meanX, lowX, highX], [meanY, lowY, highY]] = [xs[index], ys[index]];
    const [cx, cy] = [x.at(meanX), y.at(meanY)];
    const short = name.length > 22 ? `${name.slice(0, 21)}…` : name;
    const label = { length: short.length * LETTER, y: Math.max(cy - 9, LINE) };
    const isLeftward = cx + 9 + label.length > width;
    label.x = isLeftward ? cx - 9 - label.length : cx + 9;
    const overlaps = (other) =>
      Math.abs(other.y - label.y) < LINE && other.x < label.x + label.length && label.x < other.x + other.length;
    while (labels.some(overlaps)) label.y += cy > HEIGHT / 2 ? -LINE : LINE;
    labels.push(label);
    const point = shape(
      "g",
      { class: "point" },
      shape("title", {}, `${name}: ${up.label} ${figure(meanY)}, ${across.label} ${figure(meanX)}`),
      lowX === null ? "" : line(x.at(lowX), cy, x.at(highX), cy, "interval"),
      lowY === null ? "" : line(cx, y.at(lowY), cx, y.at(highY), "interval"),
      shape("circle", { cx, cy, r: 6 }),
      text(short, isLeftward ? cx - 9 : cx + 9, label.y, isLeftward ? "end" : "start"),
    );
    point.style.setProperty("--method", colourOf(index));
    return point;
  });

  const name = `${up.label} against ${across.label}`;
  return shape(
    "svg",
    { viewBox: `0 0 ${width} ${HEIGHT}`, class: "plot", role: "img", "aria-label": name },
    ...grid(x, y, { ...EDGE, right, bottom }),
    text(`Keeps the source: ${across.label} →`, (EDGE.left + right) / 2, HEIGHT - 6, "middle"),
    text(`Follows the instruction: ${up.label} →`, -(EDGE.top + bottom) / 2, 12, "middle", {
      transform: "rotate(-90)",
    }),
    ...points,
  );
}
