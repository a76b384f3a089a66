import { element } from "../dom.js";
import { counted } from "../format.js";
import { address, job, request } from "../server.js";
import { ensureVisit, inVisit, mediaAddress } from "../visit.js";
import { note } from "./controls.js";
import { Grid } from "./grid.js";
import { Home, tool } from "./home.js";
import { Scores } from "./scores.js";
import { Setup, USUAL_EDITORS } from "./setup.js";
import { View, editorFacts } from "./view.js";
import { Voting } from "./voting.js";

const SAMPLE = ["coffee", "chelsea", "astronaut", "cheetah"].map((name) => `examples/${name}`);

const coverAddress = (id) => address(`compare/files/${id}/cover`);

/** Comparisons of editors. */
export class Editors extends Home {
  consequence = "Its results and votes go too, unless another comparison uses them.";

  constructor(section) {
    super(section, "compare", "comparison");
    this.setup = new Setup(this.parts, (task) => this.start(task));
    this.offerExample(SAMPLE, () => ({ origin: "example", editors: USUAL_EDITORS }));
  }

  tile({ cover, methods, count }) {
    return { src: cover && coverAddress(cover), methods: methods.slice(1), extent: counted(count, "case") };
  }

  view(overview, { before, after }) {
    const source = {
      address: (id, large) => address(`compare/files/${id}?large=${large}`),
      poster: coverAddress,
      async page({ kind, ...rest }) {
        const query = new URLSearchParams(kind === null ? rest : { kind, ...rest });
        const cases = await request(`compare/comparisons/${overview.id}/cases?${query}`);
        return { cases, total: overview.groups.find((group) => group.kind === kind).cases };
      },
    };
    const invitation = () => [
      note("Scores miss much that people see. Vote on pairs of unnamed results, and the methods are ranked here."),
      element("button", { className: "invitation", onclick: () => view.show("Vote") }, "Start voting"),
    ];
    const views = {
      Pictures: () => new Grid(overview, source),
      Scores: () => new Scores(overview, invitation()),
      Vote: () => new Voting(overview, () => view.show("Scores")),
    };
    const extend = () => {
      this.goHome();
      this.setup.extend(overview);
    };
    const tools = { before, after: [tool("Add a method", "layers", extend, true), ...after] };
    const view = new View(overview.title, editorFacts(overview), views, tools);
    return view;
  }

  async exported(id, name, watch) {
    await ensureVisit();
    return mediaAddress(await job(`compare/${inVisit(`comparisons/${id}/exports/${name}`)}`, watch), "download");
  }
}
