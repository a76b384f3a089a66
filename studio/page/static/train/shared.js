// Small things that the tab's views share.

import { setText } from "../dom.js";
import { capitalised, number } from "../format.js";

export const pathOf = (name) => `train/runs/${encodeURIComponent(name)}`;

export const isActive = ({ state }) => ["waiting", "starting", "training", "stopping"].includes(state);

export const stepOf = ({ step, steps }) => `${number(step)} of ${number(steps)}`;

export function showState(badge, { state }) {
  badge.dataset.state = state;
  setText(badge, capitalised(state));
}

export const fractionOf = (run) => (isActive(run) && !run.step ? null : run.step / (run.steps || 1));

/** Draws `items` only when they have changed, so that the focus and selected text stay. */
export function redraw(node, items, draw) {
  const key = JSON.stringify(items);
  if (node.dataset.key !== key) node.replaceChildren(...items.map(draw));
  node.dataset.key = key;
}

/** "0.0003", or "0.00004 to 0.0001" where a recipe's stages differ. */
export function range(values) {
  const ends = [...new Set([Math.min(...values), Math.max(...values)])];
  return ends.join(" to ");
}

/** The numbers in those of the inputs that are filled. */
export const filled = (parts, names) =>
  Object.fromEntries(names.filter((name) => parts[name].value).map((name) => [name, parts[name].valueAsNumber]));
