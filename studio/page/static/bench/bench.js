import { frame, parts, setText } from "../dom.js";
import { offerPicks, onDroppedOrPasted, onPicked } from "../intake.js";
import { Notice } from "../notice.js";
import { ProgressBar } from "../progress.js";
import { Settings } from "./settings.js";

const MARKUP = `
  <div class="drop-veil" aria-hidden="true"><p>Drop to open</p></div>
  <section class="welcome" data-part="welcome" aria-label="Start">
    <div class="dropzone">
      <slot name="invitation"></slot>
      <p class="subdued small for-mouse">or drop one anywhere, or paste it</p>
      <div class="messages" data-part="welcomeMessages"></div>
    </div>
    <h3>Or try an example</h3>
    <ul class="examples" data-part="examples"></ul>
    <slot name="remark"></slot>
  </section>

  <section class="bench" data-part="bench" hidden>
    <div class="canvas">
      <div class="toolbar">
        <button class="quiet" data-part="home" data-icon="close" aria-label="Close this picture" title="Close"></button>
        <p class="file"><b data-part="fileName"></b> <span class="subdued" data-part="fileFacts"></span></p>
        <slot name="views"></slot>
        <button class="quiet" data-pick="file" data-icon="open" aria-label="Open another" title="Open another"></button>
        <slot name="tools"></slot>
      </div>
      <slot name="viewport"></slot>
      <form class="composer" data-part="form">
        <div class="prompt"><slot name="prompt"></slot></div>
        <div class="attachments">
          <slot name="chips"></slot>
          <div class="messages" data-part="benchMessages"></div>
          <p class="hint subdued small" data-part="hint"></p>
        </div>
      </form>
    </div>

    <aside class="sidebar" aria-label="Results and settings">
      <slot name="cards"></slot>
      <details class="card settings" data-part="settings">
        <summary data-icon="chevron"><h2>Settings</h2><span class="subdued" data-part="settingsGist"></span></summary>
        <label>Editor <select data-part="editor"></select></label>
        <p class="subdued small" data-part="editorSummary"></p>
        <div class="needs" data-part="needs" hidden>
          <p class="small" data-part="terms"></p>
          <button data-part="downloadEditor" data-icon="download">Download</button>
        </div>
        <div class="messages" data-part="settingsMessages"></div>
        <label>Seed <input type="number" data-part="seed" value="0" min="0" max="4294967295" step="1"></label>
        <slot name="settings"></slot>
      </details>
    </aside>
  </section>
  <p class="for-readers" data-part="announcer" role="status"></p>`;

/**
 * A tab that works on one picture, with one piece of work at a time. Its tab.html fills the slots.
 * A subclass has `isOpen`, `openFile(file)`, `submit()`, `forget()` and `onKey(event)`.
 */
export class Bench {
  progress = new ProgressBar();
  notice = new Notice();
  onFailure = (failure) => this.notice.show(failure);

  constructor(panel) {
    const root = frame(panel.firstElementChild, MARKUP);
    const { file, form, home, bench } = (this.parts = parts(root));
    this.settings = new Settings(this.parts);
    offerPicks(root, this.parts);
    onPicked(file, (picked) => this.openFile(picked));
    onDroppedOrPasted(root, (dropped) => this.openFile(dropped));
    home.onclick = () => this.close();
    form.onsubmit = (event) => {
      event.preventDefault();
      this.submit();
    };
    addEventListener("keydown", (event) => {
      if (bench.offsetParent === null || event.isComposing) return;
      if (event.key === "Escape" && this.progress.isBusy) this.progress.cancel();
      else this.onKey(event);
    });
  }

  /** Runs `work` with the progress bar, and says whether it succeeded. */
  async attempt(stage, work) {
    this.notice.clear();
    const attempt = this.progress.run(stage, work);
    this.showControls();
    try {
      await attempt;
      return true;
    } catch (failure) {
      if (failure.kind === "expired") this.close();
      this.notice.show(failure);
      return false;
    } finally {
      this.showControls();
    }
  }

  close() {
    this.progress.cancel();
    this.notice.clear();
    this.forget();
    this.parts.choose.focus();
  }

  announce(text) {
    setText(this.parts.announcer, text);
  }

  showControls() {
    const { welcome, bench, welcomeMessages, benchMessages } = this.parts;
    welcome.hidden = this.isOpen;
    bench.hidden = !this.isOpen;
    const messages = this.isOpen ? benchMessages : welcomeMessages;
    if (!messages.hasChildNodes()) messages.append(this.progress.element, this.notice.element);
  }
}
