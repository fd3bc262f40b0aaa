import { quoteAsData } from "../transcript/quote.js";
import type { Name } from "./digest.js";
import { baseName, isFile, type NameTally, namesIn, TIE, worthOf } from "./names.js";

// The note's last lines: files by folder, each with its names, then the names that belong to no file.

const folderOf = (path: string) => path.slice(0, path.lastIndexOf("/") + 1);
const fileOf = ({ text, home, tie }: Name) => (isFile(text) ? text : tie >= TIE.seenInFile ? home : undefined);

interface Listing {
  readonly lines: string[];
  readonly tokens: number;
}

/** Lists the names that are worth most for their tokens and are not in `shown` already. */
export function listNames(
  names: readonly Name[],
  shown: string,
  budget: number,
  count: (text: string) => number,
): Listing {
  const known = namesIn(shown);
  for (const name of [...known]) known.add(baseName(name));
  const root = rootOf(names);
  const shorten = (folder: string) => (root && folder.startsWith(root) ? `./${folder.slice(root.length)}` : folder);
  const paths = new Map(names.filter(({ text }) => isFile(text)).map((name) => [name.text, name]));
  const resolved = new Map<string, string>();
  const longForm = (path: string) => {
    if (!paths.has(path) && !resolved.has(path)) {
      const ending = `/${path.replace(/^\.\//, "")}`;
      resolved.set(path, [...paths.keys()].find((long) => long.endsWith(ending)) ?? path);
    }
    return resolved.get(path) ?? path;
  };

  const folders = new Map<string, Map<string, string[]>>();
  const others = new Map<string, string[]>();
  const rootLine = root ? [`[files] ./ is ${root}`] : [];
  let tokens = count(rootLine.join());
  const candidates = names
    .filter((name) => name.changed || !known.has(isFile(name.text) ? baseName(name.text) : name.text))
    .map((name) => ({ name, density: worthOf(name) / (2 + baseName(name.text).length / 5) }))
    .sort((a, b) => b.density - a.density);

  for (const { name } of candidates) {
    if (budget - tokens < 3) break;
    const home = fileOf(name);
    const file = home && longForm(home);
    const folder = shorten(folderOf(file ?? ""));
    const siblings = file ? folders.get(folder)?.get(file) : others.get(name.home);
    let cost = isFile(name.text) ? 0 : count(` ${name.text}`);
    if (!siblings)
      cost += file
        ? count(` ${baseName(file)} (${paths.get(file)?.changed ? "changed:" : ""}),`)
        : count(name.home) + 5;
    if (file && !folders.has(folder)) cost += count(folder) + 4;
    if (tokens + cost > budget) continue;
    tokens += cost;
    const list = siblings ?? [];
    if (!isFile(name.text)) list.push(name.text);
    if (file) folders.set(folder, (folders.get(folder) ?? new Map()).set(file, list));
    else others.set(name.home, list);
  }

  const fileLines = [...folders].map(([folder, files]) => {
    const listed = [...files].map(([path, inside]) => {
      const detail = [paths.get(path)?.changed && "changed", inside.join(" ")].filter(Boolean).join(": ");
      return detail ? `${baseName(path)} (${detail})` : baseName(path);
    });
    return `[files] ${folder ? `${folder}: ` : ""}${listed.join(", ")}`;
  });
  const otherLines = [...others].map(([place, inside]) => `[names] ${place}: ${inside.join(" ")}`);
  const lines = [...(fileLines.length > 0 ? rootLine : []), ...fileLines, ...otherLines].map(quoteAsData);
  return { lines, tokens: lines.length > 0 ? tokens : 0 };
}

/** The deepest folder that holds most of the files in use. */
export function rootOf(names: readonly Name[]): string {
  const paths = names.filter(({ text, tie }) => text.startsWith("/") && tie >= TIE.seenInFile).slice(0, 200);
  const counts = new Map<string, number>();
  for (const { text } of paths) {
    for (let end = text.indexOf("/", 1); end > 0; end = text.indexOf("/", end + 1)) {
      counts.set(text.slice(0, end + 1), (counts.get(text.slice(0, end + 1)) ?? 0) + 1);
    }
  }
  const common = [...counts].filter(([, count]) => count > 1 && count >= paths.length * 0.8).map(([folder]) => folder);
  return common.reduce((deepest, folder) => (folder.length > deepest.length ? folder : deepest), "");
}

/** Reads such lines back. */
export function readNames(lines: readonly string[], at: number, tally: NameTally): void {
  let root = "./";
  for (const line of lines) {
    const [, kind, place = "", list = ""] = /^\[(files|names)\] (?:([^(,]*?): )?(.*)/.exec(line) ?? [];
    if (kind === "names") tally.add(list.split(" "), { at, weight: 0.5, home: place, tie: TIE.mention });
    else if (list.startsWith("./ is ")) root = list.slice("./ is ".length);
    else {
      for (const [, file, changed, inside = ""] of list.matchAll(
        /([^,(]+?)(?: \((changed:? ?)?([^)]*)\))?(?:, |$)/gy,
      )) {
        const home = (place.startsWith("./") ? root + place.slice(2) : place) + file;
        tally.add([home], { at, weight: 1, home, tie: TIE.definedInFile, changed: Boolean(changed) });
        tally.add(namesIn(inside), { at, weight: 0.5, home, tie: TIE.seenInFile });
      }
    }
  }
}
