import { element, icon } from "../dom.js";
import { address, request } from "../server.js";

export async function listExamples(list, onChoose) {
  const card = (example) => {
    const picture = element("img", { src: address(`examples/${example.name}/thumbnail`), alt: "", draggable: false });
    const badge = example.isClip ? [element("span", { className: "badge" }, icon("play"), "Clip")] : [];
    const caption = element("span", { className: "caption" }, example.instruction);
    const tile = element("button", { className: "tile", onclick: () => onChoose(example) }, picture, ...badge, caption);
    return element("li", {}, tile);
  };
  list.replaceChildren(...(await request("examples")).map(card));
}
