import { Notice } from "./notice.js";
import { ProgressBar } from "./progress.js";
import { job } from "./server.js";
import { ensureVisit, inVisit } from "./visit.js";

export const modelPath = (name) => `editors/${encodeURIComponent(name)}/download`;

/** Fetches a model while the page waits. Its progress, or why it failed, shows in `messages`. */
export class Download {
  notice = new Notice();
  #progress = new ProgressBar();

  constructor(messages) {
    messages.append(this.#progress.element, this.notice.element);
  }

  get isBusy() {
    return this.#progress.isBusy;
  }

  /** `path` is a route of the visit's. Resolves at the end, whatever that is. */
  run(stage, path) {
    const fetchModel = async (watch) => {
      await ensureVisit();
      await job(inVisit(path), watch);
    };
    return this.notice.attempt(() => this.#progress.run(stage, fetchModel));
  }
}
