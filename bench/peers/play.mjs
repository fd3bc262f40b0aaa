import { afresh } from "../support/input.mjs";
import { ms } from "../support/time.mjs";
import { forgetWords } from "../support/tokens.mjs";

/** keepfold's own defaults: act at nine tenths of the budget, and come down to three tenths of that. */
const settingsFor = (budget) => ({ budget, limit: Math.floor(0.9 * budget), keep: Math.floor(0.27 * budget) });

/**
 * Takes a contender through the requests of a session that end at `ends`. For each it yields the `time`, the `history`
 * with its first and newest `tasks`, and the `error` thrown or a function that gives the `context` sent.
 */
export async function* play(contender, { messages }, ends, budget) {
  const own = afresh(messages);
  let tasks;
  // Instant and faultless: it repeats each task that it is shown.
  const summarise = (prompt) => ["Summary.", ...new Set(tasks.filter((task) => prompt.includes(task)))].join("\n");
  const { convert, store, step, read } = contender.start({ ...settingsFor(budget), summarise });
  for (const [at, end] of ends.entries()) {
    const history = messages.slice(0, end);
    const isTask = ({ role }) => role === "user";
    tasks = [history.find(isTask).content, history.findLast(isTask).content];
    const added = own.slice(ends[at - 1], end).map(convert);
    store?.(added);
    if (at === 0) forgetWords();
    let [sent, error] = [];
    const time = await ms(async () => {
      try {
        sent = await step(added);
      } catch (thrown) {
        error = thrown;
      }
    });
    yield { time, history, tasks, error, context: () => read(sent) };
  }
}
