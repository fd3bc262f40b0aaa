import { useMemo, useState } from "preact/hooks";
import { Brand } from "./brand.js";
import { useEvent } from "./hooks.js";
import { Inspector } from "./inspector.js";
import { remoteSource } from "./remote-source.js";

const KEY = `keepfold token ${location.pathname.replace(/\/$/, "")}`;

/** A link's token is taken out of the address at once, so that it is not copied or bookmarked with it. */
function findToken(): string {
  // A plus sign in a token is not a space.
  const link = new URLSearchParams(location.hash.slice(1).replaceAll("+", "%2B"));
  const given = link.get("token");
  if (given !== null) {
    sessionStorage.setItem(KEY, given);
    link.delete("token");
    history.replaceState(null, "", link.size > 0 ? `#${link}` : location.pathname);
  }
  return sessionStorage.getItem(KEY) ?? "";
}

/** Asks for the token, which is then kept for as long as the tab is open. */
export function Gate() {
  const [token, setToken] = useState(findToken);
  const [wasRefused, setRefused] = useState(false);
  const source = useMemo(() => remoteSource(token), [token]);
  useEvent(window, "hashchange", () => setToken(findToken()));

  function change(next: string, isRefusal = false) {
    sessionStorage.setItem(KEY, next);
    setToken(next);
    setRefused(isRefusal);
  }
  if (token) return <Inspector key={token} source={source} leave={(isRefusal) => change("", isRefusal)} />;

  return (
    <main class="gate">
      <form
        class="card"
        onSubmit={(event) => {
          event.preventDefault();
          change(`${new FormData(event.currentTarget).get("token")}`.trim());
        }}
      >
        <h1>
          <Brand />
        </h1>
        <label for="token">Token</label>
        <input id="token" name="token" type="password" autocomplete="off" required ref={focus} />
        {wasRefused && (
          <p class="problem" role="alert">
            That token was not accepted.
          </p>
        )}
        <button type="submit" class="primary">
          Open
        </button>
        <p class="fine">Paste the proxy's token, or a tenant's token for the service. It stays in this tab.</p>
      </form>
    </main>
  );
}

const focus = (input: HTMLInputElement | null) => input?.focus();
