// The tables of means, with their intervals.

import { element } from "../dom.js";
import { counted, number, preciseSpan } from "../format.js";
import { figure, kindName, methodName } from "./controls.js";

const ROUNDING = 1e-6; // of the metrics' own arithmetic

const cell = (...children) => element("td", {}, ...children);
export const heading = (scope, ...children) => element("th", { scope }, ...children);
const minor = (text) => element("small", {}, text);

export function table(label, head, rows) {
  const body = element("tbody", {}, ...rows.map((cells) => element("tr", {}, ...cells)));
  const whole = element("table", { ariaLabel: label }, element("thead", {}, element("tr", {}, ...head)), body);
  return element("div", { className: "scrolling", tabIndex: 0 }, whole);
}

/** 1 if the whole interval of a difference is on the better side of zero, −1 if on the worse, and otherwise 0. */
function verdict([, low, high], { higherIsBetter }) {
  if (low === null || higherIsBetter === null) return 0;
  return (low > ROUNDING ? 1 : high < -ROUNDING ? -1 : 0) * (higherIsBetter ? 1 : -1);
}

/** A method's mean or, given `against`, its paired difference from that method. */
export function score(metric, scores, method, against) {
  if (!scores) return cell("–");
  if (method === against) return cell(minor("reference"));
  const scale = Math.max(...scores.means.map(([mean]) => Math.abs(mean)));
  const gaps = scores.gaps[method];
  const [value, low, high] = against === null ? scores.means[method] : gaps[against];
  const written = (amount) => figure(amount, scale, metric.decimals);
  const interval = high - low < ROUNDING ? "" : minor(`${written(low)} to ${written(high)}`);
  // Doing nothing wins at preservation, so there the editors' baseline is no rival.
  const first = ["preservation", "quality"].includes(metric.measures) ? 1 : 0;
  const rivals = gaps.filter((_, other) => other >= first && other !== method);
  const leads = method >= first && rivals.length > 0 && rivals.every((gap) => verdict(gap, metric) > 0);
  const mark = against === null ? Number(leads) : verdict(gaps[against], metric);
  const sign = against !== null && value > 0 ? "+" : "";
  const className = ["worse", "", "better"][mark + 1];
  const said = mark ? element("span", { className: "for-readers" }, ` (clearly ${className})`) : "";
  return cell(element("span", { className }, sign + written(value), said), interval);
}

export function metricHeading(metric, group, noun) {
  const arrow = { true: " ↑", false: " ↓", null: "" }[metric.higherIsBetter];
  const cases = group.scores[metric.key]?.cases ?? 0;
  const fewer = cases < group.cases ? minor(`on ${counted(cases, noun)}`) : "";
  return heading("col", element("abbr", { title: metric.about }, metric.label), arrow, fewer);
}

export function intervalsRemark(group, against) {
  if (!Object.values(group.scores).some(({ means }) => means[0][1] !== null)) {
    return "There are too few scored cases for intervals.";
  }
  const marks = against === null ? "Green is ahead of every rival" : "Green is better and red is worse";
  return `Ranges are 95% bootstrap intervals. ${marks}, by a paired interval that excludes zero.`;
}

export function byMetric({ metrics, methods }, group, against) {
  const head = metrics.map((metric) => metricHeading(metric, group, "case"));
  const rows = group.methods.map(({ seconds, refused, failed }, method) => [
    heading("row", methodName(methods, method)),
    ...metrics.map((metric) => score(metric, group.scores[metric.key], method, against)),
    cell(seconds === null ? "–" : preciseSpan(seconds)),
    cell(number(refused)),
    cell(number(failed)),
  ]);
  const rest = [heading("col", "Time", minor("median")), heading("col", "Refused"), heading("col", "Failed")];
  return table("Scores by metric", [heading("col", "Method"), ...head, ...rest], rows);
}

export function byKind({ groups, methods }, metric, against) {
  const rows = groups.slice(1).map((group) => [
    heading("row", kindName(group.kind), minor(counted(group.cases, "case"))),
    ...group.methods.map((outcomes, method) => {
      const shown = score(metric, group.scores[metric.key], method, against);
      const setbacks = ["refused", "failed"].filter((status) => outcomes[status]);
      shown.append(minor(setbacks.map((status) => `${outcomes[status]} ${status}`).join(", ")));
      return shown;
    }),
  ]);
  const head = methods.map((_, method) => heading("col", methodName(methods, method)));
  return table("Scores by kind", [heading("col", "Kind"), ...head], rows);
}
