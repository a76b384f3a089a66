import { element } from "../dom.js";
import { Download } from "../download.js";
import { job } from "../server.js";
import { inVisit } from "../visit.js";

/** The folded-away scores that need models. They are measured only while the fold is open. */
export class Scores {
  #parts;
  #fetching;
  #measuring = new AbortController();
  #shown = null;

  constructor(parts) {
    this.#parts = parts;
    this.#fetching = new Download(parts.scoreMessages);
    parts.moreScores.ontoggle = () => this.#measure();
    parts.downloadScorers.onclick = () => this.#download();
  }

  show(step, source) {
    if (this.#shown?.step === step) return;
    this.#shown = source ? { step, source } : null;
    this.#measure();
  }

  async #measure() {
    this.#measuring.abort();
    const { signal } = (this.#measuring = new AbortController());
    this.#draw({ status: "Measuring…" });
    if (!this.#shown || !this.#parts.moreScores.open) return;
    const { step, source } = this.#shown;
    const body = { source: source.media.id, result: step.media.id, instruction: step.draft.instruction };
    try {
      const measured = step.scores ?? (await job(inVisit("scores"), { body, signal, onProgress() {} }));
      if (measured.downloads.length === 0) step.scores = measured;
      if (!signal.aborted) this.#draw(measured);
    } catch (failure) {
      if (!signal.aborted) this.#draw({ status: failure.message });
    }
  }

  #draw({ scores = [], caption = "", downloads = [], status = "" }) {
    const { scoreList, scoreStatus, scoreNeeds, scoreModels } = this.#parts;
    scoreList.replaceChildren(...scores.map(row));
    scoreStatus.textContent = caption ? `Target caption: ${caption}` : status;
    scoreNeeds.hidden = downloads.length === 0 || this.#fetching.isBusy;
    scoreModels.textContent = `Needs ${downloads.join(", ")}.`;
  }

  async #download() {
    this.#parts.scoreNeeds.hidden = true;
    await this.#fetching.run("Downloading", "scores/download");
    await this.#measure();
  }
}

function row({ label, about, value, reason, model }) {
  const name = element("abbr", { title: about }, label);
  const note = element("dd", { className: "note subdued small" }, value === null ? reason : model);
  return element("div", {}, element("dt", {}, name), element("dd", {}, value?.toFixed(3) ?? "unavailable"), note);
}
