// The Traffic view, of the live console and of a replay.

const firstBots = 12;
const traffic = { report: null, allBots: false };

/** @param {number} part @param {number} whole */
const percent = (part, whole) => `${whole ? +((100 * part) / whole).toFixed(1) : 0}%`;

const badge = (text, tone = "") => el("span.badge" + tone, text);
const nameCell = (row) => el("b", el("bdi", printable(row.name)));
const requestsColumn = ["Requests", ".number", (row) => count(row.requests)];
const bytesColumns = () => (traffic.report.bytes ? [["Bytes", ".number.wide", (row) => size(row.bytes)]] : []);

function violations(row) {
  const n = row.requests - row.allowed;
  const cell = n ? el("span.count.bad", count(n)) : el("span.soft", "0");
  cell.title = verdicts.slice(1).map((verdict) => `${count(row[verdict])} ${verdict}`).join(", ");
  return cell;
}

function identityCell(row) {
  const cell = el("span");
  if (row.verified) cell.append(badge(`${percent(row.verified, row.requests)} verified`, ".allowed"));
  if (row.impostor) cell.append(badge(`${count(row.impostor)} impostor`, ".bad"));
  return cell.hasChildNodes() ? cell : el("span.soft", "unverified");
}

function shareColumn(rows) {
  return ["By verdict", ".share.wide", (row) => {
    const bar = el("div.bar", ...verdicts.map((verdict) => {
      const part = el(`i.${verdict}`);
      part.style.flexGrow = row[verdict];
      return part;
    }));
    bar.style.width = percent(row.requests, rows[0].requests);
    return bar;
  }];
}

function drawBots() {
  const wanted = $("filter").value.trim().toLowerCase();
  const rows = traffic.report.bots.filter((row) => `${row.name} ${row.purpose}`.toLowerCase().includes(wanted));
  $("bots").replaceChildren(table(traffic.allBots ? rows : rows.slice(0, firstBots), wanted ? "No crawler matches." : "No bot has come yet.", [
    ["Name", ".whole", nameCell],
    ["Purpose", "", (row) => badge(row.purpose)],
    ["Identity", ".whole.wide", identityCell],
    shareColumn(rows),
    requestsColumn,
    ...bytesColumns(),
    ["Violations", ".number", violations],
  ]));
  $("more").hidden = rows.length <= firstBots;
  $("more").textContent = traffic.allBots ? "Show fewer" : `Show all ${rows.length}`;
}

/** @param {(network: string) => void} [lift] is missing in a replay */
function drawBans({ bans, ban_count: all }, lift) {
  const focused = document.activeElement?.dataset.network;
  const liftButton = ({ network }) => {
    const button = Object.assign(el("button", "Lift"), { type: "button", ariaLabel: `Lift the ban of ${network}`, onclick: () => lift(network) });
    button.dataset.network = network;
    return button;
  };
  $("bans-title").textContent = all > bans.length ? `Bans: the newest ${bans.length} of ${count(all)}` : "Bans";
  $("bans").replaceChildren(table(bans, "No address is banned.", [
    ["Address", "", (ban) => el("span", el("code", ban.network.replace(/\.(\d+)\/32$/, ".$1")), " ", ban.label_only ? badge("label only") : "")],
    ["Trap", ".whole.wide", (ban) => pathNode(ban.trap)],
    ["User-Agent", ".wide.soft", (ban) => el("bdi", printable(ban.user_agent))],
    ["Until", ".whole", (ban) => moment(ban.until)],
    ...(lift ? [["Action", ".number", liftButton]] : []),
  ]));
  if (focused) ([...$("bans").querySelectorAll("button")].find((b) => b.dataset.network === focused) ?? $("bans-title")).focus();
}

/** @param {object} report as the API gives it @param {(network: string) => void} [lift] */
function drawTraffic(report, lift) {
  traffic.report = report;
  const bots = report.requests - report.people;
  const tile = (tone, title, n, detail) => el("div", el("dt" + tone, title), el("dd", count(n)), el("dd", detail));
  $("totals").replaceChildren(
    tile("", "Bot requests", bots, `${percent(bots, report.requests)} of ${count(report.requests)} in all`),
    ...verdicts.map((verdict) => {
      const n = report[verdict] - (verdict === "allowed" ? report.people : 0);
      return tile(`.key.${verdict}`, verdict[0].toUpperCase() + verdict.slice(1), n, `${percent(n, bots)} of bot requests`);
    }));
  Object.assign(chart, { steps: report.series, seconds: report.step_seconds });
  drawChart();
  drawBots();
  for (const [id, title] of [["rules", "Rule"], ["paths", "Path"]]) {
    $(id).replaceChildren(table(report[id].slice(0, 10), "Every request was allowed.", [
      [title, "", (row) => pathNode(row.name)],
      ["Violations", ".number", (row) => count(row.requests)],
    ]));
  }
  $("purposes").replaceChildren(table(report.purposes, "No request has come yet.", [
    ["Purpose", "", (row) => badge(row.name)], shareColumn(report.purposes), requestsColumn, ...bytesColumns(), ["Violations", ".number", violations],
  ]));
  $("uncatalogued").replaceChildren(table(report.uncatalogued.slice(0, 10), "Every bot was a known one.", [
    ["Name", "", nameCell], ["Purpose", "", (row) => badge(row.purpose)], requestsColumn, ["Violations", ".number", violations],
  ]));
  drawBans(report, lift);
}

$("filter").oninput = drawBots;
$("more").onclick = () => {
  traffic.allBots = !traffic.allBots;
  drawBots();
};
