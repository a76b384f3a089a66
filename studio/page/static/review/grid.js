import { pairCard } from "../cards.js";
import { element, keepInStep, parts, setText } from "../dom.js";
import { capitalised, counted, number } from "../format.js";
import { address, request } from "../server.js";
import { me } from "../user.js";
import { offerVerdicts } from "./choices.js";
import { fetchCards } from "./lines.js";
import { mediaPath } from "./reel.js";

const PAGE = 48;
const STATUSES = me.isAdmin
  ? { pending: "Undecided", accepted: "Accepted", rejected: "Rejected", disputed: "Disputed" }
  : { pending: "Undecided", accepted: "Accepted by you", rejected: "Rejected by you" };

/** Thumbnails of the pairs that match a filter, any number of which can be decided at once. */
export class Grid {
  #dataset = null;
  #ids = [];
  #hasMore = false;
  #cards = [];
  #chosen = new Set();
  #anchor = 0; // where a range chosen with Shift starts
  #looks = 0;
  #isFetching = false;
  #parts;
  #hooks;

  /** `hooks`: onVerdict(ids, verdict), onOpen(ids), onUndo(), onFailure(failure). */
  constructor(section, hooks) {
    this.element = section;
    this.#hooks = hooks;
    const { filters, status, all, none, more, undo } = (this.#parts = parts(section));
    fill(status, "Any status", Object.entries(STATUSES));
    status.value = "pending";
    filters.onsubmit = (event) => event.preventDefault();
    filters.onchange = ({ target }) => {
      if (target.name === "reason" && target.value) status.value = "rejected";
      if (target === status && status.value !== "rejected") this.#parts.reason.value = "";
      this.refresh(PAGE);
    };
    all.onclick = () => this.#choose(new Set(this.#ids));
    none.onclick = () => this.#choose(new Set());
    undo.onclick = hooks.onUndo;
    more.onclick = () => this.#showMore();
    const onNear = (seen) => seen.at(-1).isIntersecting && more.click();
    new IntersectionObserver(onNear, { rootMargin: "50%" }).observe(more);
  }

  setDataset(dataset, { reasons, otherReasons, kinds, metrics }) {
    const { kind, reason, metric, tiles } = this.#parts;
    const named = (names) => names.map((name) => [name, capitalised(name)]);
    if (dataset.id !== this.#dataset?.id) tiles.replaceChildren(...(this.#cards = []));
    this.#dataset = dataset;
    fill(kind, "Any kind", named(kinds));
    fill(reason, "Any reason", named([...reasons, ...otherReasons]));
    fill(metric, "Any score", metrics);
    metric.hidden = !metrics.length;
    offerVerdicts(this.#parts, reasons, (verdict) => this.#decide(verdict));
  }

  /** Shows as many as before, so that the page stays where it was scrolled to. */
  async refresh(count = Math.max(this.#cards.length, PAGE)) {
    const { filters, metric, range, tiles } = this.#parts;
    range.hidden = range.disabled = !metric.value;
    const query = new URLSearchParams([...new FormData(filters)].filter(([, value]) => value));
    const [look, dataset] = [++this.#looks, this.#dataset];
    this.#ids = [];
    this.#choose(new Set());
    tiles.ariaBusy = true;
    try {
      const { ids, hasMore } = await request(`review/datasets/${dataset.id}/matches?${query}`);
      const pages = Array.from({ length: Math.ceil(count / PAGE) }, (_, n) => ids.slice(n * PAGE, (n + 1) * PAGE));
      const cards = await Promise.all(pages.map((page) => fetchCards(dataset, page)));
      if (look !== this.#looks) return;
      [this.#ids, this.#hasMore, this.#cards] = [ids, hasMore, cards.flat()];
      this.#draw();
    } catch (failure) {
      this.#hooks.onFailure(failure);
    }
  }

  async #showMore() {
    if (this.#isFetching) return;
    this.#isFetching = true;
    const [look, start] = [this.#looks, this.#cards.length];
    const cards = await fetchCards(this.#dataset, this.#ids.slice(start, start + PAGE)).catch(this.#hooks.onFailure);
    this.#isFetching = false;
    if (look !== this.#looks || !cards?.length) return;
    this.#cards.push(...cards);
    this.#draw();
  }

  #draw() {
    const { tiles, more, nothing, metric } = this.#parts;
    keepInStep(tiles, this.#cards, (card) => JSON.stringify(card) + metric.value, (card) => this.#tile(card));
    tiles.ariaBusy = false;
    more.hidden = this.#cards.length >= this.#ids.length;
    nothing.hidden = this.#ids.length > 0;
    this.#choose(this.#chosen);
  }

  #tile(card) {
    const { metric } = this.#parts;
    const side = (name) => address(mediaPath(this.#dataset, card, `thumbnail/${name}`));
    const score = card.scores.find(({ label }) => label === metric.selectedOptions[0].text);
    const tile = pairCard({
      source: side("source"),
      target: side("target"),
      frames: card.frames,
      title: card.instruction,
      facts: [card.kind, score && `${score.label} ${score.value.toFixed(3)}`].filter(Boolean).join(" · "),
      onOpen: ({ shiftKey }) => this.#toggle(card.id, shiftKey),
    });
    const open = element("button", { className: "open", ariaLabel: `Open pair ${card.number}` }, "Open");
    open.onclick = tile.firstChild.ondblclick = () => this.#hooks.onOpen(this.#ids.slice(this.#ids.indexOf(card.id)));
    tile.append(open);
    if (card.status !== "pending") {
      const words = card.reason ? `rejected: ${card.reason}` : card.status;
      tile.querySelector(".sides").append(element("span", { className: `verdict ${card.status}` }, words));
    }
    return tile;
  }

  #toggle(id, isRange) {
    const [place, chooses] = [this.#ids.indexOf(id), !this.#chosen.has(id)];
    if (place < 0) return; // another filter's pairs are on their way
    const from = isRange && this.#chosen.size ? this.#anchor : place;
    for (const one of this.#ids.slice(Math.min(from, place), Math.max(from, place) + 1)) {
      if (chooses) this.#chosen.add(one);
      else this.#chosen.delete(one);
    }
    this.#anchor = place;
    this.#choose(this.#chosen);
  }

  #choose(chosen) {
    const { tiles, selection, selected, all, total } = this.#parts;
    const count = this.#ids.length;
    this.#chosen = chosen;
    this.#cards.forEach(({ id }, place) => (tiles.children[place].firstChild.ariaPressed = chosen.has(id)));
    selection.hidden = !chosen.size;
    all.disabled = !count;
    setText(selected, `${number(chosen.size)} selected`);
    setText(total, count ? `${this.#hasMore ? "The first " : ""}${counted(count, "pair")}` : "");
  }

  #decide(verdict) {
    const ids = this.#ids.filter((id) => this.#chosen.has(id));
    this.#choose(new Set());
    this.#parts.tiles.ariaBusy = true;
    this.#hooks.onVerdict(ids, { ...verdict, final: me.isAdmin });
  }
}

/** Keeps the choice if it is still on offer. */
function fill(select, anything, choices) {
  const { value } = select;
  select.replaceChildren(new Option(anything, ""), ...choices.map(([key, label]) => new Option(label, key)));
  select.value = choices.some(([key]) => key === value) ? value : "";
}
