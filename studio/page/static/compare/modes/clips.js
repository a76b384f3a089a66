import { Stencil } from "../../animate/stencil.js";
import { colourOf } from "../../chart.js";
import { element } from "../../dom.js";
import { figure, menu, modelsNote, note } from "../controls.js";
import { Pages } from "../pages.js";
import { Strip } from "../strip.js";
import { CURVES, Curve, rangeOf } from "./curve.js";

const PAGE = 4;
const OUTLINE_SIDE = 280;
const WIDE_FROM = 1.3; // six of these in a row would be too small

/** Prompts by modes, a page at a time: the players in step, with their scores and curves. */
export class Clips extends Pages {
  #overview;
  #source;

  constructor(overview, source) {
    super("prompt", PAGE);
    this.list.classList.add("modes");
    this.#overview = overview;
    this.#source = source;
    const takes = Array.from({ length: source.seeds }, (_, take) => [take, `${(overview.seed ?? 0) + take}`]);
    const seeds = menu("Seed", takes, (take) => this.ask({ take }));
    const hidden = seeds.hidden && !source.note;
    const controls = element("div", { className: "controls", hidden }, seeds, note(source.note ?? ""));
    this.element = element("div", {}, controls, this.list, this.pager, modelsNote(overview.metrics));
    this.ask({ take: 0 });
  }

  async load({ start, count }) {
    return { rows: await this.#source.rows(start, count), total: this.#source.total };
  }

  row(row, { take }) {
    const clips = row.takes[take];
    const address = (name) => this.#source.address(`${row.number}/${name}`);
    const curves = clips.map(() => []);
    for (const [key, kind] of Object.entries(CURVES)) {
      const range = rangeOf(clips.map((clip) => clip[key]), kind);
      clips.forEach((clip, mode) => {
        const curve = new Curve(kind, clip.seconds, clip[key], range, (seconds) => strip.seek(seconds));
        curve.element.style.setProperty("--method", colourOf(mode));
        curves[mode].push(curve);
      });
    }
    const goal = {
      name: "Endpoint and support",
      address: () => address(row.endpoint),
      overlay: outline(address(row.support)),
      notes: [this.#legend()],
    };
    const players = clips.map((clip, mode) => ({
      name: this.#overview.methods[mode].name,
      isClip: true,
      address: () => address(clip.file),
      notes: [...curves[mode].map((curve) => curve.element), this.#figures(clip)],
    }));
    const onTime = (seconds) => curves.flat().forEach((curve) => curve.follow(seconds));
    const strip = new Strip([goal, ...players], row.aspect, { mostColumns: row.aspect < WIDE_FROM ? 6 : 4, onTime });
    this.strips.push(strip);
    const tags = element("span", { className: "subdued small" }, [row.kind, row.id].filter(Boolean).join(" · "));
    const hidden = row.prompt === this.#overview.title;
    const head = element("header", { hidden }, element("h3", {}, row.prompt), tags);
    return element("li", {}, head, strip.element, row.warning ? element("p", { className: "fault" }, row.warning) : "");
  }

  #legend() {
    const entry = ({ label, about, metric }) => {
      const model = this.#overview.metrics.find(({ key }) => key === metric)?.model;
      return element("p", { className: "subdued", title: model ?? "" }, element("em", {}, label), ` ${about}`);
    };
    return element("div", { className: "legend" }, ...Object.values(CURVES).map(entry));
  }

  #figures({ scores }) {
    const shown = ({ key, label, name, isYesOrNo, decimals }) => {
      const { value = null, reason = "", model = "" } = scores[key] ?? {};
      const written = value === null ? "–" : isYesOrNo ? (value ? "yes" : "no") : figure(value, value, decimals);
      const title = value === null ? `${name}: ${reason}` : `${name}, by ${model}`;
      return element("span", { title }, `${label} `, element("em", {}, written));
    };
    return element("p", { className: "figures subdued" }, ...this.#overview.metrics.map(shown));
  }
}

function outline(src) {
  const canvas = element("canvas", { className: "outline" });
  const onload = ({ target: support }) => {
    const scale = (OUTLINE_SIDE * devicePixelRatio) / Math.max(support.width, support.height);
    Object.assign(canvas, { width: Math.ceil(support.width * scale), height: Math.ceil(support.height * scale) });
    new Stencil(support).outline(canvas, [], 0);
  };
  element("img", { onload, src });
  return canvas;
}
