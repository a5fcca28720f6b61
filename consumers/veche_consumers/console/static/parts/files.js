// Handing the person a file.

const RELEASE_MILLISECONDS = 60_000;

export function save(name, blob) {
  const href = URL.createObjectURL(blob);
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), RELEASE_MILLISECONDS);
}
