import { counted } from "../../format.js";
import { address, request } from "../../server.js";
import { Home } from "../home.js";
import { Setup } from "./setup.js";
import { studyView } from "./view.js";

const SAMPLE = ["circle", "triangle", "square"].map((name) => `animate/examples/${name}`);
const EXAMPLE_PROMPTS = 5; // the fewest that give intervals

const fileAddress = (id, file) => address(`modes/comparisons/${id}/files/${file}`);

/** Comparisons of the modes of animation. */
export class Modes extends Home {
  consequence = "Its clips and scores go too.";

  constructor(section) {
    super(section, "modes", "study");
    this.setup = new Setup(this.parts, (task) => this.start(task));
    this.offerExample(SAMPLE, () => ({ origin: "drawn", limit: EXAMPLE_PROMPTS, modes: this.setup.usualModes }));
  }

  tile({ id, cover, methods, count }) {
    return { src: fileAddress(id, `0/${cover}`), methods, extent: counted(count, "prompt") };
  }

  view(overview, tools) {
    const source = {
      total: overview.count,
      seeds: overview.seeds,
      address: (file) => fileAddress(overview.id, file),
      rows: (start, count) => request(`modes/comparisons/${overview.id}/rows?start=${start}&count=${count}`),
    };
    return studyView(overview, source, tools);
  }

  exported(id, name) {
    return address(`modes/comparisons/${id}/exports/${name}`);
  }
}
