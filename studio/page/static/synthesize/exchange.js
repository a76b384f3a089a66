import { Dialog } from "../dialog.js";
import { counted, number, weight } from "../format.js";
import { bytesOf } from "../uploads.js";

export class Importing {
  #dialog;
  #upload;

  constructor(dialog, upload) {
    this.#dialog = new Dialog(dialog);
    this.#upload = upload;
  }

  open(batch) {
    const { title, extent, dataset } = this.#dialog.parts;
    title.textContent = `Import ${batch.label}`;
    extent.textContent = `${counted(batch.length, "file")}, ${weight(bytesOf(batch))}. The layout is detected.`;
    dataset.value = batch.label.replace(/^\d[\d,]* files$/, "imported").replace(/(\.tar)?\.\w+$/, "").slice(0, 100);
    this.#dialog.open(() => void this.#upload(title.textContent, batch, "imports", { dataset: dataset.value }));
    dataset.select();
  }
}

export class Exporting {
  #dialog;
  #layouts;
  #start;

  constructor(dialog, layouts, start) {
    this.#dialog = new Dialog(dialog);
    this.#layouts = layouts;
    this.#start = start;
  }

  open({ name, pairs, stills, clips, statuses }) {
    const { title, which, layout } = this.#dialog.parts;
    const accepted = new Option(`Accepted in review (${number(statuses.accepted)})`, "accepted");
    const all = statuses.rejected ? "All, even the rejected" : "All, reviewed or not";
    accepted.disabled = !statuses.accepted;
    title.textContent = `Export ${name}`;
    which.replaceChildren(accepted, new Option(`${all} (${number(pairs)})`, "all"));
    which.value = statuses.accepted ? "accepted" : "all";
    const fitting = this.#layouts.filter((one) => (stills && one.stills) || (clips && one.clips));
    const mixed = stills && clips ? [new Option("imagefolder and videofolder", "")] : [];
    layout.replaceChildren(...mixed, ...fitting.map((one) => new Option(one.name)));
    this.#dialog.open(() =>
      this.#start("exports", { dataset: name, layout: layout.value || null, everything: which.value === "all" }),
    );
  }
}
