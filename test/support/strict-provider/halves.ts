/** Text as two deltas, so that a client has to join them. */
export function halves(text: string) {
  const points = [...text];
  const middle = Math.ceil(points.length / 2);
  return [points.slice(0, middle).join(""), points.slice(middle).join("")].filter(Boolean);
}
