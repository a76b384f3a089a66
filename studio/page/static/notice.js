import { element, icon } from "./dom.js";
import { Failure, refusal } from "./server.js";

/** One line about what did not happen. A refusal reads as advice, and anything else as an error. */
export class Notice {
  element = element("div", { className: "notice", role: "alert" });

  show(error) {
    if (!(error instanceof Failure)) console.error(error);
    if (error.kind === "cancelled") return;
    const dismiss = element("button", { type: "button", className: "quiet", ariaLabel: "Dismiss" }, icon("close"));
    dismiss.onclick = () => this.clear();
    this.element.dataset.kind = error.kind ?? "fault";
    this.element.replaceChildren(element("p", {}, error.message), dismiss);
  }

  advise(message) {
    this.show(refusal(message));
  }

  /** Runs `work`, and shows why if it fails. */
  async attempt(work) {
    this.clear();
    try {
      await work();
    } catch (failure) {
      this.show(failure);
    }
  }

  clear() {
    this.element.replaceChildren();
  }
}
