// The tab bar and the theme switch. A tab's markup and scripts load when it is first shown.

import { showAccount } from "./account.js";
import { element, parts } from "./dom.js";
import { capitalised } from "./format.js";
import { Notice } from "./notice.js";
import { recall, remember } from "./place.js";
import { requestText } from "./server.js";
import { me } from "./user.js";

export function mount(root) {
  const { tabs, panels, theme, account } = parts(root);
  showAccount(account, root);
  theme.onclick = () => remember("__theme", document.body.classList.toggle("dark") ? "dark" : "light");

  const all = me.tabs.map((name) => new Tab(name));
  const show = (chosen) => all.forEach((tab) => tab.show(tab === chosen));
  for (const tab of all) {
    tab.button.onclick = () => {
      show(tab);
      remember("tab", tab.name);
    };
    tabs.append(tab.button);
    panels.append(tab.panel);
  }
  tabs.hidden = all.length < 2;
  tabs.onkeydown = (event) => {
    const at = all.findIndex((tab) => tab.button === event.target);
    const to = { ArrowLeft: at - 1, ArrowRight: (at + 1) % all.length, Home: 0, End: -1 }[event.key];
    if (to === undefined) return;
    event.preventDefault();
    all.at(to).button.focus();
    all.at(to).button.click();
  };
  show(all.find((tab) => tab.name === recall("tab")) ?? all[0]);
}

class Tab {
  #isLoaded = false;

  constructor(name) {
    const title = capitalised(name);
    this.name = name;
    this.button = element("button", { className: "quiet", role: "tab" }, title);
    this.panel = element("div", { id: `${name}-panel`, role: "tabpanel", ariaLabel: `${title} tab`, hidden: true });
    this.button.setAttribute("aria-controls", this.panel.id);
  }

  show(isShown) {
    this.button.ariaSelected = isShown;
    this.button.tabIndex = isShown ? 0 : -1;
    this.panel.hidden = !isShown;
    if (!isShown) this.panel.querySelectorAll("video").forEach((video) => video.pause());
    else if (this.#isLoaded) this.panel.dispatchEvent(new Event("shown"));
    else this.#load();
  }

  async #load() {
    this.#isLoaded = true;
    try {
      const markup = requestText(`static/${this.name}/tab.html`);
      const [html, script] = await Promise.all([markup, import(`./${this.name}/tab.js`)]);
      this.panel.innerHTML = html;
      await script.mount(this.panel);
    } catch (failure) {
      const notice = new Notice();
      this.#isLoaded = false;
      this.panel.replaceChildren(notice.element);
      notice.show(failure);
    }
  }
}
