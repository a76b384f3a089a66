// The parts of an SVG chart.

import { withMinus } from "./format.js";

const HUES = ["#7b6af5", "#e8801a", "#12a594", "#e5489b", "#3590e8", "#8aa816", "#d9483b", "#a9733f"];

/** The baseline is grey. */
export const colourOf = (index) => (index ? HUES[(index - 1) % HUES.length] : "var(--subdued)");

export function shape(tag, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

export const line = (x1, y1, x2, y2, kind) => shape("line", { x1, y1, x2, y2, class: kind });

export const text = (words, x, y, anchor, more) => shape("text", { x, y, "text-anchor": anchor, ...more }, words);

/** Puts `low` at the pixel `start` and `high` at `end`, with round ticks at least `spacing` pixels apart. */
export function axis(low, high, start, end, spacing = 80) {
  const rough = (high - low) / Math.max(2, Math.abs(end - start) / spacing);
  const step = [1, 2, 5, 10]
    .map((factor) => factor * 10 ** Math.floor(Math.log10(rough)))
    .find((size) => size >= rough);
  const [first, last] = [Math.ceil(low / step), Math.floor(high / step)];
  const minimumFractionDigits = Math.max(0, -Math.floor(Math.log10(step)));
  return {
    ticks: Array.from({ length: last - first + 1 }, (_, index) => (first + index) * step),
    text: (tick) => withMinus(tick.toLocaleString("en", { minimumFractionDigits })),
    at: (value) => start + ((value - low) / (high - low)) * (end - start),
  };
}

/** The rules and numbers of two axes. */
export const grid = (x, y, { left, right, top, bottom }) => [
  ...x.ticks.flatMap((tick) => [
    line(x.at(tick), top, x.at(tick), bottom, "rule"),
    text(x.text(tick), x.at(tick), bottom + 17, "middle"),
  ]),
  ...y.ticks.flatMap((tick) => [
    line(left, y.at(tick), right, y.at(tick), "rule"),
    text(y.text(tick), left - 8, y.at(tick) + 4, "end"),
  ]),
];
