export const Remarks = ({ texts }: { texts: readonly string[] }) =>
  texts.length > 0 ? (
    <ul class="remarks">
      {texts.map((text, at) => (
        <li key={at}>{text}</li>
      ))}
    </ul>
  ) : null;
