const SECRET_WORD =
  /(^|_)(pass(word|wd|phrase|code)?|pwd|secrets?|token|(api|access|private|secret)_?key|auth|authorization|credentials?|cookie|bearer|jwt|otp|pin|cvv|pat)(_|$)|._key$|password/;
const SECRET_FORM =
  /\b(sk|pk|rk)[-_][\w-]{16}|\b(gh[pousr]_|github_pat_|glpat-|xox[a-z]-|AKIA|AIza|eyJ)[\w-]{12}|\bBearer \S{8}|PRIVATE KEY-----|:\/\/[^\s/:@]{0,200}:[^\s/@]{1,200}@/;

/** Whether a field, variable or header of this name is likely to hold a secret. */
export function isSecretName(name: string): boolean {
  const words = name.replace(/([a-z\d])([A-Z])/g, "$1_$2").replace(/\W/g, "_");
  return SECRET_WORD.test(words.toLowerCase());
}

/** Whether the text holds something in the form of a well-known key, or an address with a password. */
export function looksSecret(text: string): boolean {
  return SECRET_FORM.test(text);
}
