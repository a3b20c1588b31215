// The flags d and v, by way of patterns that need neither.

/** Splits a pattern into escapes, the operators of classes, the openings of groups, and characters. */
const token = /\\[pPuq]\{[^}]*\}|\\u[\da-fA-F]{4}|\\x[\da-fA-F]{2}|\\c[a-zA-Z]|\\\d+|\\.|\(\?<[^=!][^>]*>|\(\?|./gsu;

/** Reads a class whose `[` has been taken, and gives a pattern for it: sets become alternatives and lookaheads. */
function readClass(tokens: string[]): string {
  const takes = (...wanted: string[]) => wanted.every((t, i) => tokens[i] === t) && tokens.splice(0, wanted.length);
  const literal = (text = "") => (/^\\[&\-!#%,:;<=>@`~]$/.test(text) ? `\\x${text.charCodeAt(1).toString(16)}` : text);
  const operand = (): string => {
    const first = tokens.shift();
    if (first === undefined) throw new SyntaxError("Invalid regular expression: Unterminated character class");
    if (first === "[") return readClass(tokens);
    if (first.startsWith("\\q{")) {
      const texts = first.slice(3, -1).split("|");
      return `(?:${texts
        .sort((a, b) => b.length - a.length)
        .join("|")
        .replace(/[.*+?^$]/g, "\\$&")})`;
    }
    const last = tokens[1] !== "-" && takes("-") ? `-${literal(tokens.shift())}` : "";
    return `[${first === "^" ? "\\^" : literal(first)}${last}]`;
  };
  const negated = takes("^");
  const parts: string[] = [];
  while (!takes("]")) {
    if (takes("-", "-")) parts.push(`(?!${operand()})${parts.pop()}`);
    else if (takes("&", "&")) parts.push(`(?=${operand()})${parts.pop()}`);
    else parts.push(operand());
  }
  parts.sort((a, b) => Number(b.startsWith("(")) - Number(a.startsWith("("))); // strings go before characters
  const union = `(?:${parts.join("|") || "[]"})`;
  return negated ? `(?:(?!${union})[^])` : union;
}

function withoutSets(source: string): string {
  const tokens: string[] = source.match(token) ?? [];
  let text = "";
  for (let next = tokens.shift(); next; next = tokens.shift()) text += next === "[" ? readClass(tokens) : next;
  return text;
}

/** Puts a lookahead before each group, which captures the rest of the text, and so tells where the group begins. */
function withMarks(source: string): [string, names: (string | undefined)[]] {
  const names: (string | undefined)[] = [undefined];
  const open: boolean[] = [];
  let inClass = false;
  const marked = source.replace(token, (text) => {
    if (inClass || text === "[") {
      inClass = text !== "]";
    } else if (text === ")") {
      return open.pop() ? "))" : text;
    } else if (/^\\[1-9]/.test(text)) {
      return `\\${2 * Number(text.slice(1))}`;
    } else if (text.startsWith("(") && open.push(text !== "(?") && text !== "(?") {
      names.push(text.slice(3, -1) || undefined);
      return `(?:(?=([^]*))${text}`;
    }
    return text;
  });
  return [marked, names];
}

export function extend(original: RegExpConstructor): RegExpConstructor {
  class Extended extends original {
    #source: string;
    #flags: string;
    #marked: RegExp | undefined;
    #names: (string | undefined)[] = [];

    constructor(pattern: string | RegExp, flags: string) {
      const source = pattern instanceof original ? pattern.source : `${pattern}`;
      if (/(.).*\1|u.*v|v.*u/.test(flags))
        throw new SyntaxError(`Invalid flags supplied to RegExp constructor '${flags}'`);
      const [plain, plainFlags] = [
        flags.includes("v") ? withoutSets(source) : source,
        flags.replace("v", "u").replace("d", ""),
      ];
      super(plain, plainFlags);
      this.#source = source;
      this.#flags = [...flags].sort().join("");
      if (!flags.includes("d")) return;
      const [marked, names] = withMarks(plain);
      this.#marked = new original(marked, `${plainFlags.replace(/[gy]/g, "")}y`);
      this.#names = names;
    }

    override get source(): string {
      return this.#source;
    }

    override get flags(): string {
      return this.#flags;
    }

    override get hasIndices(): boolean {
      return this.#flags.includes("d");
    }

    override get unicodeSets(): boolean {
      return this.#flags.includes("v");
    }

    override toString(): string {
      return `/${this.#source}/${this.#flags}`;
    }

    override exec(text: string): RegExpExecArray | null {
      const match = super.exec(text);
      if (!match || !this.#marked) return match;
      this.#marked.lastIndex = match.index;
      const marks = this.#marked.exec(match.input) as string[];
      const indices = match.map((group: string | undefined, i) => {
        const start = i === 0 ? match.index : match.input.length - (marks[2 * i - 1]?.length ?? 0);
        return group === undefined ? undefined : [start, start + group.length];
      });
      const groups = match.groups && Object.create(null);
      for (const [i, name] of this.#names.entries()) if (name) groups[name] ??= indices[i];
      return Object.assign(match, { indices: Object.assign(indices, { groups }) }) as RegExpExecArray;
    }
  }
  return Extended as unknown as RegExpConstructor;
}
