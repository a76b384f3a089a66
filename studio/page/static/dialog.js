import { element, parts } from "./dom.js";
import { Notice } from "./notice.js";

/** A modal `<dialog>` around a form. It closes once `onSubmit` succeeds, and shows the failure otherwise. */
export class Dialog {
  notice = new Notice();
  #onSubmit;

  constructor(dialog) {
    this.element = dialog;
    this.parts = parts(dialog);
    dialog.querySelector("footer").before(this.notice.element);
    for (const button of dialog.querySelectorAll("[data-close]")) button.onclick = () => dialog.close();
    dialog.onsubmit = async (event) => {
      event.preventDefault();
      event.submitter.disabled = true;
      await this.attempt(this.#onSubmit);
      event.submitter.disabled = false;
    };
  }

  open(onSubmit) {
    this.#onSubmit = onSubmit;
    this.notice.clear();
    this.element.showModal();
  }

  async attempt(work) {
    try {
      await work();
      this.element.close();
    } catch (failure) {
      this.notice.show(failure);
    }
  }
}

const CONFIRMATION = `
  <form>
    <h2 data-part="question"></h2>
    <p class="subdued" data-part="consequence"></p>
    <footer>
      <button type="button" data-close autofocus>Keep</button>
      <button class="primary danger">Delete</button>
    </footer>
  </form>`;

/** Asks before `work`, which deletes something for good. */
export function confirmDeletion(root, question, consequence, work) {
  const dialog = new Dialog(element("dialog", { innerHTML: CONFIRMATION, role: "alertdialog", ariaLabel: question }));
  dialog.parts.question.textContent = question;
  dialog.parts.consequence.textContent = consequence;
  dialog.element.onclose = () => dialog.element.remove();
  root.append(dialog.element);
  dialog.open(work);
}
