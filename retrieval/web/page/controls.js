// Small components that several views use.

import { explain } from "./api.js";
import { html, useLayoutEffect, useRef } from "./html.js";
import { addressOf, navigate, NO_DOCUMENT, openDocument } from "./state.js";
import { t } from "./strings.js";

/** A link within the page. With a modifier key it opens as any other link does. */
export function Link({ to, follow = navigate, children, ...attributes }) {
  const onClick = (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    follow(to);
  };
  return html`<a href=${addressOf(to)} onClick=${onClick} ...${attributes}>${children}</a>`;
}

export function DocumentLink({ to, ...rest }) {
  return html`<${Link} to=${{ ...NO_DOCUMENT, ...to }} follow=${openDocument} ...${rest} />`;
}

/** A button that stays focusable while it is off, so that the focus is not lost at the end of a range. */
export function Button({ off = false, label, onClick, children, ...attributes }) {
  return html`
    <button type="button" aria-disabled=${off || null} aria-label=${label} title=${label}
      onClick=${off ? null : onClick} ...${attributes}>${children}</button>
  `;
}

/** Why a resource could not be fetched. */
export function Problem({ of: { error, retry }, children }) {
  if (!error) return null;
  const canRetry = !["NOT_FOUND", "DOCUMENT_CHANGED", "BAD_REQUEST", "SOURCE_MISSING"].includes(error.code);
  return html`
    <div class="notice bad" role="alert">
      <p>${explain(error)}</p>
      ${canRetry && html`<${Button} onClick=${retry}>${t.retry}<//>`} ${children}
    </div>
  `;
}

/** A modal dialog, open for as long as it is rendered. Without `onClose` it cannot be dismissed. */
export function Dialog({ title, onClose, wide, children }) {
  const dialog = useRef();
  useLayoutEffect(() => {
    const element = dialog.current;
    element.showModal();
    // Closing it before it is removed gives the focus back.
    return () => element.close();
  }, []);
  const onCancel = (event) => {
    event.preventDefault();
    onClose?.();
  };
  const reopen = (event) => event.target.isConnected && !onClose && event.target.showModal();
  return html`
    <dialog ref=${dialog} class=${wide && "wide"} aria-label=${title} onCancel=${onCancel} onClose=${reopen}>
      <header>
        <h2>${title}</h2>
        ${wide && html`<${Button} onClick=${onClose}>${t.close}<//>`}
      </header>
      ${children}
    </dialog>
  `;
}
