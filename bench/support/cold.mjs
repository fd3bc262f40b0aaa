import { afresh } from "./input.mjs";
import { ms } from "./time.mjs";
import { forgetWords } from "./tokens.mjs";

/** A probe that times `work` on a body whose objects, strings and words are all new to it. */
export const cold = (body, work) => () => {
  const copy = afresh(body);
  forgetWords();
  return ms(() => work(copy));
};
