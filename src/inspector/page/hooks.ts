import { useEffect, useLayoutEffect, useState } from "preact/hooks";

export interface Answer<Value> {
  readonly value?: Value | undefined;
  readonly error?: Error | undefined;
  /** The value and the error are those of an earlier question. */
  readonly isStale: boolean;
}

/** Asks again whenever `inputs` change. The last answer stays in view meanwhile, and a late one is dropped. */
export function useAnswer<Value>(ask: () => Promise<Value>, inputs: readonly unknown[]): Answer<Value> {
  const question = JSON.stringify(inputs);
  const [answer, setAnswer] = useState<{ value?: Value | undefined; error?: Error; question?: string }>({});
  useEffect(() => {
    let isWanted = true;
    ask().then(
      (value) => isWanted && setAnswer({ value, question }),
      (error) => isWanted && setAnswer(({ value }) => ({ value, error, question })),
    );
    return () => {
      isWanted = false;
    };
  }, [question]);
  return { ...answer, isStale: answer.question !== question };
}

/** The value, once it has stopped changing. */
export function useSettled<Value>(value: Value, ms: number): Value {
  const [settled, setSettled] = useState(value);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(value), ms);
    return () => clearTimeout(timer);
  }, [value, ms]);
  return settled;
}

export function useEvent<Kind extends Event>(target: EventTarget, name: string, handle: (event: Kind) => void): void {
  // At once, and not after the next paint: a key that is pressed in between would get the earlier handler.
  useLayoutEffect(() => {
    target.addEventListener(name, handle as EventListener);
    return () => target.removeEventListener(name, handle as EventListener);
  });
}

/** Where a key leads among `count` things in a row, or undefined if it is not one that moves. */
export function moveBy(event: KeyboardEvent, at: number, count: number, page: number): number | undefined {
  const moves: Record<string, number> = {
    ...{ ArrowUp: -1, ArrowLeft: -1, ArrowDown: 1, ArrowRight: 1 },
    ...{ PageUp: -page, PageDown: page, Home: -count, End: count },
  };
  const move = moves[event.key];
  if (move === undefined || event.altKey || event.metaKey) return undefined;
  event.preventDefault();
  return Math.max(0, Math.min(count - 1, at + move));
}
