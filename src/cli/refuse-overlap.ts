import { resolve } from "node:path";
import { KeepfoldError } from "../error.js";
import { statOf } from "./files.js";

/** The input is the only record of a conversation, so nothing may be written over it. */
export async function refuseOverlap(
  inputs: readonly string[],
  outputs: readonly (string | undefined)[],
): Promise<void> {
  const identify = async (file: string) => {
    const found = await statOf(file);
    return found ? found.isFile() && `${found.dev} ${found.ino}` : resolve(file);
  };
  const taken = new Set(await Promise.all(inputs.map(identify)));
  for (const file of outputs) {
    const identity = file && (await identify(file));
    if (identity && taken.size === taken.add(identity).size) {
      throw new KeepfoldError(
        "INVALID_OPTION",
        `${file} is already an input or output of this command; name another file`,
      );
    }
  }
}
