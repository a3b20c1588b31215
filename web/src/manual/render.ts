// Turns the project's Markdown into the manual's pages. It runs in Node, while the site is built.

import { typescriptLanguage } from "@codemirror/lang-javascript";
import { highlightCode } from "@lezer/highlight";
import { Marked, type Token } from "marked";
import { toDocument } from "../documents/document.ts";
import { encodeLink } from "../documents/link.ts";
import { highlighter } from "../editor/highlight.ts";

export interface Chapter {
  file: string;
  title: string;
  body: string;
}

const readme = "README.md";

/** `texts` holds Markdown by its path in the project. The README comes first, then pages in the order it links to them. */
export function render(texts: Record<string, string>): Promise<Chapter[]> {
  const rank = (path: string) => (path === readme ? -1 : (texts[readme] ?? "").lastIndexOf(`](${path})`) >>> 0);
  const paths = Object.keys(texts).sort((a, b) => rank(a) - rank(b));
  const fileOf = (path: string) => (path === paths[0] ? "index.html" : path.replace(/^docs\/(.*)\.md$/, "$1.html"));

  /** Where a link in the page at `from` leads on the site: nowhere, if it is to a file that only a clone has. */
  function address(href: string, from: string): string | undefined {
    if (/^(https?:|#)/.test(href)) return href;
    const { pathname, hash } = new URL(href, `file:///${from}`);
    const path = pathname.slice(1);
    if (path in texts) return fileOf(path) + hash;
    return /^docs\/([^/]+\.(?:png|svg))$/.exec(path)?.[1];
  }

  const chapters = paths.map(async (path) => {
    const text = texts[path] ?? "";
    const title = path === readme ? "Overview" : (/^# (.*)/m.exec(text)?.[1] ?? path).replaceAll("`", "");
    return { file: fileOf(path), title, body: await toHtml(text, (href) => address(href, path)) };
  });
  return Promise.all(chapters);
}

async function toHtml(text: string, address: (href: string) => string | undefined): Promise<string> {
  const links = new Map<string, string>();
  const marked = new Marked({
    async walkTokens(token: Token) {
      if (token.type === "code" && isProgram(token.text, token.lang)) {
        const { fragment } = await encodeLink({ document: toDocument({ source: `${token.text}\n` }) });
        links.set(token.text, fragment);
      }
      if (token.type === "link" || token.type === "image") token.href = address(token.href) ?? "";
    },
    renderer: {
      heading({ tokens, depth, text }) {
        // As on GitHub, so that the same links work in both places.
        const id = text
          .toLowerCase()
          .replace(/[^\p{L}\p{N}\s_-]/gu, "")
          .replace(/\s/g, "-");
        return `<h${depth} id="${id}">${this.parser.parseInline(tokens)}</h${depth}>\n`;
      },
      link({ href, tokens }) {
        return href ? false : this.parser.parseInline(tokens);
      },
      code({ text, lang }) {
        const block = `<pre tabindex="0"><code>${isScript(lang) ? highlight(text) : escapeHtml(text)}</code></pre>\n`;
        const link = links.get(text);
        return link ? `${block}<p class="try"><a href="../#${link}">Open in the playground</a></p>\n` : block;
      },
    },
  });
  return (await marked.parse(text, { async: true })).replaceAll("<table>", '<table tabindex="0">');
}

function isScript(language = ""): boolean {
  return /^(ts|js)\b/.test(language);
}

/** Whether a code block is a whole task file that the page can run. */
function isProgram(code: string, language: string | undefined): boolean {
  const imports = [...code.matchAll(/^import .*"(.*)"/gm)].map(([, name]) => name ?? "");
  const isWhole =
    isScript(language) && !language?.includes("fragment") && imports.every((name) => /^(hocket$|node:)/.test(name));
  return (
    isWhole && imports.includes("hocket") && /\btask\(|^\S.*\bawait |^await /m.test(code) && !/\bexplore\(/.test(code)
  );
}

function highlight(code: string): string {
  let html = "";
  const put = (text: string, classes = "") => {
    html += classes ? `<span class="${classes}">${escapeHtml(text)}</span>` : escapeHtml(text);
  };
  highlightCode(code, typescriptLanguage.parser.parse(code), highlighter, put, () => put("\n"));
  return html;
}

function escapeHtml(text: string): string {
  return text.replaceAll("&", "&amp;").replaceAll("<", "&lt;");
}
