import { crc32 } from "node:zlib";

export type Random = ReturnType<typeof random>;

/** A seeded linear congruential generator: fast, and the same in every process. */
export function random(seed: number) {
  let state = crc32(String(seed));
  const next = () => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return state / 2 ** 32;
  };
  const int = (min: number, max: number) => min + Math.floor(next() * (max - min + 1));
  return {
    int,
    chance: (odds: number) => next() < odds,
    pick: <T>(items: readonly T[]) => items[int(0, items.length - 1)] as T,
  };
}

const split = (text: string) => text.trim().split(/\s+/);

export const nouns = split(`
  account address alert archive asset audit badge balance batch booking bucket budget bundle cache carrier cart channel
  charge checksum claim client cluster column comment config contract coupon credit cursor customer deadline delivery
  device digest discount domain draft driver entry event export feed filter folder gateway grant header index invoice
  job journal label lease ledger limit locale lock manifest member metric mirror notice offset order packet page parcel
  partition payload payment permit plan policy pool price profile queue quota range rate receipt record refund region
  replica report request review role route schedule schema segment sensor session shard shipment signal slot snapshot
  socket stock stream supplier tariff template tenant ticket timer token topic upload vendor version voucher webhook zone`);
export const verbs = split(`
  accept apply build cancel check clamp collect compare convert count create decode drain emit encode expire fetch find
  flush format group load mark merge open parse patch publish read refresh reject release remove render renew replay
  reserve resolve restore retry rotate save scan select send settle sort split store sync track update validate verify`);
export const adjectives = split(`
  active cached closed current daily default duplicate empty expired external failed final hidden idle invalid late
  legacy local locked missing nested next oldest optional partial pending previous primary raw remote shared signed
  stale unused`);
const links = split("after although because before once unless until when whenever while");

/** One plausible sentence about software. */
export function sentence({ pick, int }: Random) {
  const thing = () => `the ${pick(adjectives)} ${pick(nouns)}`;
  const clause = () => `the ${pick(nouns)} is ${pick(adjectives)}`;
  return pick([
    () => `We ${pick(verbs)} ${thing()} ${pick(links)} ${clause()}.`,
    () => `Each ${pick(nouns)} has to ${pick(verbs)} its own ${pick(nouns)} within ${int(2, 900)} ms.`,
    () => `It is not safe to ${pick(verbs)} ${thing()}, since ${clause()}.`,
    () => `Only ${int(2, 99)} of them ${pick(verbs)} ${thing()} and then ${pick(verbs)} it.`,
    () => `The ${pick(nouns)} ${pick(nouns)} can ${pick(verbs)} ${thing()} for one ${pick(nouns)} at a time.`,
    () => `Nothing will ${pick(verbs)} that ${pick(nouns)} ${pick(links)} ${clause()}.`,
  ])();
}

/** Exactly `words` words of seeded English, on one line. */
export function prose(seed: number, words: number) {
  const source = random(seed);
  const written: string[] = [];
  while (written.length < words) written.push(...sentence(source).split(" "));
  return written.slice(0, words).join(" ");
}

/** Base64 of a file of `bytes` bytes (at least 33): a real PNG signature and header, then noise. */
export function png(width: number, height: number, bytes = 96) {
  const file = Buffer.alloc(Math.max(bytes, 33));
  file.write("\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "latin1");
  file.writeUInt32BE(width, 16);
  file.writeUInt32BE(height, 20);
  file.set([8, 6, 0, 0, 0], 24);
  file.writeUInt32BE(crc32(file.subarray(12, 29)), 29);
  const { int } = random(width * 10_007 + height);
  for (let at = 33; at < file.length; at++) file[at] = int(0, 255);
  return file.toString("base64");
}
