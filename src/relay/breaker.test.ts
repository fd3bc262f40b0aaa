import { expect, onTestFinished, test, vi } from "vitest";
import { Breaker } from "./breaker.js";

test("gives up on silence, rests, and then tries again", async () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const breaker = new Breaker(1000);
  const silent = expect(breaker.run(50, () => new Promise(() => undefined))).rejects.toThrow("does not answer");
  await vi.advanceTimersByTimeAsync(50);
  await silent;

  const work = vi.fn(() => "done");
  await expect(breaker.run(50, work)).rejects.toThrow("does not answer");
  expect(work).not.toHaveBeenCalled();
  await vi.advanceTimersByTimeAsync(1000);
  expect(await breaker.run(50, work)).toBe("done");
});
