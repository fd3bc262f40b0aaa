import { quoteAsData } from "../transcript/quote.js";
import type { Name } from "./digest.js";
import { baseName, isFile, isShortFor, type NameTally, namesIn, TIE, worthOf } from "./names.js";
import { heading } from "./note-syntax.js";

// The note's last entries: files by folder, each with its names, then the names that belong to no file.

const ROOT_IS = "./ is ";
/** For names that only ever went by in output. Web pages and logs hold thousands. */
const STRAY_SHARE = 0.2;
const PRICED_EXACTLY = 800;
const LEAST_WORTH = 0.02;

const folderOf = (path: string) => path.slice(0, path.lastIndexOf("/") + 1);

/** Lists the names that are worth most for their tokens and are not in `shown` already. */
export function listNames(
  names: readonly Name[],
  shown: string,
  budget: number,
  count: (text: string) => number,
): string[] {
  const root = rootOf(names);
  const files = new Map(names.filter(({ text }) => isFile(text)).map((name) => [name.text, name]));
  const pathOf = pathResolver([...files.keys()]);
  const knownFolders = new Set(Array.from(files.keys(), folderOf));
  const folders = new Map<string, Map<string, Name[]>>();
  const listed = new Map<string, Name[]>();
  const others = new Map<string, Name[]>();
  let tokens = count(`${ROOT_IS}${root}`) + 14;

  let forStrays = budget * STRAY_SHARE;
  const homeOf = (name: Name) => (name.tie >= TIE.seenInFile ? files.get(pathOf(name.home)) : undefined);
  for (const { name, price } of byDensity(names, shown, homeOf, budget, count)) {
    if (budget - tokens < 3) break;
    const path = isFile(name.text) ? name.text : name.tie >= TIE.seenInFile ? pathOf(name.home) : undefined;
    let siblings = path ? listed.get(path) : others.get(name.home);
    let cost = path === name.text ? 0 : price;
    let folder = folderOf(path ?? "");
    if (knownFolders.has(root + folder)) folder = folder && root + folder;
    if (root && folder.startsWith(root)) folder = `./${folder.slice(root.length)}`;
    if (!siblings && path) {
      const changed = files.get(path)?.changed;
      const folderCost = folders.has(folder) ? 0 : count(folder) + 2;
      // Where room is short, a file that was only looked at goes by its bare name.
      if (!changed && folderCost > budget / (name.tie === TIE.output ? 400 : 100)) folder = "";
      else cost += folderCost;
      cost += count(` ${baseName(path)} (${changed ? "changed; added" : ""}),`);
    } else if (!siblings) cost += count(name.home) + 2;
    if (tokens + cost > budget || (name.tie === TIE.output && cost > forStrays)) continue;
    if (name.tie === TIE.output) forStrays -= cost;
    tokens += cost;
    if (!siblings) {
      siblings = [];
      (path ? listed : others).set(path ?? name.home, siblings);
      if (path) folders.set(folder, (folders.get(folder) ?? new Map()).set(path, siblings));
    }
    if (path !== name.text) siblings.push(name);
  }

  const fileLines = [...folders].map(([folder, inside]) => {
    const described = [...inside].map(([path, own]) => describeFile(path, files.get(path)?.changed, own));
    return `${folder ? `${folder}: ` : ""}${[...new Set(described)].join(", ")}`;
  });
  if (fileLines.some((line) => root && line.startsWith("./"))) fileLines.unshift(ROOT_IS + root);
  const otherLines = [...others].map(([place, own]) => `${place}: ${spaced(own)}`);
  return Object.entries({ files: fileLines, names: otherLines }).flatMap(([label, lines]) =>
    lines.length > 0 ? heading(label, lines.map(quoteAsData).join("\n")) : [],
  );
}

const spaced = (names: readonly Name[]) => names.map(({ text }) => text).join(" ");

function describeFile(path: string, changed: boolean | undefined, own: readonly Name[]): string {
  const added = spaced(own.filter((name) => name.changed));
  const details = [changed && "changed", added && `added ${added}`, spaced(own.filter((name) => !name.changed))].filter(
    Boolean,
  );
  return details.length > 0 ? `${baseName(path)} (${details.join("; ")})` : baseName(path);
}

function byDensity(
  names: readonly Name[],
  shown: string,
  homeOf: (name: Name) => Name | undefined,
  budget: number,
  count: (text: string) => number,
) {
  const known = new Set(Array.from(namesIn(shown), baseName));
  const unshown = names.filter(({ text, changed }) => !known.has(baseName(text)) || (changed && isFile(text)));
  const alike = new Map<string, number>();
  // A name costs some three tokens, so those further down than this hardly come into play.
  return unshown
    .slice(0, budget * 0.7)
    .flatMap((name, place) => {
      const text = baseName(name.text);
      // The tenth of a series of ids or dates is worth little.
      const shape = text.replace(/\d+/g, "0");
      const earlier = alike.get(shape) ?? 0;
      alike.set(shape, earlier + 1);
      const activity = isFile(name.text) ? 1 : (1 + (homeOf(name)?.recent ?? 0)) ** 0.2;
      const worth = (worthOf(name) * activity) / (1 + earlier / 8);
      const price = place < PRICED_EXACTLY ? count(` ${text}`) : Math.ceil(text.length / 4.5);
      return worth >= LEAST_WORTH ? { name, price, density: worth / (price + (isFile(name.text) ? 2 : 0)) ** 1.2 } : [];
    })
    .sort((a, b) => b.density - a.density);
}

/** A name's home may be a short form of a path that is listed in full. */
function pathResolver(paths: readonly string[]): (path: string) => string {
  const resolved = new Map(paths.map((path) => [path, path]));
  return (path) => {
    const long = resolved.get(path) ?? paths.find((each) => isShortFor(path, each)) ?? path;
    resolved.set(path, long);
    return long;
  };
}

/** The folder whose name, said once, saves most. */
function rootOf(names: readonly Name[]): string {
  const used = names.filter(({ text, tie }) => text.startsWith("/") && tie >= TIE.seenInFile).slice(0, 40);
  const savings = new Map<string, number>();
  for (const folder of new Set(used.map(({ text }) => folderOf(text)))) {
    for (let end = folder.indexOf("/", 1); end > 0; end = folder.indexOf("/", end + 1)) {
      const prefix = folder.slice(0, end + 1);
      savings.set(prefix, (savings.get(prefix) ?? -end) + end);
    }
  }
  const [best] = [...savings].sort((a, b) => b[1] - a[1]);
  return best && best[1] > 0 ? best[0] : "";
}

/** Reads such an entry back. */
export function readNames(label: string, body: string, at: number, tally: NameTally): void {
  const setOf = (list: string) => new Set(list.split(" ").filter(Boolean));
  let root = "./";
  for (const line of body.split("\n")) {
    const [, place = "", list = ""] = /^(?:([^(,]*?): )?(.*)/.exec(line) ?? [];
    if (label === "names") tally.add(setOf(list), { at, use: "argument", home: place, tie: TIE.mention });
    else if (line.startsWith(ROOT_IS)) root = line.slice(ROOT_IS.length);
    else {
      for (const [, file, details = ""] of list.matchAll(/([^,(]+?)(?: \(([^)]*)\))?(?:, |$)/gy)) {
        const home = (place.startsWith("./") ? root + place.slice(2) : place) + file;
        const sighting = { at, use: "argument", home, tie: TIE.usedInFile } as const;
        tally.add(new Set([home]), { ...sighting, changed: details.startsWith("changed") });
        for (const detail of details.split("; ").filter((each) => each !== "changed")) {
          tally.add(setOf(detail.replace(/^added /, "")), { ...sighting, changed: detail.startsWith("added ") });
        }
      }
    }
  }
}
