// The examples' task: a logbook of about 20,000 tokens, for an agent with a budget of 8,000.

export const task = "Read pages 1 to 20 of the logbook, one at a time. Then tell me which pump leaked.";

/** @param {{ page: number }} input */
export async function readPage({ page }) {
  const lines = Array.from(
    { length: 60 },
    (_, minute) => `Day ${page}, 09:${String(minute).padStart(2, "0")}: pump ${minute} checked, no fault.`,
  );
  if (page === 2) lines[30] = "Day 2, 09:30: pump 30 leaked.";
  return `${lines.join("\n")}\nEnd of page ${page}.`;
}

/** @type {import("keepfold").Hooks} */
export const hooks = {
  afterFold: ({ report }) => console.log(`Folded ${report.before.tokens} tokens to ${report.after.tokens}.`),
};
