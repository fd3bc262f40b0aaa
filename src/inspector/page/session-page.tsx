import { useRef, useState } from "preact/hooks";
import { NOW, type Source } from "../data.js";
import { CostCard } from "./cost-card.js";
import { useAnswer } from "./hooks.js";
import { KnowledgeCard } from "./knowledge-card.js";
import { Problem } from "./problem.js";
import { RunsCard } from "./runs-card.js";
import { SizeCard } from "./size-card.js";
import { Tiles } from "./tiles.js";

interface Props {
  readonly source: Source;
  readonly id: string;
  /** Changes when the session does. */
  readonly stamp: string;
  readonly isDark: boolean;
  refresh(): void;
}

export function SessionPage({ source, id, stamp, isDark, refresh }: Props) {
  const { value: session, error } = useAnswer(() => source.session({ session: id }), [stamp]);
  const [view, setView] = useState(NOW);
  const hasFailed = useRef(false);
  if (!session) return error ? <Problem what="read this session" error={error} /> : <p class="empty">Reading…</p>;

  const failure = session.steps.at(-1)?.failure;
  const retry = async () => source.retry?.({ session: id }).finally(refresh);
  const runs = session.runs && <RunsCard key="runs" runs={session.runs} retry={retry} />;
  // Runs that failed come first, and stay there after a retry so that its outcome can be seen.
  hasFailed.current ||= session.runs?.at(-1)?.status === "failed";
  return (
    <>
      <Problem what="read this session again" error={error} />
      <div class="heading">
        <h1>{session.title}</h1>
        <p>{session.facts.join(" · ")}</p>
      </div>
      {failure && <p class="problem">The latest request was {failure}.</p>}
      <Tiles session={session} />
      {hasFailed.current && runs}
      {session.steps.length > 0 && <SizeCard {...{ session, view, isDark }} onView={setView} />}
      <KnowledgeCard {...{ source, session, stamp }} place={{ session: id, view }} onView={setView} />
      {!hasFailed.current && runs}
      <CostCard cost={session.cost} />
    </>
  );
}
