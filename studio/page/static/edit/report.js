import { element } from "../dom.js";
import { preciseSpan } from "../format.js";
import { request } from "../server.js";
import { inVisit, mediaAddress } from "../visit.js";
import { Scores } from "./scores.js";

/** The card that says what an edit did. */
export class Report {
  #parts;
  #onObject;
  #scores;
  #step = null;

  constructor(parts, onObject) {
    this.#parts = parts;
    this.#onObject = onObject;
    this.#scores = new Scores(parts);
  }

  /** With no `source`, the step is the original and there is nothing to report. */
  show(step, source) {
    const { report, ideas, understood, chosenRow, chosen, editorUsed, seconds, download } = this.#parts;
    this.#step = step;
    report.hidden = !source;
    ideas.hidden = Boolean(source);
    this.#scores.show(step, source);
    if (!source) return;
    const sentences = step.understood.length ? step.understood : [step.draft.instruction];
    understood.replaceChildren(...sentences.map((sentence) => element("li", {}, sentence)));
    chosenRow.hidden = step.chosen.length === 0;
    const tag = (object) =>
      element("button", { className: "tag", onclick: () => this.#onObject(object) }, object.label);
    chosen.replaceChildren(...step.chosen.map(tag));
    editorUsed.textContent = step.editor;
    seconds.textContent = preciseSpan(step.seconds);
    Object.assign(download, { href: mediaAddress(step.media, "download"), download: step.media.downloadName });
    this.#showScore(step, source);
  }

  async #showScore(step, source) {
    const { score } = this.#parts;
    score.textContent = "Measuring…";
    step.score ??= request(inVisit(`ms-ssim?source=${source.media.id}&result=${step.media.id}`)).then(
      ({ value, reason }) => value?.toFixed(3) ?? reason,
      (failure) => failure.message,
    );
    const text = await step.score;
    if (this.#step === step) score.textContent = text;
  }
}
