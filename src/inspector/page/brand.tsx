export const Brand = () => (
  <span class="brand">
    <svg viewBox="0 0 20 20" aria-hidden="true">
      <path d="M1 17 7 5v8l6-8v8l6-8v12z" />
    </svg>
    keepfold <span>inspector</span>
  </span>
);
