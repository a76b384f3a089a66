import { press } from "../dom.js";
import { onHandover } from "../handover.js";
import { onDroppedOrPasted } from "../intake.js";
import { recall, remember } from "../place.js";
import { fromTransfer } from "../uploads.js";
import { Editors } from "./editors.js";
import { Modes } from "./modes/home.js";

const SUBJECTS = { editors: Editors, modes: Modes };

/** The tab compares editors, or the modes of animation. Each is built when first shown. */
export function mount(panel) {
  const choice = panel.querySelector(".subjects .segments");
  const homes = {};
  let current;

  function show(subject) {
    current = homes[subject] ??= new SUBJECTS[subject](panel.querySelector(`[data-subject=${subject}]`));
    for (const home of Object.values(homes)) home.element.hidden = home !== current;
    press(choice, subject);
    remember("compare", subject);
  }

  for (const button of choice.children) {
    button.onclick = () => {
      show(button.value);
      current.enter();
    };
  }
  onDroppedOrPasted(panel.firstElementChild, async (_, transfer) => {
    const batch = await fromTransfer(transfer);
    current.goHome();
    current.setup.take(batch);
  });
  show(recall("compare") === "modes" ? "modes" : "editors");
  onHandover(panel, async (wish) => {
    show(wish.goal ? "modes" : "editors");
    current.setup.propose(wish);
    await current.goHome();
    if (!wish.goal) current.parts.form.scrollIntoView({ block: "nearest" }); // on a phone, it is below the fold
  });
  panel.addEventListener("shown", () => current.enter());
  current.enter();
}
