// The three ways in for a file: picked, dropped anywhere on the page, or pasted.

/** A button's `data-pick` names the file input, among `parts`, that it opens. */
export function offerPicks(root, parts) {
  for (const button of root.querySelectorAll("[data-pick]")) button.onclick = () => parts[button.dataset.pick].click();
}

export function onPicked(input, listener) {
  input.onchange = () => {
    const [file] = input.files;
    input.value = ""; // so that the same file can be picked again
    if (file) listener(file);
  };
}

/** Listens only while `root` is on show, and marks it while a file hovers. */
export function onDroppedOrPasted(root, listener) {
  const carriesFiles = (data) => root.offsetParent !== null && data?.types.includes("Files");
  const take = (event, data) => {
    if (!carriesFiles(data)) return;
    event.preventDefault();
    if (data.files.length) listener(data.files[0], data);
  };
  let depth = 0; // entering a child comes before leaving its parent
  const hover = (to) => root.classList.toggle("dropping", (depth = Math.max(to, 0)) > 0);

  addEventListener("dragenter", ({ dataTransfer }) => carriesFiles(dataTransfer) && hover(depth + 1));
  addEventListener("dragleave", () => hover(depth - 1));
  addEventListener("dragover", (event) => carriesFiles(event.dataTransfer) && event.preventDefault());
  addEventListener("drop", (event) => {
    hover(0);
    take(event, event.dataTransfer);
  });
  addEventListener("paste", (event) => take(event, event.clipboardData));
}
