import { pairCard, pairFacts } from "../cards.js";
import { element, parts, setText } from "../dom.js";
import { counted } from "../format.js";
import { Notice } from "../notice.js";
import { ProgressBar } from "../progress.js";
import { job } from "../server.js";
import { ensureVisit, inVisit } from "../visit.js";

/** A few of the pairs that the form would make. Nothing is stored. */
export class Preview {
  #progress = new ProgressBar();
  #notice = new Notice();
  #next = 0;
  #parts;
  #maker;
  #closeup;

  constructor(section, maker, closeup) {
    this.element = section;
    this.#parts = parts(section);
    this.#maker = maker;
    this.#closeup = closeup;
    this.#parts.about.after(this.#progress.element);
    this.#parts.messages.append(this.#notice.element);
    this.#parts.others.onclick = () => this.refresh(this.#next);
  }

  async refresh(start = 0) {
    const { cards } = this.#parts;
    const body = this.#maker.choice;
    this.#notice.clear();
    cards.ariaBusy = true;
    try {
      const drawn = await this.#progress.run("Starting", async (watch) => {
        await ensureVisit();
        return job(`synthesize/${inVisit("previews")}?start=${start}`, { body, ...watch });
      });
      this.#next = start + drawn.pairs.length;
      this.#show(drawn, body);
    } catch (failure) {
      if (!this.#progress.isBusy) this.#show({ pairs: [], missing: {} });
      this.#notice.show(failure);
    } finally {
      cards.ariaBusy = this.#progress.isBusy;
    }
  }

  #show({ pairs, missing, fromStarter }, body) {
    const { cards, about, lacks, lacking, needs } = this.#parts;
    const load = ({ id }, signal) => job(`synthesize/${inVisit(`previews/${id}`)}`, { body, signal, onProgress() {} });
    const card = (pair, index) => {
      const onOpen = () => this.#closeup.open(pairs, index, load);
      return pairCard({ ...pair, title: pair.instruction, facts: pairFacts(pair), onOpen });
    };
    cards.replaceChildren(...pairs.map(card));
    const origin = fromStarter ? "Of the starter materials, until you add your own. " : "";
    setText(about, pairs.length ? `${origin}Nothing is saved until you press Start.` : "");
    lacks.hidden = !Object.keys(missing).length;
    setText(lacking, `These materials leave out ${counted(Object.keys(missing).length, "kind")} of edit`);
    needs.replaceChildren(...Object.values(missing).map((need) => element("li", {}, need)));
  }
}
