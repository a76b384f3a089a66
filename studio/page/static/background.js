// A tab's background jobs, which the server keeps: a page that is opened later finds them.

import { element, parts, setText } from "./dom.js";
import { Notice } from "./notice.js";
import { ProgressBar } from "./progress.js";
import { request } from "./server.js";

const BUSY_MILLISECONDS = 500;
const IDLE_MILLISECONDS = 5000;
const NARROW = matchMedia("(width < 860px)");

const MARKUP = `
  <div class="job-head">
    <b data-part="title"></b>
    <button type="button" class="quiet" data-part="showLog" aria-expanded="false">Log</button>
    <button type="button" class="quiet" data-part="remove" data-icon="close" aria-label="Remove this job"
      title="Remove from the list"></button>
  </div>
  <div class="job-outcome" data-part="outcome">
    <p class="small" data-part="message" role="status"></p>
    <span class="job-actions" data-part="actions"></span>
    <button type="button" data-part="resume" data-icon="play">Resume</button>
  </div>
  <pre class="job-log" data-part="log" tabindex="0" aria-label="Log" hidden></pre>`;

export const isActive = (job) => job.progress !== null;

/** The end of a job's log, or why it cannot be had. */
export async function logOf(id) {
  const lines = await request(`jobs/${id}/log`).catch((failure) => [failure.message]);
  return lines.join("\n") || "Nothing yet.";
}

/**
 * `onChange(jobs)` hears every look at the list, the newest first, and `onEnd(job)` each job that this page saw
 * stop. `actions(job)` gives the buttons or links of a job that is done.
 */
export class JobList {
  #list = element("ul", { ariaLabel: "Jobs" });
  #notice = new Notice();
  #earlier = element("button", { type: "button", className: "quiet subdued small", hidden: true });
  #rows = new Map();
  #showsAll = false;
  #looks = 0;
  #timer;
  #tab;
  #hooks;

  constructor(tab, { onChange = () => {}, onEnd = () => {}, actions = () => [] } = {}) {
    this.#tab = tab;
    this.#hooks = { onChange, onEnd, actions };
    this.element = element("div", { className: "jobs" }, this.#notice.element, this.#list, this.#earlier);
    this.#earlier.onclick = () => {
      this.#showsAll = true;
      this.refresh();
    };
    NARROW.addEventListener("change", () => this.refresh());
    this.refresh();
  }

  /** Posts `body` to a route that returns `BACKGROUND.start(...)`, and resolves to the job. */
  async start(path, body) {
    const job = await request(path, { method: "POST", body });
    this.#rowOf(job).job = job;
    await this.refresh();
    return job;
  }

  async refresh() {
    clearTimeout(this.#timer);
    const look = ++this.#looks;
    const jobs = await request(`jobs?tab=${this.#tab}`).catch((failure) => failure);
    if (look !== this.#looks) return;
    const isBusy = Array.isArray(jobs) && jobs.some(isActive);
    this.#timer = setTimeout(() => this.refresh(), isBusy ? BUSY_MILLISECONDS : IDLE_MILLISECONDS);
    if (!Array.isArray(jobs)) return this.#notice.element.hasChildNodes() || this.#notice.show(jobs);
    if (this.#notice.element.dataset.kind === "fault") this.#notice.clear();
    this.#show(jobs);
  }

  #show(jobs) {
    for (const [id, row] of this.#rows) {
      if (jobs.some((job) => job.id === id)) continue;
      row.element.remove();
      this.#rows.delete(id);
    }
    const ended = jobs.filter((job) => !isActive(job) && job.state !== "interrupted");
    const folded = this.#showsAll ? [] : ended.slice(NARROW.matches ? 1 : 3);
    jobs.forEach((job, index) => {
      const row = this.#rowOf(job);
      const hasEnded = row.job && isActive(row.job) && !isActive(job);
      row.show(job);
      row.element.hidden = folded.includes(job);
      if (this.#list.children[index] !== row.element) this.#list.insertBefore(row.element, this.#list.children[index]);
      if (hasEnded) this.#hooks.onEnd(job);
    });
    this.#earlier.hidden = !folded.length;
    setText(this.#earlier, `Show ${folded.length} earlier`);
    this.#hooks.onChange(jobs);
  }

  #rowOf({ id }) {
    if (!this.#rows.has(id)) this.#rows.set(id, new Row(this.#hooks.actions, (...asked) => this.#ask(id, ...asked)));
    return this.#rows.get(id);
  }

  async #ask(id, method, verb = "") {
    this.#notice.clear();
    try {
      const job = await request(`jobs/${id}${verb}`, { method });
      if (job) this.#rowOf(job).job = job;
    } catch (failure) {
      this.#notice.show(failure);
    }
    await this.refresh();
  }
}

class Row {
  job = null;
  #parts;
  #progress;
  #actions;

  constructor(actions, ask) {
    this.#actions = actions;
    this.#progress = new ProgressBar(() => ask("POST", "/cancel"));
    this.element = element("li", { className: "job", innerHTML: MARKUP });
    const { resume, remove, showLog, log, outcome } = (this.#parts = parts(this.element));
    outcome.before(this.#progress.element);
    resume.onclick = () => ask("POST", "/resume");
    remove.onclick = () => ask("DELETE");
    showLog.onclick = () => {
      log.hidden = !log.hidden;
      showLog.ariaExpanded = !log.hidden;
      this.#showLog();
    };
  }

  show(job) {
    const { title, message, resume, remove, actions } = this.#parts;
    const hasChanged = this.element.dataset.state !== job.state;
    this.job = job;
    this.element.dataset.state = job.state;
    setText(title, job.title);
    setText(message, isActive(job) ? "" : job.message);
    this.#progress.show(job.progress);
    resume.hidden = isActive(job) || job.state === "done";
    remove.hidden = isActive(job);
    if (hasChanged) actions.replaceChildren(...(job.state === "done" ? this.#actions(job) : []));
    if (hasChanged || isActive(job)) this.#showLog();
  }

  async #showLog() {
    const { log } = this.#parts;
    if (log.hidden) return;
    const text = await logOf(this.job.id);
    const isAtEnd = log.scrollTop + log.clientHeight >= log.scrollHeight - 4;
    setText(log, text);
    if (isAtEnd) log.scrollTop = log.scrollHeight;
  }
}
