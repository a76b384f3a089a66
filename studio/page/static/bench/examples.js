import { element, icon } from "../dom.js";
import { address, request } from "../server.js";

export async function listExamples(list, path, onChoose) {
  const card = (example) => {
    const picture = element("img", { src: address(`${path}/${example.name}/thumbnail`), alt: "", draggable: false });
    const words = example.isClip ? [icon("play"), "Clip"] : example.isDrawn ? [icon("pencil"), "Drawn"] : null;
    const badge = words ? [element("span", { className: "badge" }, ...words)] : [];
    const caption = element("span", { className: "caption" }, example.instruction);
    const tile = element("button", { className: "tile", onclick: () => onChoose(example) }, picture, ...badge, caption);
    return element("li", {}, tile);
  };
  list.replaceChildren(...(await request(path)).map(card));
}
