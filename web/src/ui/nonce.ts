/** What lets the terminal and the editor add their style sheets under the content security policy. */
export const NONCE = document.querySelector<HTMLMetaElement>("meta[name=style-nonce]")?.content ?? "";
