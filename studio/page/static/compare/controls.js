// Small things that the comparison's views share.

import { colourOf } from "../chart.js";
import { element } from "../dom.js";
import { number, withMinus } from "../format.js";

/** A labelled menu. `options` are `[value, text]`, and values need not be strings. */
export function menu(label, options, onChange, chosen = options[0][0]) {
  const select = element("select", { ariaLabel: label }, ...options.map(([, text]) => element("option", {}, text)));
  select.selectedIndex = options.findIndex(([value]) => value === chosen);
  select.onchange = () => onChange(options[select.selectedIndex][0]);
  const hidden = options.length < 2;
  return element("label", { className: "menu", hidden }, element("span", { className: "subdued" }, label), select);
}

export const kindName = (kind) => (kind === null ? "All kinds" : kind || "no kind");

export const kindMenu = (groups, onChange) =>
  menu(
    "Kind",
    groups.map((group) => [group, `${kindName(group.kind)} (${number(group.cases)})`]),
    onChange,
  );

/** `scale` is the largest in the column, so that it lines up. */
export function figure(value, scale = value, decimals = Math.abs(scale) >= 10 ? 1 : 3) {
  return withMinus(value.toFixed(decimals).replace(/^-(?=[0.]*$)/, ""));
}

/** The metrics of one sort, the most telling first: scored on most cases, and then of the change, not the picture. */
export function measuring({ metrics, groups }, what) {
  const worth = ({ key }) => 2 * groups[0].scores[key].cases + key.endsWith("_dir");
  return metrics.filter(({ measures }) => measures === what).sort((a, b) => worth(b) - worth(a));
}

export function methodName(methods, index) {
  const dot = element("i", { className: "dot" });
  dot.style.background = colourOf(index);
  return element("span", { className: "method" }, dot, methods[index].name);
}

export const note = (text) => element("p", { className: "subdued small" }, text);

export function card(title, controls, ...body) {
  const head = element("header", { className: "controls" }, element("h2", {}, title), ...controls);
  return element("section", { className: "card", ariaLabel: title }, head, ...body);
}

const labels = (things) => things.map(({ label }) => label).join(", ");

/** Which model gave which of `metrics`. */
export function modelsNote(metrics) {
  const models = [...Map.groupBy(metrics, ({ model }) => model)].filter(([model]) => model);
  return note(models.map(([model, its]) => `${labels(its)}: ${model}.`).join(" "));
}

/** Things with a `label` and a `reason`, listed once for each reason. */
export function reasons(things) {
  const rows = [...Map.groupBy(things, ({ reason }) => reason)].flatMap(([reason, alike]) => [
    element("dt", {}, labels(alike)),
    element("dd", { className: "subdued" }, reason),
  ]);
  return element("dl", { className: "unavailable small" }, ...rows);
}

/** Means, or the paired differences from one method. */
export const referenceMenu = (methods, onChange) =>
  menu("Show", [[null, "Means"], ...methods.map(({ name }, index) => [index, `Difference from ${name}`])], onChange);
