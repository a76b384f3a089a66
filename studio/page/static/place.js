// Where the user is. The address holds it, so that it can be reloaded or bookmarked.

export const recall = (key) => new URL(location).searchParams.get(key);

/** With no `value`, the key is forgotten. */
export function remember(key, value) {
  const address = new URL(location);
  if (value) address.searchParams.set(key, value);
  else address.searchParams.delete(key);
  history.replaceState(null, "", address);
}
