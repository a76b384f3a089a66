// Instruction-following against preservation. Better is always up and to the right.

import { colourOf, figure } from "./controls.js";

const HEIGHT = 340;
const EDGE = { left: 62, right: 16, top: 14, bottom: 46 };
const [LINE, LETTER] = [15, 7]; // a label's rough size, in pixels

function shape(tag, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

function axis(means, metric, from, to) {
  const values = means.flat().filter((value) => value !== null);
  const margin = (Math.max(...values) - Math.min(...values)) * 0.1 || 0.05;
  const [low, high] = [Math.min(...values) - margin, Math.max(...values) + margin];
  const rough = (high - low) / Math.max(2, Math.abs(to - from) / 80);
  const step = [1, 2, 5, 10]
    .map((factor) => factor * 10 ** Math.floor(Math.log10(rough)))
    .find((size) => size >= rough);
  const [first, last] = [Math.ceil(low / step), Math.floor(high / step)];
  const [start, end] = metric.higherIsBetter === false ? [to, from] : [from, to];
  const digits = Math.max(0, -Math.floor(Math.log10(step)));
  return {
    ticks: Array.from({ length: last - first + 1 }, (_, index) => (first + index) * step),
    text: (tick) => tick.toFixed(digits).replace("-", "−"),
    at: (value) => start + ((value - low) / (high - low)) * (end - start),
  };
}

export function plot(methods, group, across, up, width) {
  const [xs, ys] = [across, up].map((metric) => group.scores[metric.key].means);
  const [right, bottom] = [width - EDGE.right, HEIGHT - EDGE.bottom];
  const [x, y] = [axis(xs, across, EDGE.left, right), axis(ys, up, bottom, EDGE.top)];
  const line = (x1, y1, x2, y2, kind) => shape("line", { x1, y1, x2, y2, class: kind });
  const text = (words, atX, atY, anchor, more) =>
    shape("text", { x: atX, y: atY, "text-anchor": anchor, ...more }, words);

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
    ...x.ticks.flatMap((tick) => [
      line(x.at(tick), EDGE.top, x.at(tick), bottom, "rule"),
      text(x.text(tick), x.at(tick), bottom + 17, "middle"),
    ]),
    ...y.ticks.flatMap((tick) => [
      line(EDGE.left, y.at(tick), right, y.at(tick), "rule"),
      text(y.text(tick), EDGE.left - 8, y.at(tick) + 4, "end"),
    ]),
    text(`Keeps the source: ${across.label} →`, (EDGE.left + right) / 2, HEIGHT - 6, "middle"),
    text(`Follows the instruction: ${up.label} →`, -(EDGE.top + bottom) / 2, 12, "middle", {
      transform: "rotate(-90)",
    }),
    ...points,
  );
}
