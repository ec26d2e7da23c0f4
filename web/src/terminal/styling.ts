/**
 * xterm.js adds style sheets and style attributes, which the content security policy refuses, and it has no option for
 * a nonce. So sheets that script makes get the nonce here, and a span's style goes through the style object.
 */

import { NONCE } from "../ui/nonce";

const createElement = document.createElement.bind(document);

document.createElement = (tag: string, options?: ElementCreationOptions) => {
  const element = createElement(tag, options);
  if (tag === "style") element.nonce = NONCE;
  return element;
};

HTMLSpanElement.prototype.setAttribute = function (name, value) {
  if (name === "style") this.style.cssText = value;
  else Element.prototype.setAttribute.call(this, name, value);
};
