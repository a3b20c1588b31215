// Lays a program and its imports out as files again, for a terminal.

import { fileName, fileText, type TaskDocument } from "./document.ts";

export interface Folder {
  /** The task file's path, among those of `files`. */
  main: string;
  files: Record<string, string>;
  /** The npm packages that it imports. Only parts of them came with it, so they are left out. */
  packages: string[];
}

/** What the engine notes under "//links". */
interface Links {
  imports?: Record<string, Record<string, string>>;
  tsconfig?: { compilerOptions?: object };
  modules?: string[];
}

const isPackage = (path: string) => /(^|\/)node_modules\//.test(path);

export function folderOf(document: TaskDocument): Folder {
  const { "//links": noted = "{}", ...imports } = document.imports;
  const links: Links = JSON.parse(noted);
  // The paths may come from someone else's link, so none may lead out of the folder.
  const own = Object.keys(imports).filter((path) => !isPackage(path) && /^(\.\.\/)*(?!\/)(?!.*\.\.[/\\])/.test(path));
  const depth = Math.max(0, ...own.map((path) => path.split("../").length - 1));
  const placed = (path: string) => "src/".repeat(depth + 1 - path.split("../").length) + path.replaceAll("../", "");
  const main = placed(fileName(document));
  const files = {
    ...Object.fromEntries(own.map((path) => [placed(path), imports[path] ?? ""])),
    [main]: fileText(document),
  };
  const named = Object.entries(links.imports ?? {})
    .flatMap(([importer, targets]) => (isPackage(importer) ? [] : Object.entries(targets)))
    .filter(([name]) => !name.startsWith("."));
  const aliases = named.filter(([, path]) => own.includes(path)).map(([name, path]) => [name, [`./${placed(path)}`]]);
  if (aliases.length > 0 || links.tsconfig) {
    const compilerOptions = { ...links.tsconfig?.compilerOptions, paths: Object.fromEntries(aliases) };
    files["tsconfig.json"] = JSON.stringify({ compilerOptions });
  }
  if (links.modules?.includes(document.file)) files["package.json"] = `{ "type": "module" }`;
  const packages = named.flatMap(([name, path]) => (isPackage(path) && /^(@[^/]+\/)?[^/]+/.exec(name)?.[0]) || []);
  return { main, files, packages: [...new Set(packages)] };
}
