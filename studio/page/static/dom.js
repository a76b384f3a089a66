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

export const isOn = (toggle) => toggle.getAttribute("aria-pressed") === "true";

export function onToggle(toggle, listener) {
  toggle.onclick = () => {
    toggle.setAttribute("aria-pressed", !isOn(toggle));
    listener(isOn(toggle));
  };
}

/** Leaves live regions alone when nothing changed, so that screen readers do not repeat them. */
export function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}
