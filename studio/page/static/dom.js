// Building and finding elements. Text goes in as text; only our own markup is ever parsed.

const ICONS = new URL("icons.svg", import.meta.url);

export function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

export function icon(name) {
  const innerHTML = `<svg class="icon" aria-hidden="true"><use href="${ICONS}#${name}"/></svg>`;
  return element("span", { innerHTML }).firstChild;
}

export function setIcon(node, name) {
  node.querySelector(".icon").replaceWith(icon(name));
}

/** Draws each data-icon under `root`, and returns its elements by their data-part. */
export function parts(root) {
  for (const node of root.querySelectorAll("[data-icon]")) node.prepend(icon(node.dataset.icon));
  return Object.fromEntries([...root.querySelectorAll("[data-part]")].map((node) => [node.dataset.part, node]));
}

/** Gives `root` the `markup` that several views share, with each of its `<template slot>`s in the `<slot>` so named. */
export function frame(root, markup) {
  const pieces = new Map([...root.children].map(({ slot, content }) => [slot, content]));
  root.innerHTML = markup;
  for (const slot of root.querySelectorAll("slot")) slot.replaceWith(pieces.get(slot.name) ?? "");
  return root;
}

export const isOn = (toggle) => toggle.getAttribute("aria-pressed") === "true";

export function onToggle(toggle, listener) {
  toggle.onclick = () => {
    toggle.setAttribute("aria-pressed", !isOn(toggle));
    listener(isOn(toggle));
  };
}

/** Of a group's buttons, only the one with this value. */
export function press(group, value) {
  for (const button of group.children) button.ariaPressed = button.value === String(value);
}

/** Leaves live regions alone when nothing changed, so that screen readers do not repeat them. */
export function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

/** Makes `list` hold `items`, keeping the elements that it has for them, and with those the focus. */
export function keepInStep(list, items, keyOf, build) {
  const known = new Map([...list.children].map((node) => [node.dataset.key, node]));
  const nodes = items.map((item) => {
    const key = String(keyOf(item));
    const node = known.get(key) ?? build(item);
    known.delete(key);
    node.dataset.key = key;
    return node;
  });
  for (const node of known.values()) node.remove();
  nodes.forEach((node, index) => list.children[index] === node || list.insertBefore(node, list.children[index]));
  for (const picture of list.querySelectorAll("img")) {
    if (picture.complete && !picture.naturalWidth) picture.src += ""; // it failed, as during a restart
  }
  return nodes;
}
