import { element } from "../dom.js";
import { capitalised } from "../format.js";
import { labelKeys } from "./keys.js";

/** Wires the Accept and Reject buttons, and adds one for each reason. */
export function offerVerdicts({ accept, reject, reasons: row }, reasons, onVerdict) {
  accept.onclick = () => onVerdict({ decision: "accept" });
  reject.onclick = () => onVerdict({ decision: "reject" });
  const button = (reason, index) => {
    const onclick = () => onVerdict({ decision: "reject", reason });
    const node = element("button", { type: "button", title: `Reject: ${reason}`, onclick }, capitalised(reason));
    node.dataset.key = index + 1;
    return node;
  };
  row.replaceChildren(...reasons.map(button));
  labelKeys(row);
}

/** "rejected: artefacts" */
export const outcome = ({ decision, reason }) => `${decision}ed${reason ? `: ${reason}` : ""}`;
