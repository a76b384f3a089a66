// A run's losses over its steps. The legend gives the latest values, or those under the pointer.

import { axis, colourOf, grid, line, shape, text } from "../chart.js";
import { element, setText } from "../dom.js";
import { clamp, number } from "../format.js";
import { isActive } from "./shared.js";

const HEIGHT = 260;
const EDGE = { left: 48, right: 26, top: 8, bottom: 24 };
const LEAST_STEPS = 10;
const LOGARITHMIC_FROM = 20; // times between the highest value and the lowest
const MOST_DECADES = 5;
const LETTER = 7; // its rough width, in pixels

function upward(values, bottom, top) {
  const high = Math.max(...values) || 1;
  const low = Math.min(...values);
  if (high / low < LOGARITHMIC_FROM) return axis(0, high * 1.05, bottom, top, 40);
  const [from, to] = [Math.log10(Math.max(low, high / 10 ** MOST_DECADES) / 1.2), Math.log10(high * 1.2)];
  const { at } = axis(from, to, bottom, top);
  const decades = Array.from({ length: MOST_DECADES + 2 }, (_, index) => 10 ** (Math.floor(from) + index));
  return {
    ticks: decades
      .flatMap((decade) => (to - from > 3 ? [decade] : [decade, 3 * decade]))
      .filter((tick) => tick > 10 ** from && tick < 10 ** to),
    text: (tick) => String(Number(tick.toPrecision(1))),
    at: (value) => at(Math.log10(value)),
  };
}

export class Losses {
  #run = null;
  #marked = null;
  #pointed = null; // pixels from the chart's left
  #parts;

  constructor(parts) {
    const { chart } = (this.#parts = parts);
    new ResizeObserver(() => this.#draw()).observe(chart);
    chart.onpointermove = chart.onpointerleave = ({ type, clientX }) => {
      this.#pointed = type === "pointermove" ? clientX - chart.getBoundingClientRect().left : null;
      this.#draw();
    };
  }

  show(run) {
    this.#run = run;
    this.#draw();
  }

  /** The step whose validation edits are on show. */
  mark(step) {
    this.#marked = step;
    this.#draw();
  }

  #draw() {
    const { chart, legend, pointedStep } = this.#parts;
    const width = chart.clientWidth;
    if (!this.#run || !width) return;
    if (!this.#run.curves) {
      const words = isActive(this.#run) ? "The curves begin with the first step." : "It has not taken a step.";
      chart.replaceChildren(element("p", { className: "subdued small" }, words));
      legend.replaceChildren();
      return setText(pointedStep, "");
    }
    const { steps, lines, lowest, highest } = this.#run.curves;
    const frame = { ...EDGE, right: width - EDGE.right, bottom: HEIGHT - EDGE.bottom };
    const x = axis(0, Math.max(steps.at(-1), LEAST_STEPS), frame.left, frame.right, 70);
    x.ticks = x.ticks.filter(Number.isInteger);
    x.text = number;
    const y = upward(lines.flatMap(({ values }) => values), frame.bottom, frame.top);
    const up = (value) => clamp(y.at(value), frame.top, frame.bottom);
    const points = (values) => values.map((value, index) => `${x.at(steps[index]).toFixed(1)},${up(value).toFixed(1)}`);
    const upright = (step, kind) => line(x.at(step), frame.top, x.at(step), frame.bottom, kind);
    const distances = steps.map((step) => Math.abs(x.at(step) - (this.#pointed ?? width)));
    const at = distances.indexOf(Math.min(...distances));

    const curve = ({ values }, index) =>
      shape(
        "g",
        { class: index ? "part" : "whole", color: colourOf(index + 1) },
        shape("polyline", { points: points(values).join(" ") }),
        shape("circle", { cx: x.at(steps[at]), cy: up(values[at]), r: 3 }),
      );
    const spread = [...points(highest), ...points(lowest).reverse()].join(" ");
    chart.replaceChildren(
      shape(
        "svg",
        { viewBox: `0 0 ${width} ${HEIGHT}`, role: "img", "aria-label": `Loss over ${number(steps.at(-1))} steps` },
        ...grid(x, y, frame),
        shape("polygon", { points: spread, color: colourOf(1) }),
        ...this.#stages(x, frame, upright),
        this.#marked ? upright(this.#marked, "marked") : "",
        ...lines.map(curve).reverse(),
      ),
    );
    setText(pointedStep, `Step ${number(steps[at])}`);
    legend.replaceChildren(
      ...lines.map(({ name, values }, index) => {
        const dot = element("i", { className: "dot", style: `background: ${colourOf(index + 1)}` });
        return element("li", {}, dot, name, element("b", {}, values[at].toPrecision(3)));
      }),
    );
  }

  /** Where each later stage began, with its name if there is room. */
  #stages(x, frame, upright) {
    const [{ stages }, last] = [this.#run.setup, this.#run.curves.steps.at(-1)];
    return stages.slice(1).flatMap(({ name, end, steps }) => {
      const start = end - steps;
      const room = x.at(Math.min(end, last)) - x.at(start);
      const label = room > name.length * LETTER ? text(name, x.at(start) + 5, frame.top + 12, "start") : "";
      return start < last ? [upright(start, "stage"), label] : [];
    });
  }
}
