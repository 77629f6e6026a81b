// The live console: its two views, and the refresh.

let trafficTurn = 0;

/** @param {boolean} [asked] whether the operator has asked for other figures */
async function refreshTraffic(asked) {
  const turn = ++trafficTurn;
  const report = await api("traffic?" + new URLSearchParams({ site: $("of-site").value, period: $("of-period").value, ban: searched() }));
  // Redrawing would drop a selection.
  if (turn !== trafficTurn || (!asked && !getSelection().isCollapsed)) return;
  const whole = (Date.parse(report.to) - Date.parse(report.from)) / 1000;
  const counted = report.counted_seconds ?? 0;
  $("period").textContent = `${moment(report.from)} to ${moment(report.to)}` + (counted < whole - 120 ? `, counted for ${duration(counted)} of that` : "");
  offerSites([...report.site_names, ...report.sites.map((site) => site.name)]);
  traffic.report = report;
  traffic.remarks = (report.sources ?? []).filter((source) => source.error).map((source) =>
    `A source is failing (${source.kind}, ${source.location}): ${source.error}. ${source.checked ? `It last worked at ${moment(source.checked)}.` : "It has not worked yet."}`);
  // A row that moved under the pointer would have the wrong ban lifted.
  drawTraffic(!asked && $("bans").matches(":hover:has(button)"));
}

traffic.lift = (network) => attempt(async () => {
  await api("bans?network=" + encodeURIComponent(network), { method: "DELETE" });
  await refreshTraffic();
});

const currentView = () => (location.hash === "#tester" ? "tester" : "traffic");
const refresh = (asked) => attempt(() => (currentView() === "tester" ? refreshTester() : refreshTraffic(asked)));

function showView() {
  for (const link of document.querySelectorAll("nav a")) {
    const view = link.hash.slice(1);
    link.ariaCurrent = view === currentView() ? "page" : null;
    $(view + "-view").hidden = view !== currentView();
  }
  $("period").hidden = currentView() === "tester";
  refresh(true);
}

async function refreshOften() {
  if (!document.hidden) await refresh(false);
  setTimeout(refreshOften, 5000);
}

$("choices").oninput = () => refresh(true);
addEventListener("hashchange", showView);
document.addEventListener("visibilitychange", () => document.hidden || refresh(false));
setTimeout(refreshOften, 5000);
showView();
