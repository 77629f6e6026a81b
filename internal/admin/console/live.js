// The live console: its API, its two views, and the refresh.

/** @param {string} call @param {RequestInit} [options] */
async function api(call, options) {
  const response = await fetch("api/" + call, options);
  if (response.ok) return response.json();
  const text = await response.text();
  throw new Error(text.startsWith("{") ? JSON.parse(text).error : text.trim());
}

/** Runs a step, and shows its failure. @param {() => Promise<void>} step */
async function attempt(step) {
  try {
    await step();
    say("error", "");
  } catch (error) {
    say("error", `Caddy did not answer as expected: ${error.message}`);
  }
}

/** @param {string} network */
const liftBan = (network) => attempt(async () => {
  await api("bans?network=" + encodeURIComponent(network), { method: "DELETE" });
  await refreshTraffic();
});

let shown = "";

async function refreshTraffic() {
  const report = await api("traffic");
  $("period").textContent = `All sites, counted since ${moment(report.since)}`;
  // Redrawing would drop a selection, so it waits for something to change.
  const counts = JSON.stringify({ ...report, sources: null });
  if (counts !== shown) drawTraffic(report, liftBan);
  shown = counts;
}

const currentView = () => (location.hash === "#tester" ? "tester" : "traffic");

function showView() {
  for (const link of document.querySelectorAll("nav a")) {
    const view = link.hash.slice(1);
    link.ariaCurrent = view === currentView() ? "page" : null;
    $(view + "-view").hidden = view !== currentView();
  }
  $("period").hidden = currentView() === "tester";
  attempt(currentView() === "tester" ? openTester : refreshTraffic);
}

addEventListener("hashchange", showView);
setInterval(() => currentView() === "traffic" && !document.hidden && attempt(refreshTraffic), 5000);
showView();
