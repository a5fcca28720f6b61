// The way in: through the company's identity provider, if there is one, or with a key.

import { html } from "./html.js";
import { Problem } from "./parts/elements.js";
import { Field, Form, useFields } from "./parts/forms.js";
import { useLoaded } from "./parts/loading.js";
import { provider, signInWithKey, signInWithProvider } from "./sign_in.js";

export function SignInPage({ error, onKey }) {
  const { value: company } = useLoaded(provider, []);
  const { values, bind } = useFields({ key: "" });
  function useKey() {
    if (!/^[!-~]+$/.test(values.key.trim())) throw new Error("A key has no spaces or accents. Copy it again.");
    signInWithKey(values.key.trim());
    return onKey();
  }
  const hint = "Open the link that “veche serve” printed, or get a key with “veche key create”.";
  return html`<main>
    <section class="card sign-in">
      <h1><img src="console/bell.svg" alt="" width="36" height="36" />Sign in to Veche</h1>
      <${Problem} error=${error} />
      ${company && html`
        <${Form} act=${signInWithProvider}>
          <button name="sign-in-with-provider" class="primary">Sign in with your company account</button>
        <//>
        <p class="divider">or</p>`}
      <${Form} act=${useKey}>
        <${Field} label="API key" hint=${hint} type="password" required autocomplete="off" ...${bind("key")} />
        <button name="sign-in-with-key" class=${company ? "" : "primary"}>Sign in</button>
      <//>
    </section>
  </main>`;
}
