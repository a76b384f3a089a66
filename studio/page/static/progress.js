import { element, parts, setText } from "./dom.js";
import { span } from "./format.js";

const MARKUP = `
  <span class="stage-name" data-part="stage" role="status"></span>
  <div class="bar" data-part="bar" role="progressbar" aria-label="Progress"><div></div></div>
  <span class="subdued" data-part="left"></span>
  <button type="button" data-part="cancel">Cancel</button>`;

/** A bar without a fraction sweeps. */
export function fill(bar, fraction) {
  bar.ariaValueNow = fraction === null ? null : Math.floor(100 * Math.min(fraction, 1));
  bar.style.setProperty("--fraction", Math.min(fraction, 1));
}

/** The stage, bar, time left and cancel button of one piece of work at a time. */
export class ProgressBar {
  #parts;
  #running = null;

  constructor(onCancel = () => this.cancel()) {
    this.element = element("div", { className: "progress", innerHTML: MARKUP, hidden: true });
    this.#parts = parts(this.element);
    this.#parts.cancel.onclick = onCancel;
  }

  get isBusy() {
    return this.#running !== null;
  }

  cancel() {
    this.#running?.abort();
  }

  /** Shows `work({ signal, onProgress })` while it runs, and cancels whatever ran before. */
  async run(stage, work) {
    this.cancel();
    const running = (this.#running = new AbortController());
    this.show({ stage });
    try {
      return await work({ signal: running.signal, onProgress: (progress) => this.#show(progress) });
    } finally {
      if (this.#running === running) {
        this.#running = null;
        this.element.hidden = true;
      }
    }
  }

  /** For work that runs elsewhere. Null hides the bar. */
  show(progress) {
    this.element.hidden = !progress;
    if (progress) this.#show(progress);
  }

  #show({ stage, fraction = null, secondsLeft = null }) {
    const { stage: name, left, bar } = this.#parts;
    setText(name, stage);
    setText(left, secondsLeft >= 1 ? `${span(secondsLeft)} left` : "");
    fill(bar, fraction || null); // an empty bar that stands still looks stuck
  }
}
