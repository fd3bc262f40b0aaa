export const Problem = ({ what, error }: { what: string; error: Error | undefined }) =>
  error ? (
    <p class="problem" role="alert">
      Could not {what}: {error.message}.
    </p>
  ) : null;
