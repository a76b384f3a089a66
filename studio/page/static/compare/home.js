import { JobList } from "../background.js";
import { Dialog, confirmDeletion } from "../dialog.js";
import { element, frame, icon, parts } from "../dom.js";
import { moment } from "../format.js";
import { Notice } from "../notice.js";
import { recall, remember } from "../place.js";
import { ProgressBar } from "../progress.js";
import { address, request } from "../server.js";
import { ensureVisit, inVisit } from "../visit.js";
import { note } from "./controls.js";

const MARKUP = `
  <div class="home" data-part="home">
    <section class="content" aria-label="Comparisons">
      <div class="dropzone" data-part="empty" hidden>
        <ul class="sample" data-part="sample" aria-hidden="true"></ul>
        <slot name="invitation"></slot>
        <button class="primary large" data-example data-icon="play">Try an example</button>
        <slot name="example"></slot>
      </div>
      <div data-part="earlier" hidden>
        <div class="row tools">
          <h2 class="grow">Comparisons</h2>
          <button class="quiet link" data-example>Try an example</button>
        </div>
        <ul class="covers" data-part="covers"></ul>
      </div>
    </section>

    <aside class="sidebar" aria-label="Starting a comparison">
      <div data-part="jobs"></div>
      <form class="card setup" data-part="form" aria-label="New comparison">
        <h2>Compare on</h2>
        <slot name="setup"></slot>
        <button class="primary large" data-part="start">Compare</button>
        <div class="messages" data-part="setupMessages"></div>
      </form>
    </aside>
  </div>

  <div data-part="opened" hidden></div>

  <dialog aria-label="Export">
    <form>
      <h2>Export</h2>
      <slot name="exports"></slot>
      <footer>
        <button type="button" data-close>Close</button>
        <button class="primary">Download</button>
      </footer>
    </form>
  </dialog>`;

export function tool(name, iconName, onclick, isLabelled = false) {
  const label = isLabelled ? element("span", { className: "for-wide" }, name) : "";
  return element("button", { className: "quiet", ariaLabel: name, title: name, onclick }, icon(iconName), label);
}

/**
 * The list of comparisons with a form beside it, or one comparison. `name` is that of its routes and of its jobs, and
 * `key` that of the open comparison in the address. A subclass sets `setup` and `consequence` (of deleting), and has
 * `tile(listing)`, `view(overview, tools)` and `exported(id, name, watch)`, which gives a file's address.
 */
export class Home {
  #name;
  #key;
  #jobs;
  #exporting;
  #view = null;
  #awaited = null; // the job that this page started last
  #notice = new Notice();
  #progress = new ProgressBar();

  constructor(section, name, key) {
    this.element = section;
    this.parts = parts(frame(section, MARKUP));
    this.#name = name;
    this.#key = key;
    this.#jobs = new JobList(name, {
      onEnd: (ended) => this.#onEnd(ended),
      actions: ({ result }) => [element("button", { onclick: () => this.#open(result.comparison) }, "Open")],
    });
    this.parts.jobs.append(this.#notice.element, this.#jobs.element);
    this.#exporting = new Dialog(section.querySelector("dialog"));
    this.#exporting.notice.element.before(this.#progress.element);
    this.#exporting.element.onclose = () => this.#progress.cancel();
  }

  /** `pictures` are the paths of what the example shows, and `task()` gives what it runs. */
  offerExample(pictures, task) {
    const picture = (path) => element("img", { src: address(`${path}/thumbnail`), alt: "", loading: "lazy" });
    this.parts.sample.append(...pictures.map((path) => element("li", {}, picture(path))));
    for (const button of this.element.querySelectorAll("[data-example]")) {
      button.onclick = () => this.#notice.attempt(() => this.start({ label: "Example", ...task() }));
    }
  }

  /** Each time that it comes into view. */
  enter() {
    const wanted = recall(this.#key);
    if (this.#view) return;
    if (wanted) this.#open(wanted);
    else this.#refresh();
  }

  async start(task) {
    await ensureVisit();
    const started = this.#jobs.start(`${this.#name}/${inVisit("comparisons")}`, task);
    this.#awaited = started.then(
      ({ id }) => id,
      () => null,
    );
    await started;
    this.parts.jobs.scrollIntoView({ block: "nearest" });
  }

  goHome() {
    this.#place(null);
    return this.#refresh();
  }

  async #onEnd({ id, state, result }) {
    if (this.#view) return;
    if (state === "done" && id === (await this.#awaited)) this.#open(result.comparison);
    else this.#refresh();
  }

  async #refresh() {
    const { empty, earlier, covers } = this.parts;
    try {
      const [comparisons] = await Promise.all([request(`${this.#name}/comparisons`), this.setup.refresh()]);
      covers.replaceChildren(...comparisons.map((listing) => this.#cover(listing)));
      empty.hidden = comparisons.length > 0;
      earlier.hidden = !comparisons.length;
    } catch (failure) {
      this.#notice.show(failure);
    }
  }

  #cover(listing) {
    const { id, title, at, isFinished = true } = listing;
    const { src, methods, extent } = this.tile(listing);
    const facts = [methods.map(({ name }) => name).join(", "), `${extent} · ${isFinished ? moment(at) : "unfinished"}`];
    const picture = src ? element("img", { src, alt: "", loading: "lazy" }) : "";
    const caption = element("div", {}, element("b", {}, title), ...facts.map(note));
    const open = element("button", { className: "tile cover", onclick: () => this.#open(id) }, picture, caption);
    const remove = tool(`Delete ${title}`, "trash", () => this.#delete(listing));
    return element("li", {}, open, remove);
  }

  #open(id) {
    return this.#notice.attempt(async () => {
      try {
        const overview = await request(`${this.#name}/comparisons/${encodeURIComponent(id)}`);
        const before = [tool("All comparisons", "previous", () => this.goHome())];
        const after = [tool("Export", "download", () => this.#export(overview), true)];
        this.#place(this.view(overview, { before, after }), overview.id);
      } catch (failure) {
        this.goHome();
        throw failure;
      }
    });
  }

  #place(view, id) {
    const { home, opened } = this.parts;
    this.#view?.dispose();
    this.#view = view;
    opened.replaceChildren(view?.element ?? "");
    opened.hidden = !view;
    home.hidden = Boolean(view);
    remember(this.#key, id);
    if (view && this.element.offsetParent) scrollTo(0, 0);
  }

  #export({ id }) {
    this.#exporting.open(async () => {
      const name = this.#exporting.element.querySelector(":checked").value;
      const href = await this.#progress.run("Exporting", (watch) => this.exported(id, name, watch));
      element("a", { href, download: "" }).click();
    });
  }

  #delete({ id, title }) {
    confirmDeletion(this.element, `Delete “${title}”?`, this.consequence, async () => {
      await request(`${this.#name}/comparisons/${id}`, { method: "DELETE" });
      await this.#refresh();
    });
  }
}
