import { hasToken, saveToken } from "../api.js";
import { h } from "../dom.js";
import { field, form } from "../forms.js";
import { card, heading } from "../parts.js";

export function signIn(then) {
  const input = h("input", { type: "password", autocomplete: "current-password", required: true, pattern: "[ -~]+" });
  const send = () => {
    saveToken(input.value.trim());
    then();
  };
  return [
    heading("This server needs a token", hasToken() ? "That token was refused." : "Ask whoever runs it. Only this tab keeps the token."),
    card(null, null, form("Sign in", send, field("Token", input))),
  ];
}
