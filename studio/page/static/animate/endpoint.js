import { isOn, onToggle, press, setText } from "../dom.js";
import { percent } from "../format.js";
import { Viewer } from "../viewer/viewer.js";
import { Painter } from "./painter.js";
import { sinceReset } from "./stencil.js";

const ROUTES = {
  attention: "The editor’s attention",
  region: "The region edited",
  difference: "The difference",
  painted: "Your painting",
};
const MAKERS = { drawing: "Redrawing the scene", uploaded: "Your upload" };

const extent = (share) => (share > 0 && share < 0.01 ? "under 1%" : percent(share));

/** The pane with the picture, and later its endpoint and the support to repaint; and the facts about them. */
export class EndpointPane {
  #parts;
  #viewer;
  #painter = new Painter(() => this.#showTools());
  #picture = null;
  #goal = null;

  constructor(parts, onFailure) {
    this.#parts = parts;
    this.#viewer = new Viewer({ onFailure });
    this.#viewer.overlay.append(this.#painter.element);
    parts.supportBar.before(this.#viewer.element);
    onToggle(parts.showPicture, () => this.#showFrame().catch(onFailure));
    for (const button of parts.brushes.children) {
      button.onclick = () => {
        this.#painter.tool = button.value;
        this.#showTools();
      };
    }
    (parts.brushSize.oninput = () => (this.#painter.size = parts.brushSize.value / 100))();
    parts.undo.onclick = () => this.#painter.undo();
    parts.clear.onclick = () => this.#painter.add({ tool: "clear" });
    parts.reset.onclick = () => this.#painter.add({ tool: "reset" });
  }

  get marks() {
    return this.#painter.marks;
  }

  get isPainting() {
    return this.#painter.isOn;
  }

  set isPainting(isPainting) {
    this.#painter.isOn = isPainting;
    this.#showTools();
  }

  /** `goal` may be null. */
  async show(picture, goal) {
    const { showPicture, share, warning, goalFacts, editorUsed, route } = this.#parts;
    [this.#picture, this.#goal] = [picture, goal];
    showPicture.ariaPressed = false;
    await this.#showFrame();
    if (goal !== this.#goal) return;
    this.#painter.isOn = false;
    this.#painter.show(goal?.stencil, goal?.marks ?? []);
    showPicture.hidden = goalFacts.hidden = !goal;
    setText(warning, goal?.support.warning ?? "");
    if (!goal) return;
    setText(share, `Support: ${extent(goal.support.share)} of the frame`);
    setText(editorUsed, MAKERS[goal.editor] ?? goal.editor);
    setText(route, ROUTES[goal.support.route]);
  }

  clear() {
    this.#goal = null;
    this.isPainting = false;
    this.#viewer.clear();
  }

  async #showFrame() {
    const showsEndpoint = this.#goal && !isOn(this.#parts.showPicture);
    await this.#viewer.show({ after: showsEndpoint ? this.#goal.found : this.#picture });
    setText(this.#parts.paneName, showsEndpoint ? "Endpoint" : "First frame");
  }

  #showTools() {
    const { supportBar, tools, brushes, undo, reset } = this.#parts;
    const { isOn: isPainting, marks, tool } = this.#painter;
    supportBar.hidden = isPainting || !this.#goal;
    tools.hidden = !isPainting;
    press(brushes, tool);
    undo.disabled = !marks.length;
    reset.disabled = !sinceReset(marks).length;
  }
}
