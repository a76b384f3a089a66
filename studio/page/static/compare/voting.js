import { element } from "../dom.js";
import { Notice } from "../notice.js";
import { address, request } from "../server.js";
import { note } from "./controls.js";
import { differenceToggle } from "./grid.js";
import { Strip } from "./strip.js";

const CHOICES = { left: ["A is better", "a"], tie: ["Equal", "e"], right: ["B is better", "b"] };
const SIDES = { source: "Source", left: "A", right: "B" };

/** Tells this browser's votes from another's, so that it is asked about each pair once. */
function voter() {
  localStorage.dreamveVoter ??= crypto.getRandomValues(new Uint32Array(2)).join("-");
  return localStorage.dreamveVoter;
}

/** Two unnamed results at a time. The page learns their methods only from the answer to its vote. */
export class Voting {
  #path;
  #overview;
  #showRanking;
  #ballot = null;
  #strip = null;
  #showsDifferences = false;
  #leaving = new AbortController();
  #notice = new Notice();
  #question = element("h3");
  #stage = element("div");
  #outcome = element(
    "p",
    { className: "subdued", role: "status" },
    "Which does what was asked, and changes nothing else?",
  );
  #buttons = Object.entries(CHOICES).map(([choice, [text, key]]) => {
    const hint = element("kbd", { className: "for-mouse", ariaHidden: "true" }, key.toUpperCase());
    return element("button", { className: "large", disabled: true, onclick: () => this.#vote(choice) }, text, hint);
  });
  #choices = element("div", { className: "choices" }, ...this.#buttons);
  #differences = differenceToggle((on) => this.#strip?.showDifferences((this.#showsDifferences = on)));

  constructor(overview, showRanking) {
    this.#path = `compare/comparisons/${overview.id}/ballots`;
    this.#overview = overview;
    this.#showRanking = showRanking;
    const head = element("header", { className: "controls" }, this.#question, this.#differences);
    const body = [head, this.#stage, this.#choices, this.#outcome, this.#notice.element];
    this.element = element("section", { className: "voting", ariaLabel: "Blind vote" }, ...body);
    addEventListener("keydown", (event) => this.#press(event), { signal: this.#leaving.signal });
    this.#next();
  }

  dispose() {
    this.#leaving.abort();
    this.#strip?.dispose();
  }

  #press({ key, repeat, ctrlKey, metaKey, altKey }) {
    const choice = Object.keys(CHOICES).find((name) => CHOICES[name][1] === key.toLowerCase());
    if (choice && !(repeat || ctrlKey || metaKey || altKey) && this.element.offsetParent) this.#vote(choice);
  }

  #offer(ballot) {
    this.#ballot = ballot;
    for (const button of this.#buttons) button.disabled = !ballot;
  }

  async #vote(choice) {
    const ballot = this.#ballot;
    if (!ballot) return;
    this.#offer(null);
    this.#notice.clear();
    try {
      const { left, right } = await request(`${this.#path}/${ballot.token}`, { method: "POST", body: { choice } });
      const [a, b] = [left, right].map((methods) => methods.join(" and "));
      this.#outcome.textContent = `Saved. In the last pair, A was ${a}, and B was ${b}.`;
    } catch (failure) {
      this.#notice.show(failure);
      if (failure.kind === "fault") return this.#offer(ballot);
    }
    await this.#next();
  }

  async #next() {
    let ballot;
    try {
      ballot = await request(this.#path, { method: "POST", body: { voter: voter() } });
    } catch (failure) {
      return this.#notice.show(failure);
    }
    this.#overview.ranking = ballot.ranking;
    if (this.#leaving.signal.aborted) return;
    this.#strip?.dispose();
    if (ballot.token) this.#show(ballot);
    else this.#finish();
  }

  #show(ballot) {
    const tiles = Object.entries(SIDES).map(([side, name]) => ({
      name,
      isClip: ballot.isClip[side],
      address: (large) => address(`${this.#path}/${ballot.token}/${side}?large=${large}`),
    }));
    const strip = (this.#strip = new Strip(tiles, ballot.aspect));
    strip.showDifferences(this.#showsDifferences);
    this.#question.textContent = ballot.instruction;
    this.#stage.replaceChildren(strip.element);
    // No vote before the pictures are there to be seen.
    const arrived = (media) =>
      new Promise((resolve) =>
        ["load", "loadeddata", "error"].forEach((event) => media.addEventListener(event, resolve)),
      );
    const all = [...strip.element.querySelectorAll("img, video")].map((media) =>
      Object.assign(media, { loading: "eager", preload: "auto" }),
    );
    Promise.all(all.map(arrived)).then(() => this.#offer(ballot));
  }

  #finish() {
    const hasVotes = this.#overview.ranking.votes > 0;
    const onward = element("button", { className: "primary large", onclick: this.#showRanking }, "See the scores");
    const title = hasVotes ? "You have voted on every pair" : "There is nothing to vote on";
    const why = note("Results that are identical are never put to the vote.");
    this.#stage.replaceChildren(element("div", { className: "finished" }, element("h3", {}, title), why, onward));
    this.#question.textContent = "";
    this.#choices.hidden = this.#differences.hidden = true;
    if (!this.#outcome.textContent.startsWith("Saved")) this.#outcome.textContent = "";
  }
}
