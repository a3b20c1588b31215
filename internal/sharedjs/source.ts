// Questions about a place in the user's source that running it cannot answer. Node has no parser to offer,
// and the source may be TypeScript, so these go by brackets and keywords. A driver remembers each answer.

/** A file's text with its comments, strings and regular expressions blanked, and an offset in it. */
interface Spot {
  code: string;
  at: number;
}

const literal =
  /\/\/.*|\/\*[\s\S]*?\*\/|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|`(?:\\[\s\S]|[^`\\])*`|([(,=:]\s*)\/(?![*/])(?:\\.|\[[^\]\n]*\]|[^/\\\n])+\//g;

/** Keeps each offset and line, and what a template has between `${` and `}`, in brackets. */
export function withoutLiterals(text: string): string {
  const blank = (part: string) => part.replace(/[^\n]/g, " ");
  return text.replace(literal, (found, before = "") => {
    if (!found.startsWith("`")) return before + blank(found.slice(before.length));
    const parts = found.split(/\$\{([^{}"'`]*)\}/);
    return parts.map((part, i) => (i % 2 === 1 ? ` (${part})` : blank(part))).join("");
  });
}

/** Lines and columns count from 1. */
function spotIn(text: string, line: number, column: number): Spot {
  let start = 0;
  for (let n = 1; n < line; n++) start = text.indexOf("\n", start) + 1;
  return { code: withoutLiterals(text), at: start + Math.max(column - 1, 0) };
}

const depthOf = (character = "") => Number("([{".includes(character)) - Number(")]}".includes(character));

/** The bracket that closes the level which `at` is on, or with a step of -1 the one that opens it. */
function edge(code: string, at: number, step: 1 | -1): number {
  let depth = 0;
  for (let i = step > 0 ? at : at - 1; i >= 0 && i < code.length; i += step) {
    depth += step * depthOf(code[i]);
    if (depth < 0) return i;
  }
  return step > 0 ? code.length : -1;
}

/** The text just before an offset, without the space at its end. */
const before = (code: string, at: number) => code.slice(Math.max(at - 200, 0), Math.max(at, 0)).trimEnd();
const after = (code: string, at: number) => code.slice(at, at + 200).trimStart();

const endsStatement = (code: string, at: number) =>
  code[at] === ";" ||
  (code[at] === "\n" && !/(=>|[,=?:&|*.(]|[^+]\+)$/.test(before(code, at)) && !/^[.?:&|{]/.test(after(code, at)));

/** Where the expression or the plain statement that `at` is in ends. */
function endOfExpression(code: string, at: number): number {
  let i = at;
  while (i < code.length && depthOf(code[i]) >= 0 && code[i] !== "," && !endsStatement(code, i)) {
    i = depthOf(code[i]) > 0 ? edge(code, i + 1, 1) + 1 : i + 1;
  }
  return i;
}

/** Where a body ends that begins at an offset, with braces or without. */
function endOfBody(code: string, at: number): number {
  const start = at + code.slice(at).search(/\S|$/);
  return code[start] === "{" ? edge(code, start + 1, 1) : endOfExpression(code, start);
}

/** The text before a function's body, without its parameters, as in `async function main`. */
function headOf(code: string, body: number): string {
  const head = before(code, body);
  const tail = /\)\s*(:[^;=()]*)?(=>)?$/.exec(head);
  if (!tail) return head.replace(/[\w$]+\s*=>$/, "").trimEnd();
  return before(code, edge(code, code.lastIndexOf(")", body - 1), -1));
}

function opensFunction(code: string, brace: number): boolean {
  const text = before(code, brace);
  if (text.endsWith("=>")) return true;
  return /\)\s*(:[^;=()]+)?$/.test(text) && !/(^|[^.\w$])(if|for|await|while|switch|catch)$/.test(headOf(code, brace));
}

interface Body {
  head: string;
  start: number;
  end: number;
}

/** The innermost function around a spot, or else the whole file. */
function functionAround({ code, at }: Spot): Body {
  let inExpression = true;
  for (let i = at - 1; i >= 0; i--) {
    const depth = depthOf(code[i]);
    const isArrow = inExpression && code.startsWith("=>", i) && endOfBody(code, i + 2) >= at;
    if (isArrow || (code[i] === "{" && opensFunction(code, i))) {
      const start = isArrow ? i + 2 : i;
      return { head: headOf(code, start), start, end: endOfBody(code, start) };
    }
    if (depth < 0) i = edge(code, i, -1);
    else if (depth > 0) inExpression = true;
    else if (code[i] === ";") inExpression = false;
  }
  return { head: "async", start: 0, end: code.length };
}

/** The variable or the property that the call of remote at a place is assigned to, or "". */
export function nameOfService(text: string, line: number, column: number): string {
  const source = text.split("\n", line)[line - 1] ?? "";
  const found = [...source.matchAll(/([\w$\u00aa-\uffff]+)\s*(?::[^=]+=|[=:])\s*(?:\w+\.)?remote\b/g)];
  return (found.findLast((match) => match.index < column) ?? found[0])?.[1] ?? "";
}

/** Where the chain of names and calls begins that ends at an offset, as in `(await a).b[0].c`. */
function startOfChain(code: string, end: number): number {
  let start = end;
  for (;;) {
    while (/[)\]]/.test(code[start - 1] ?? "")) start = edge(code, start - 1, -1);
    const word = /[\w$#\u00aa-\uffff]*!?$/.exec(code.slice(Math.max(start - 80, 0), Math.max(start, 0)))?.[0] ?? "";
    if (/^(await|return)$/.test(word)) return start;
    start -= word.length;
    const dot = /\s*\??\.\s*$/.exec(code.slice(Math.max(start - 80, 0), Math.max(start, 0)));
    if (!dot || code.startsWith("..", start - 2)) return start;
    start -= dot[0].length;
  }
}

/**
 * Says whether the code takes the result of the call at a place for a promise: it awaits it, calls its `then`,
 * hands it to `Promise.all` or the like, or returns it from an async function. `method` is "" for any call.
 */
export function isAwaited(text: string, line: number, column: number, method: string): boolean {
  const { code, at } = spotIn(text, line, column);
  const open = code.indexOf("(", at);
  if (
    open < 0 ||
    !before(code, open)
      .replace(/(<[^()]*>|\?\.)$/, "")
      .endsWith(method)
  )
    return false;
  const rest = after(code, edge(code, open + 1, 1) + 1);
  if (/^!?\??[.[(]/.test(rest)) return /^\.(then|catch|finally)\b/.test(rest);
  const start = startOfChain(code, open - (/(<[^()]*>|\?\.)?$/.exec(code.slice(at, open))?.[0].length ?? 0));
  const lead = before(code, start);
  if (/\b(await|yield\s*\*)[\s(]*$/.test(lead)) return true;
  if (/^[-+*/%<>=!&|?]/.test(rest)) return false;
  if (/(\breturn|=>)$/.test(lead) && /\basync\b[^;{}()\n]*$/.test(functionAround({ code, at }).head)) return true;
  const bracket = edge(code, start, -1);
  const inList =
    code[bracket] === "[" ? /[[,]$/.test(lead) : lead.endsWith("=>") && /\.map$/.test(before(code, bracket));
  return inList && /\bPromise\.\w+$/.test(before(code, edge(code, bracket, -1)));
}

/** A check that is meant to run, unlike `assert.fail()`. */
const check =
  /\b(assert|expect)\b(?!\.fail|\.unreachable|(\.ok)?\(\s*false)[\w.]*\(|(^|[^.\w$])(ok|equal|deepEqual|strictEqual|deepStrictEqual)\(/;

/** Says whether some code has a check, or calls a function of the same file that has one. */
function hasCheck(code: string, part: string): boolean {
  if (check.test(part)) return true;
  return [...part.matchAll(/(?:^|[^.\w$])(\w+)\s*[()]/g)].some(([, name]) => {
    const head = new RegExp(`\\bfunction\\s+${name}\\s*\\([^)]*\\)[^{]*|\\b${name}\\s*=[^;\\n]*?=>`).exec(code);
    const start = head ? head.index + head[0].length : -1;
    return start >= 0 && check.test(code.slice(start, endOfBody(code, start)));
  });
}

/** Where the outermost loop around a spot ends that may go on for ever, or -1. */
function endOfEndlessLoop({ code, at }: Spot, { start }: Body): number {
  const loops = /\b(for\s+await\s*\(|while\s*\(|for\s*\((?=[^;)]*;\s*;)|do(?=\s*\{))/g;
  for (const loop of code.slice(start, at + 12).matchAll(loops)) {
    const inside = start + loop.index + loop[0].length;
    const end = endOfBody(code, loop[0] === "do" ? inside : edge(code, inside, 1) + 1);
    if (start + loop.index <= at && end >= at) return end;
  }
  return -1;
}

const mentions = (code: string, name: string): boolean =>
  new RegExp(`(^|[^.\\w$]|this\\.)${name.replaceAll("$", "\\$")}\\s*[(,)]`).test(code);

/** Says whether a function is called for a race, which may leave it behind. */
function isRaced(code: string, name: string): boolean {
  return [...code.matchAll(/\bPromise\.(race|any)\(/g)].some((race) => {
    const start = race.index + race[0].length;
    return mentions(code.slice(start, edge(code, start, 1)).replaceAll(".", " "), name);
  });
}

/**
 * Says whether a check has yet to run while code waits at a place, which is an `await` or a call of `then`.
 * The checks of a consumer's loop are not owed, nor those of one that calls itself again, or of a race's loser.
 */
export function owesCheck(text: string, line: number, column: number, kind: string): boolean {
  const spot = spotIn(text, line, column);
  const { code, at } = spot;
  const body = functionAround(spot);
  const loopEnd = endOfEndlessLoop(spot, body);
  const open = code.indexOf("(", at);
  if (kind === "then" && loopEnd >= 0) return false;
  const statement = Math.max(code.lastIndexOf("\n", at), code.lastIndexOf(";", at), body.start);
  const rest =
    kind === "then"
      ? code.slice(open, edge(code, open + 1, 1) + 1)
      : code.slice(Math.max(loopEnd, statement), body.end);
  const name = /([\w$]+)(\s*[=:]\s*(async)?\s*(function)?)?$/.exec(body.head)?.[1];
  if (name && !/^(async|function)$/.test(name) && (mentions(rest, name) || isRaced(code, name))) return false;
  const ownCall = kind === "then" ? "" : code.slice(at, endOfExpression(code, at));
  return hasCheck(code, rest.replace(ownCall, ""));
}
