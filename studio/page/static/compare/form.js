import { element, isOn, onToggle, press } from "../dom.js";
import { offerPicks } from "../intake.js";
import { Notice } from "../notice.js";
import { ProgressBar } from "../progress.js";

/** Buttons that put each row's name into the set `chosen`, or take it out. */
export const pills = (rows, chosen) =>
  rows.map(({ name, summary }) => {
    const pill = element("button", { type: "button", title: summary, ariaPressed: chosen.has(name) }, name);
    onToggle(pill, (on) => (on ? chosen.add(name) : chosen.delete(name)));
    return pill;
  });

export const pressedIn = (group) => [...group.children].filter(isOn).map((pill) => pill.textContent);

/**
 * The form that starts a comparison. It shows the parts whose `data-origin` holds the chosen `origin`.
 * A subclass has `send(watch)`, which gives its task to `start`.
 */
export class Form {
  notice = new Notice();
  progress = new ProgressBar();

  constructor(parts, start) {
    const { form, origins, setupMessages } = (this.parts = parts);
    this.start = start;
    setupMessages.append(this.progress.element, this.notice.element);
    offerPicks(form, parts);
    for (const button of origins.children) button.onclick = () => this.choose(button.value);
    form.addEventListener("invalid", ({ target }) => target.closest("details")?.toggleAttribute("open", true), true);
    form.onsubmit = (event) => {
      event.preventDefault();
      this.notice.attempt(() => this.submit());
    };
  }

  choose(origin) {
    this.origin = origin;
    this.notice.clear();
    press(this.parts.origins, origin);
    for (const part of this.parts.form.querySelectorAll("[data-origin]")) {
      part.hidden = !part.dataset.origin.includes(origin);
      for (const field of part.querySelectorAll("[type=number]")) field.disabled = part.hidden;
    }
  }

  async submit() {
    this.parts.start.disabled = true;
    try {
      await this.progress.run("Starting", (watch) => this.send(watch));
    } finally {
      this.parts.start.disabled = false;
    }
  }
}
