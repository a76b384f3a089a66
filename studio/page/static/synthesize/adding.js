import { Dialog } from "../dialog.js";
import { counted, weight } from "../format.js";
import { onPicked } from "../intake.js";
import { bytesOf } from "../uploads.js";

const MOST_OFFERED = 20; // a photo export can have a JSON file for every picture
const NAMED_LIKE_COCO = /coco|instances|annotations/i;
const PICKED_COCO = "picked COCO file";
const WITH_MASKS = "Only the photos that this file lists are added, with its masks and names.";
const WITHOUT_MASKS =
  "Models find, cut out and caption the objects, which takes a while on a CPU. They are downloaded on first use. " +
  "Transparent PNGs are taken as they are.";

const isJson = ({ name }) => name.toLowerCase().endsWith(".json");

/** The question before materials are uploaded: are there masks, and under what terms? */
export class Adding {
  #dialog;
  #upload;
  #candidates = [];

  constructor(dialog, upload) {
    this.#dialog = new Dialog(dialog);
    this.#upload = upload;
    const { coco, pickCoco, cocoFile } = this.#dialog.parts;
    coco.onchange = () => this.#explain();
    pickCoco.onclick = () => cocoFile.click();
    onPicked(cocoFile, (file) => {
      const others = this.#candidates.filter(({ name }) => !name.startsWith(`${PICKED_COCO}/`));
      this.#offer([{ name: `${PICKED_COCO}/${file.name}`, file }, ...others], 0);
    });
  }

  open(batch) {
    const { title, extent, coco, licence } = this.#dialog.parts;
    const media = batch.filter((item) => !isJson(item));
    const jsons = batch.filter(isJson);
    const likely = jsons.filter(({ name }) => NAMED_LIKE_COCO.test(name));
    const candidates = [...new Set([...likely, ...jsons])].slice(0, MOST_OFFERED);
    title.textContent = `Add ${batch.label}`;
    extent.textContent = `${counted(media.length, "file")}, ${weight(bytesOf(media))}`;
    licence.value = "";
    const instances = candidates.findIndex(({ file }) => /instances/i.test(file.name)); // not captions or keypoints
    this.#offer(candidates, likely.length ? Math.max(instances, 0) : "");
    this.#dialog.open(() => {
      const masks = this.#candidates[coco.value];
      const order = { label: batch.label, coco: masks?.name, licence: licence.value };
      this.#upload(title.textContent, masks ? [...media, masks] : media, "materials/uploads", order);
    });
  }

  #offer(candidates, chosen) {
    const { coco } = this.#dialog.parts;
    const options = candidates.map(({ name }, index) => new Option(name.replace(`${PICKED_COCO}/`, ""), index));
    this.#candidates = candidates;
    coco.replaceChildren(new Option("None: find the objects", ""), ...options);
    coco.value = chosen;
    this.#explain();
  }

  #explain() {
    const { coco, method } = this.#dialog.parts;
    method.textContent = coco.value ? WITH_MASKS : WITHOUT_MASKS;
  }
}
