import { parts, setText } from "../dom.js";
import { number, span } from "../format.js";
import { fill } from "../progress.js";

const PACED_OVER = 30; // verdicts
const BREAK_SECONDS = 120; // a pair that took longer was a pause, and no measure of pace

/** How far the dataset is, how fast this annotator goes, and whether all is saved. */
export class Status {
  #seconds = [];
  #parts;

  constructor(root) {
    this.#parts = parts(root);
  }

  forgetPace() {
    this.#seconds = [];
  }

  notePace(seconds) {
    if (seconds < BREAK_SECONDS) this.#seconds = [seconds, ...this.#seconds].slice(0, PACED_OVER);
  }

  showProgress({ pairs, waiting, lacking, own }, { votes }) {
    const { bar, done, own: yours, pace } = this.#parts;
    const fraction = 1 - lacking / (pairs * votes);
    const each = this.#seconds.reduce((sum, seconds) => sum + seconds, 0) / this.#seconds.length;
    const left = waiting && votes === 1 ? ` · ${span(each * waiting)} to go` : "";
    fill(bar, fraction);
    setText(done, `${number(pairs - waiting)} of ${number(pairs)} decided`);
    setText(yours, `You: ${number(own.accept ?? 0)} accepted, ${number(own.reject ?? 0)} rejected`);
    setText(pace, this.#seconds.length < 3 ? "" : `${number(Math.round(60 / each))} a minute${left}`);
  }

  /** `failure` is why the studio cannot be reached, if it cannot. */
  showSaving(unsaved, failure) {
    const { saving, trouble } = this.#parts;
    saving.dataset.state = unsaved ? (failure ? "stuck" : "saving") : "saved";
    setText(saving.lastChild, unsaved ? (failure ? `${number(unsaved)} not saved` : "Saving…") : "Saved");
    const isLost = ["fault", "cancelled"].includes(failure?.kind);
    const kept = unsaved ? " This browser keeps what is not saved yet." : "";
    setText(trouble, failure ? `${isLost ? "The connection is lost. Trying again." : failure.message}${kept}` : "");
  }
}
