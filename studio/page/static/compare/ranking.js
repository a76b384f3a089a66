import { colourOf } from "../chart.js";
import { element } from "../dom.js";
import { counted, percent } from "../format.js";
import { methodName, note } from "./controls.js";

/** The Bradley-Terry ranking from blind votes. */
export function ranking(methods, { votes, rows }) {
  const item = ({ method, chance: [value, low, high], wins, games }) => {
    const range = element("div", { className: "range" }, element("span"), element("i"));
    const style = { "--value": value, "--low": low, "--high": high, "--method": colourOf(method) };
    for (const [name, setting] of Object.entries(style)) range.style.setProperty(name, setting);
    const record = element("small", {}, `${percent(low)} to ${percent(high)} · won ${wins} of ${games}`);
    return element("li", {}, methodName(methods, method), element("b", {}, percent(value)), range, record);
  };
  const about =
    "The chance of being preferred to an average method, by the Bradley-Terry model, with its 95% interval.";
  return [
    element("ol", { className: "ranking", ariaLabel: "Ranking" }, ...rows.map(item)),
    note(`${counted(votes, "blind vote")}. ${about}`),
  ];
}
