/**
 * A token bucket for each tenant, which holds a minute's requests. The function that it returns takes one and gives 0,
 * or gives the seconds until there is one to take. A limit of 0 is no limit.
 */
export function rateLimiter(perMinute: number, now = () => performance.now()): (tenant: string) => number {
  if (perMinute === 0) return () => 0;
  const perMs = perMinute / 60_000;
  const buckets = new Map<string, { left: number; at: number }>();
  return (tenant) => {
    const at = now();
    const bucket = buckets.get(tenant) ?? { left: perMinute, at };
    const left = Math.min(perMinute, bucket.left + (at - bucket.at) * perMs);
    if (left < 1) return Math.ceil((1 - left) / perMs / 1000);
    buckets.set(tenant, { left: left - 1, at });
    return 0;
  };
}
