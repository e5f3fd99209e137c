// Files that the user chooses or drops, each as { file, name }. A name has the folders below what was chosen.
import { h } from "../../dom.js";

/** A hidden file in a folder, such as .env or all of .git, is never sent. */
const isShown = (name) => !name.split("/").slice(1).some((part) => part.startsWith("."));

async function* filesIn(entry) {
  const name = entry.fullPath.slice(1);
  if (!isShown(name)) return;
  if (entry.isFile) return yield { file: await new Promise((...settle) => entry.file(...settle)), name };
  const reader = entry.createReader();
  const next = () => new Promise((...settle) => reader.readEntries(...settle));
  for (let entries = await next(); entries.length; entries = await next()) {
    for (const inner of entries) yield* filesIn(inner);
  }
}

async function dropped({ items }) {
  // The items can be read only until the first wait.
  const given = [...items].filter(({ kind }) => kind === "file").map((item) => [item.webkitGetAsEntry(), item.getAsFile()]);
  const found = [];
  for (const [entry, file] of given) found.push(entry ? await Array.fromAsync(filesIn(entry)) : { file, name: file.name });
  return found.flat();
}

/** A place to drop files on, with buttons to choose them. `onchoose` is given a promise of the files. */
export function dropZone(onchoose, ...children) {
  function onchange({ target }) {
    const files = [...target.files].map((file) => ({ file, name: file.webkitRelativePath || file.name }));
    target.value = "";
    onchoose(Promise.resolve(files.filter(({ name }) => isShown(name))));
  }

  const over = (isOver) => (event) => {
    event.preventDefault();
    zone.classList.toggle("over", isOver);
    if (event.type === "drop") onchoose(dropped(event.dataTransfer));
  };
  const chooser = (text, attributes) => h("label.chooser", {}, text, h("input.unseen", { type: "file", multiple: true, onchange, ...attributes }));
  const zone = h("div.drop.row", { ondragover: over(true), ondragleave: over(false), ondrop: over(false) },
    chooser("Choose files"), chooser("Choose a folder", { webkitdirectory: true }), children);
  return zone;
}
