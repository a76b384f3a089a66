import { parts } from "./dom.js";

export function mount(root) {
  parts(root).theme.onclick = () => {
    const address = new URL(location);
    address.searchParams.set("__theme", document.body.classList.toggle("dark") ? "dark" : "light");
    history.replaceState(null, "", address); // Gradio reads it on the next load
  };
}
