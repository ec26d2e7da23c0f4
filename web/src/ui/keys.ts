/** Whether a key is free to be a shortcut: it has no modifier, and no text field, dialog or menu takes it. */
export function isPlainKey({ target, ctrlKey, metaKey, altKey }: KeyboardEvent) {
  return !(ctrlKey || metaKey || altKey || isTaken(target as Element));
}

export function isTaken(target: Element) {
  const inField = target.closest("input:not([type=checkbox], [type=radio]), textarea, select, [contenteditable]");
  return !!(inField || document.querySelector("dialog[open], .menu:popover-open, .enlarged"));
}
