import { element, isOn, onToggle, parts, setText } from "../dom.js";
import { counted, number, percent } from "../format.js";
import { handOver } from "../handover.js";
import { Notice } from "../notice.js";
import { me } from "../user.js";
import { offerVerdicts, outcome } from "./choices.js";
import { Picked } from "./lines.js";
import { afterPaint } from "./pauses.js";
import { Reels } from "./reel.js";
import { Stage, partsFor } from "./stage.js";

const LOADED_AHEAD = { stills: 6, clips: 3 };
const KEPT_BEHIND = 2;
const RETRY_MILLISECONDS = 2000;
const HIDES_SCORES = "dreamve-hides-scores";
const FRAME_STEPS = { ArrowLeft: -1, ArrowRight: 1, ",": -1, ".": 1 };

/** One pair at a time. A key decides only the pair that is on the screen, and does nothing while the next loads. */
export class Desk {
  line = null;
  #shown = null; // { card, since }
  #past = [];
  #look = "sides";
  #reels = new Reels();
  #notice = new Notice();
  #stage = new Stage((failure) => this.#shown && this.#notice.show(failure));
  #lookingAhead = null;
  #retry;
  #parts;
  #hooks;

  /** `hooks`: onVerdict(card, verdict), onSkip(card), onUndo(), onBack(). */
  constructor(section, hooks) {
    this.element = section;
    this.#hooks = hooks;
    const { viewport, looks, zoom, skip, undo, back, unskip, train, showScores, scores } = (this.#parts =
      parts(section));
    viewport.prepend(this.#stage.element, this.#notice.element);
    for (const button of looks.children) button.onclick = () => this.#lookAs(button.dataset.look);
    zoom.onclick = () => this.#stage.zoom.step();
    skip.onclick = () => this.#skip();
    undo.onclick = hooks.onUndo;
    back.onclick = hooks.onBack;
    unskip.onclick = () => this.line.unskip();
    train.onclick = () => handOver("train", { dataset: this.line.dataset.name });
    scores.hidden = HIDES_SCORES in localStorage;
    showScores.ariaPressed = !scores.hidden;
    onToggle(showScores, () => {
      scores.hidden = !isOn(showScores);
      if (scores.hidden) localStorage.setItem(HIDES_SCORES, "");
      else localStorage.removeItem(HIDES_SCORES);
    });
    this.#offerCorrection();
  }

  setReasons(reasons) {
    offerVerdicts(this.#parts, reasons, (verdict) => this.#decide(verdict));
  }

  work(line) {
    this.line?.removeEventListener("change", this.refresh);
    line.addEventListener("change", this.refresh);
    [this.line, this.#shown, this.#past] = [line, null, []];
    this.#parts.back.hidden = !(line instanceof Picked);
    this.element.dataset.state = "starting";
    this.refresh();
  }

  putBack(card) {
    this.line.putBack(card);
    this.refresh();
  }

  /** Whether the key was one of the picture's own. */
  onKey(key) {
    const { zoom, player } = this.#stage;
    if (key === "Escape" && zoom.isZoomed()) zoom.reset();
    else if (zoom.pan(key)) return true;
    else if (!(this.#shown?.card.frames > 1)) return false;
    else if (key === " ") player.toggle();
    else if (key in FRAME_STEPS) player.step(FRAME_STEPS[key]);
    else return false;
    return true;
  }

  refresh = () => {
    const { dataset, cards } = this.line;
    const [card] = cards;
    const wanted = partsFor(this.#look);
    const reel = card && this.#reels.of(dataset, card);
    clearTimeout(this.#retry);
    if (this.#shown?.card !== card) this.#takeDown();
    if (!card) this.#showEnd();
    else if (reel.has(wanted)) this.#show(card, reel);
    else reel.load(wanted).then(this.refresh, (failure) => this.#showFailure(card, failure));
    this.#lookingAhead ??= afterPaint().then(() => this.#lookAhead());
  };

  async #lookAhead() {
    this.#lookingAhead = null;
    const [{ dataset, cards }, look] = [this.line, this.#look];
    const coming = cards.slice(0, 1 + LOADED_AHEAD[cards[0]?.frames > 1 ? "clips" : "stills"]);
    this.#reels.keep(dataset, coming, this.#past, partsFor(look));
    const next = coming[1] && this.#reels.of(dataset, coming[1]);
    await next?.load(partsFor(look)).catch(() => {});
    if (next?.has(partsFor(look)) && this.line.cards[1] === coming[1]) this.#stage.prime(next, look);
  }

  #takeDown() {
    this.#shown = null;
    this.#stage.release();
    this.#stopCorrecting();
    this.#notice.clear();
    if (this.element.dataset.state === "showing") this.element.dataset.state = "waiting";
  }

  #show(card, reel) {
    if (this.#shown?.look === this.#look) return;
    if (!this.#shown) this.#describe(card);
    this.#shown = { card, look: this.#look, since: this.#shown?.since ?? performance.now() };
    this.#notice.clear();
    this.element.dataset.state = "showing";
    this.element.dataset.pair = card.id;
    this.#stage.show(reel, this.#look);
  }

  #describe({ instruction: words, original: first, number: place, kind, size, frames, scores: values, verdicts }) {
    const { instruction, original, facts, scores, showScores, votes, clipKeys } = this.#parts;
    const left = this.line instanceof Picked && `${number(this.line.left)} left`;
    setText(instruction, words);
    setText(original, words === first ? "" : `Corrected from: ${first}`);
    setText(facts, [`Pair ${place}`, kind, size.join(" × "), left].filter(Boolean).join(" · "));
    scores.replaceChildren(...values.map(score));
    showScores.hidden = !values.length;
    votes.replaceChildren(...verdicts.map(vote));
    clipKeys.hidden = frames === 1;
  }

  /** A lost connection is waited out. A pair whose own files are at fault can be skipped or rejected. */
  #showFailure(card, failure) {
    if (card !== this.line.cards[0]) return;
    if (["fault", "cancelled", "logged-out"].includes(failure.kind)) {
      this.#retry = setTimeout(this.refresh, RETRY_MILLISECONDS);
      if (failure.kind === "fault") this.#notice.show(failure);
      return;
    }
    this.#stage.release();
    this.#describe(card);
    this.#shown = { card, since: performance.now() };
    this.element.dataset.state = "broken";
    this.#notice.show(failure.kind ? failure : new Error("This pair’s picture is damaged."));
  }

  #showEnd() {
    const { isLoading, isWithOthers, skipped, progress, rules, failure } = this.line;
    const { ending, endingNote, unskip, train } = this.#parts;
    if (this.line instanceof Picked) return isLoading ? undefined : this.#hooks.onBack();
    if (isLoading || failure) return;
    const othersOwe = rules.votes > 1 && progress.waiting > skipped.size;
    const left = skipped.size ? "Only skipped pairs are left" : "Nothing left to review";
    setText(ending, isWithOthers ? "The last pairs are open with others" : left);
    setText(
      endingNote,
      isWithOthers ? "Any that they leave will come here."
      : othersOwe ? "The rest wait for other people’s votes."
      : "New pairs will appear here as they are made.",
    );
    unskip.hidden = !skipped.size;
    setText(unskip, `Review ${counted(skipped.size, "skipped pair")}`);
    train.hidden = !me.isAdmin;
    train.classList.toggle("primary", !skipped.size);
    this.element.dataset.state = "ended";
  }

  #lookAs(look) {
    this.#look = look === this.#look ? "sides" : look;
    for (const button of this.#parts.looks.children) button.ariaPressed = button.dataset.look === this.#look;
    this.refresh();
  }

  #decide(verdict) {
    if (!this.#shown || (this.element.dataset.state === "broken" && verdict.decision === "accept")) return;
    const { card, since } = this.#shown;
    const seconds = Math.max(Math.round(performance.now() - since), 1) / 1000;
    this.#hooks.onVerdict(card, { ...verdict, seconds, final: this.line.isFinal });
    this.line.advance();
    this.#moveOnFrom(card);
  }

  #skip() {
    const [card] = this.line.cards;
    if (!card) return;
    this.#hooks.onSkip(card);
    this.line.skip();
    this.#moveOnFrom(card);
  }

  #moveOnFrom(card) {
    this.#past = [card, ...this.#past].slice(0, KEPT_BEHIND);
    this.refresh();
  }

  #offerCorrection() {
    const { correct, correction, words, keep, heading } = this.#parts;
    correct.onclick = () => {
      if (!this.#shown) return;
      [correction.hidden, heading.hidden] = [false, true];
      words.value = this.#shown.card.instruction.replace(/[\r\n]+/g, " "); // the field would drop line breaks
      words.focus();
    };
    correction.onsubmit = (event) => {
      event.preventDefault();
      this.#decide({ decision: "accept", instruction: words.value.toWellFormed() });
    };
    correction.onkeydown = (event) => {
      if (event.key !== "Escape" || event.isComposing) return;
      event.preventDefault();
      this.#stopCorrecting();
    };
    keep.onclick = () => this.#stopCorrecting();
  }

  #stopCorrecting() {
    const { correction, heading } = this.#parts;
    if (correction.hidden) return;
    if (correction.contains(document.activeElement)) document.activeElement.blur();
    [correction.hidden, heading.hidden] = [true, false];
  }
}

function score({ label, value, about, isOpinion }) {
  const name = element("abbr", { title: about }, isOpinion ? `Judge: ${label.toLowerCase()}` : label);
  const shown = isOpinion ? percent(value) : value.toFixed(Math.abs(value) < 10 ? 3 : 1);
  return element("div", {}, element("dt", {}, name), element("dd", {}, shown));
}

function vote(verdict) {
  const who = verdict.annotator === me.name && !verdict.automatic ? "You" : verdict.annotator;
  const how = verdict.automatic ? " (automatic)" : verdict.final ? " (ruling)" : "";
  const words = verdict.instruction ? ` as “${verdict.instruction}”` : "";
  return element("li", { className: `verdict ${verdict.decision}ed` }, `${who} ${outcome(verdict)}${words}${how}`);
}
