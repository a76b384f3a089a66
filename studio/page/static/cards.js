// The cards of cards.css.

import { element, icon } from "./dom.js";

export const clipBadge = ({ frames }) =>
  frames > 1 ? [element("span", { className: "badge" }, icon("play"), "Clip")] : [];

/** A source beside its target, over a title and a line of facts. */
export function pairCard({ source, target, frames, title, facts, onOpen }) {
  const pictures = [source, target].filter(Boolean).map((src) => element("img", { alt: "", loading: "lazy", src }));
  const button = element(
    "button",
    { type: "button", className: "tile", onclick: onOpen },
    element("span", { className: "sides" }, ...pictures, ...clipBadge({ frames })),
    element("span", { className: "title" }, title),
    element("span", { className: "facts subdued small" }, facts),
  );
  return element("li", {}, button);
}

export const pairFacts = ({ kind, size, status, reason }) =>
  [kind, size.join(" × "), status !== "pending" && status, reason].filter(Boolean).join(" · ");
