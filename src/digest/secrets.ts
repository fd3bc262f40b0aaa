const REDACTED = "[secret]";

const TOKENS = [
  /-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----[\s\S]*?(?:-----END [A-Z ]{0,50}-----|$)/,
  /\b(?:sk|rk|pk)[-_](?=[\w-]{0,200}\d)[\w-]{20,}/,
  /\b(?:gh[pousr]_|github_pat_|glpat-|xox[abeprs]-|xapp-|npm_|hf_|pypi-|whsec_|gsk_|xai-|AIza|ya29\.|SG\.)(?=[\w.-]{0,200}[\dA-Z])[\w.-]{20,}/,
  /\b(?:AKIA|ASIA)[A-Z0-9]{16}\b/,
  /\beyJ[\w-]{8,2000}\.[\w-]{8,}\.[\w-]{8,}/,
  /hooks\.slack\.com\/services\/[\w/]+/,
];
const TOKEN = new RegExp(TOKENS.map(({ source }) => source).join("|"), "g");
const URL_PASSWORD = /(:\/\/[^\s:/@]{0,100}:)[^\s/@]{1,200}(?=@)/g;
const HEADER = /\b((?:Bearer|Basic|Authorization: token) )(?=[\w.~+/=-]{0,200}[\d=])[\w.~+/=-]{12,}/g;
const ASSIGNMENT =
  /((?:password|passwd|passphrase|_pwd|_pass|secret|token|(?:api|access|private|secret|account|signing|encryption)[_-]?key(?:[_-]?base)?|credentials?)\\?["']?(?: {0,2}[:=]>? {0,2}))(\\?"[^"\n]{4,300}"|'[^'\n]{4,300}'|[^\s"'&,;]{4,300})/gi;
const FLAG = /(--(?:password|token|api-key|secret) )(?!-)\S{4,300}/g;
// What code assigns to such a name is mostly a type, a call or another name.
const CODE = /^(?:[a-z_]+|[A-Za-z_]+(?:[.([<].*)|[$<{[(*&=].*|[a-z]+(?:[A-Z][a-z]+)+|[A-Z][a-z]+|\d{1,5})[)}\]]*$/;

/** Blanks credentials that can be told by their shape or by the name beside them. */
export function redactSecrets(text: string): string {
  return text
    .replace(TOKEN, REDACTED)
    .replace(URL_PASSWORD, `$1${REDACTED}`)
    .replace(HEADER, `$1${REDACTED}`)
    .replace(FLAG, `$1${REDACTED}`)
    .replace(ASSIGNMENT, (whole, name: string, value: string) => (isCode(name, value) ? whole : name + REDACTED));
}

function isCode(name: string, value: string): boolean {
  if (/^[A-Z_]+=$/.test(name)) return value.startsWith("$");
  // A plain word is a password as often as it is a name, unless it is a type.
  if (/^_?p/i.test(name) && /^[A-Za-z]+$/.test(value))
    return /^(?:string|null|none|undefined|password|true|false)$/i.test(value);
  return CODE.test(value);
}
