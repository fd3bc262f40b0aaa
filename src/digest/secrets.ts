export const REDACTED = "[secret]";

// A word starts after anything but a letter or digit, and also after the `n` of an escaped line break.
const START = String.raw`(?:(?<![A-Za-z0-9])|(?<=\\[nrt]))`;
const TOKENS = [
  /-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----[\s\S]*?(?:-----END [A-Z ]{0,50}-----|$)/,
  /(?:sk|rk|pk)[-_](?=[\w-]{0,200}\d)[\w-]{20,}/,
  /(?:gh[pousr]_|github_pat_|glpat-|xox[abeprs]-|xapp-|npm_|hf_|pypi-|whsec_|gsk_|xai-|AIza|ya29\.|SG\.)(?=[\w.-]{0,200}[\dA-Z])[\w.-]{20,}/,
  /kf_[\da-f]{12}_[\da-f]{64}/,
  /(?:AKIA|ASIA)[A-Z0-9]{16}\b/,
  /eyJ[\w-]{8,2000}\.[\w-]{8,}\.[\w-]{8,}/,
  /hooks\.slack\.com\/services\/[\w/]+/,
];
const TOKEN = new RegExp(`${START}(?:${TOKENS.map(({ source }) => source).join("|")})`, "g");

/** Each keeps its first group and loses the rest. */
const CARRIERS = [
  /(:\/\/[^\s:/@]{0,100}:)[^\s/@]{1,200}(?=@)/g,
  /(\b(?:bearer|authorization: (?:basic|token)) )(?=[\w.~+/=-]{0,200}[\d=])[\w.~+/=-]{12,}/gi,
  /(\bcookie: ?)(?=[\w.-]{1,100}=[\w%.+/=-]{8})[^\n"'\\]{1,4000}/gi,
  /(--(?:password|token|api-key|secret) |\bcurl [^\n]{0,200}?(?:-u|--user) ?['"]?[^\s:]{1,100}:|\bmysql\w* [^\n]{0,200}?(?<= )-p)(?!-)[^\s'"]{4,300}/g,
];

const WORD =
  "password|passwd|passphrase|pwd|_pass|secret|token|credentials?|(?:api|access|private|account|signing|encryption)[ _-]?key|_key|パスワード|密码";
const QUOTE = String.raw`\\?["']`;
// `NAME = value` in its many spellings, `<name>value`, `"name": NAME, "value": value`, and "the password is value".
const LINK = String.raw`(?:${QUOTE}, ?${QUOTE}value)?(?:${QUOTE}|\*\*)?(?: {0,24}[:=：]>?(?:\*\*)? {0,24}|>| is:? )`;
const VALUE = String.raw`\\?"[^"\n]{4,300}"|'[^'\n]{4,300}'|[^\s"'&,;<\\]{4,300}`;
const ASSIGNMENT = new RegExp(
  `(${WORD})((?:[ _-](?:key|base|prod|live|test|dev|\\d{1,3})){0,2})(${LINK})(${VALUE})`,
  "gi",
);
const SECRET_NAME = new RegExp(`(?:${WORD.replace("|_key", "")})$`, "i");

// What code assigns to such a name is mostly a type, a call or another name.
const CODE = /^(?:[a-z_]+|[A-Za-z_]+[.([<].*|[$<{[(*&=/].*|[a-z]+(?:[A-Z][a-z]+)+|[A-Z][a-z]+|\d{1,5})[)}\].]*$/;
const TYPE = /^(?:string|null|none|undefined|password|true|false)$/i;
const RANDOM = /^(?=.*\d)(?=.*[A-Za-z])\S{8,}$/;

export const isSecretName = (name: string): boolean => SECRET_NAME.test(name);

/** Blanks credentials that can be told by their shape or by the name beside them. */
export function redactSecrets(text: string): string {
  const carried = CARRIERS.reduce(
    (rest, carrier) => rest.replace(carrier, `$1${REDACTED}`),
    text.replace(TOKEN, REDACTED),
  );
  return carried.replace(ASSIGNMENT, (whole, word: string, suffix: string, link: string, value: string) =>
    isSecret(word, link, value) ? word + suffix + link + REDACTED : whole,
  );
}

function isSecret(word: string, link: string, value: string): boolean {
  const isVariable = link === "=" && word === word.toUpperCase();
  // Prose, a working directory and all manner of other keys give themselves away only by a random look.
  if (link.startsWith(" is") || /^(?:_key|pwd)$/i.test(word)) {
    return (isVariable || word !== "_key" || value.length > 24) && RANDOM.test(value) && !CODE.test(value);
  }
  if (isVariable) return !value.startsWith("$");
  // A plain word is a password as often as it is a name, unless it is a type.
  if (/^_?p/i.test(word) && /^[A-Za-z]+$/.test(value)) return !TYPE.test(value);
  return !CODE.test(value);
}
