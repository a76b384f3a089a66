import { Attachment } from "../bench/attachment.js";
import { TOUCH } from "../device.js";
import { onToggle, setText } from "../dom.js";
import { counted } from "../format.js";
import { Selector } from "../viewer/selector.js";

/** What the next edit will ask for: its instruction, selection and reference picture, together a draft. */
export class Composer {
  #parts;
  #viewer;
  #selector;
  #reference;
  #lastInstruction = null;
  #objectWasChosen = false;

  constructor(parts, viewer) {
    this.#parts = parts;
    this.#viewer = viewer;
    this.#reference = new Attachment(parts.referenceChip);
    this.#selector = new Selector(viewer, ({ byPointer }) => {
      this.#describe();
      if (byPointer) this.focus(); // so that typing or Enter can follow the click
    });
    parts.instruction.oninput = () => this.#describe();
    parts.selectionName.onclick = () => viewer.player.seek(this.#selector.selection.frame);
    parts.clearSelection.onclick = () => this.clearSelection();
    onToggle(parts.exclude, (isOn) => (this.#selector.excluding = isOn));
  }

  get draft() {
    const instruction = this.#parts.instruction.value.trim();
    return { instruction, selection: this.#selector.selection, reference: this.#reference.media };
  }

  set draft({ instruction = "", selection = null, reference = null }) {
    this.#parts.instruction.value = instruction;
    this.#selector.set(selection);
    this.attach(reference);
  }

  /** A selection on a result, with no new instruction, corrects the last edit's choice of object. */
  get isCorrection() {
    const { instruction, selection } = this.draft;
    return Boolean(this.#lastInstruction && selection) && ["", this.#lastInstruction].includes(instruction);
  }

  /** Takes note of the step on show. */
  follow({ draft, chosen }) {
    this.#lastInstruction = draft?.instruction ?? null;
    this.#objectWasChosen = chosen?.length > 0;
    this.#describe();
  }

  attach(reference) {
    this.#reference.show(reference);
  }

  clearSelection() {
    this.#selector.set(null);
  }

  focus() {
    if (!TOUCH.matches) this.#parts.instruction.focus({ preventScroll: true }); // a keyboard would cover the picture
  }

  #describe() {
    const { instruction, run, hint, selectionChip, selectionName, exclude } = this.#parts;
    const { selection, excluding } = this.#selector;
    instruction.placeholder = this.#placeholder();
    setText(run, this.isCorrection ? "Correct" : "Apply");
    setText(hint, this.#hint());
    selectionChip.hidden = !selection;
    exclude.setAttribute("aria-pressed", excluding);
    if (!selection) return;
    const { points, box, frame } = selection;
    const marks = [box && "1 box", points.length && counted(points.length, "point")].filter(Boolean).join(", ");
    setText(selectionName, this.#isClip ? `${marks} on frame ${frame + 1}` : marks);
  }

  get #isClip() {
    return this.#viewer.media?.times.length > 1;
  }

  #placeholder() {
    if (this.isCorrection) return this.#lastInstruction;
    if (this.#selector.selection) return "What should happen to it?";
    return this.#lastInstruction ? "What should change next?" : "What should change?";
  }

  #hint() {
    const click = TOUCH.matches ? "tap" : "click";
    if (this.isCorrection) return "Correct runs the last edit again on this selection. Or type a new instruction.";
    if (this.#selector.selection) return TOUCH.matches ? "Tap a point to remove it." : "Shift-click what to leave out.";
    if (this.#objectWasChosen) return `Wrong object? Just ${click} the right one.`;
    return `To point at something, ${this.#isClip ? "pause and " : ""}${click} it or drag a box around it.`;
  }
}
