// Calls to the admin endpoint.

/** @param {string} call @param {RequestInit} [options] */
async function api(call, options) {
  const response = await fetch("api/" + call, { signal: AbortSignal.timeout(8000), ...options });
  if (response.ok) return response.json();
  const text = await response.text();
  throw new Error(text.startsWith("{") ? JSON.parse(text).error : text.trim());
}

/** Runs a step, and reports whether it worked. If not, what the page shows is marked as old. @param {() => Promise<unknown>} step */
async function attempt(step) {
  const failure = await step().then(() => "", (error) => (error.name === "Error" ? error.message : `Caddy does not answer (${error.message})`));
  say("error", failure && `${failure}. What is below is out of date.`);
  document.body.classList.toggle("stale", Boolean(failure));
  return !failure;
}
