import { parts } from "./dom.js";

export function mount(root) {
  parts(root).theme.onclick = () => document.body.classList.toggle("dark");
}
