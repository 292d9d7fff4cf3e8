// The dialogs: the token, a question, and a figure or a table at full size.

import { Grid, Picture } from "./assets.js";
import { Button, Dialog } from "./controls.js";
import { html, useRef } from "./html.js";
import { state, update } from "./state.js";
import { t } from "./strings.js";

export function Dialogs() {
  const { signIn, question, enlarged } = state;
  return html`
    ${enlarged && html`<${Enlarged} ...${enlarged} />`}
    ${question && html`<${Question} key=${question.answer} ...${question} />`}
    ${signIn && html`<${SignIn} key=${signIn.done} ...${signIn} />`}
  `;
}

function SignIn({ wasRefused, submit }) {
  const onSubmit = (event) => {
    event.preventDefault();
    submit(event.target.elements.token.value);
  };
  return html`
    <${Dialog} title=${t.signIn}>
      <form onSubmit=${onSubmit}>
        ${wasRefused && html`<p class="notice bad" role="alert">${t.wrongToken}</p>`}
        <label class="field">${t.tokenNeeded}<input name="token" type="password" autocomplete="off" required /></label>
        <div class="choices"><button class="primary">${t.signIn}</button></div>
      </form>
    <//>
  `;
}

/** Answers with `{ value, forAll }`. `forAllLabel` offers to use the answer for further cases too. */
function Question({ title, text, choices, forAllLabel, cancelLabel = t.cancel, answer }) {
  const forAll = useRef();
  const choose = (value) => answer({ value, forAll: Boolean(forAll.current?.checked) });
  return html`
    <${Dialog} title=${title} onClose=${() => answer(null)}>
      <p>${text}</p>
      <div class="choices">
        <${Button} onClick=${() => choose(null)}>${cancelLabel}<//>
        ${choices.map(
          ({ label, value, style }) => html`<${Button} class=${style} onClick=${() => choose(value)}>${label}<//>`,
        )}
      </div>
      ${forAllLabel && html`<label class="check"><input ref=${forAll} type="checkbox" />${forAllLabel}</label>`}
    <//>
  `;
}

function Enlarged({ title, picture, table }) {
  return html`
    <${Dialog} title=${title} wide onClose=${() => update({ enlarged: null })}>
      ${picture && html`<div class="scrolls" tabindex="0"><${Picture} path=${picture} alt=${title} /></div>`}
      ${table && html`<div class="scrolls" tabindex="0"><${Grid} ...${table} /></div>`}
      ${table?.truncated && html`<p class="quiet">${t.firstRowsOnly}</p>`}
    <//>
  `;
}
