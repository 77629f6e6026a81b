// The Traffic view, of the live console and of a replay.

const firstRows = 10;
const traffic = {
  report: null,
  /** Sentences that the figures need beside them. @type {string[]} */
  remarks: [],
  /** The rows that each list shows, where more were asked for. @type {Map<string, number>} */
  lengths: new Map(),
  opened: new Set(),
  /** Is missing in a replay. @type {((network: string) => Promise<boolean>)|null} */
  lift: null,
};

const searched = () => $("search").value.trim().toLowerCase();

/** @param {...string} texts */
const isFound = (...texts) => texts.some((text) => text && `${text} ${readable(text)}`.toLowerCase().includes(searched()));

/** Draws the first rows, and a button for more. The arguments after id are those of table. @param {string} id */
function drawList(id, rows, whenEmpty, ...layout) {
  const length = traffic.lengths.get(id) ?? firstRows;
  const more = button(`Show more of the ${count(rows.length)}`, "more", () => {
    traffic.lengths.set(id, length * 5);
    drawTraffic();
  });
  draw(id, table(rows.slice(0, length), searched() ? "Nothing matches." : whenEmpty, ...layout), rows.length > length ? more : "");
}

/** @param {string} id the list's name in the report @param {string} whenEmpty */
function drawRows(id, whenEmpty, ...layout) {
  drawList(id, traffic.report[id].filter((row) => isFound(row.name, row.purpose)), whenEmpty, ...layout);
}

/** @param {string} id @param {string} whenEmpty */
function drawBots(id, whenEmpty) {
  const keyOf = (row) => `${id} ${row.purpose} ${row.name}`;
  const opener = (row) => Object.assign(button(nameCell(row), keyOf(row), () => {
    if (!traffic.opened.delete(keyOf(row))) traffic.opened.add(keyOf(row));
    drawTraffic();
  }), { className: "opener", ariaExpanded: traffic.opened.has(keyOf(row)) });
  drawRows(id, whenEmpty, [
    ["Name", "", opener], ["Purpose", ".wide", (row) => badge(row.purpose)], identityColumn, shareColumn(traffic.report[id]),
    requestsColumn, bytesColumn, wide(timeColumn), refusedColumn,
  ], (row) => traffic.opened.has(keyOf(row)) && botDetails(row));
}

function liftButton({ network, trap }) {
  return Object.assign(button("Lift", `${network} ${trap}`, async ({ target }) => {
    target.ariaDisabled = true;
    if (await traffic.lift(network)) target.textContent = "Lifted";
    else target.ariaDisabled = null;
  }), { ariaLabel: `Lift the ban of ${network}` });
}

function drawBans() {
  const { bans, ban_count: all } = traffic.report;
  // A live search is the server's, which has all of the bans.
  const found = traffic.lift ? bans : bans.filter((ban) => isFound(ban.network, ban.trap, ban.user_agent, ban.site));
  $("bans-title").textContent = `${traffic.lift ? "Bans" : "Bans made"} on all sites: ${found.length < all ? `${count(found.length)} listed of ` : ""}${count(all)}`;
  drawList("bans", found, traffic.lift ? "No address is banned." : "No address was banned.", [
    ["Address", "", (ban) => el("span", el("code", ban.network.replace(/\.(\d+)\/32$/, ".$1")), " ", ban.label_only ? badge("label only") : "")],
    ["Trap", ".wide", (ban) => pathNode(ban.trap)],
    ["User-Agent", ".wide.soft", (ban) => el("bdi", printable(ban.user_agent))],
    ["Until", "", (ban) => moment(ban.until)],
    ...(traffic.lift ? [["Action", ".number", liftButton]] : []),
  ]);
}

function drawTotals(report) {
  const bots = report.requests - report.people;
  const tile = (tone, title, n, detail) => el("div", el("dt" + tone, title), el("dd", count(n)), el("dd", detail));
  draw("totals", tile("", "Bots and in doubt", bots, `${percent(bots, report.requests)} of ${count(report.requests)} requests`),
    ...verdicts.map((verdict) => {
      const n = report[verdict] - (verdict === "allowed" ? report.people : 0);
      return tile(`.key.${verdict}`, verdict[0].toUpperCase() + verdict.slice(1), n, `${percent(n, bots)} of those`);
    }));
}

/** @param {boolean} [keepBans] leaves their rows where they are */
function drawTraffic(keepBans) {
  const { report } = traffic;
  const labelled = report.labelled && `Of the requests that were not allowed, ${count(report.labelled)} were served all the same, since "action tag" only labels them.`;
  draw("remarks", ...[...traffic.remarks, labelled].filter(Boolean).map((text) => el("p.notice", printable(text))));
  drawTotals(report);
  setChart(report);
  drawBots("bots", "No bot has come.");
  drawBots("uncatalogued", "Every bot was a known one.");
  drawRows("shapes", "No bot has reached the app.", [shapeColumn, requestsColumn, bytesColumn, timeColumn]);
  drawRows("sites", "No request has come.", [nameColumn("Site"), requestsColumn, wide(timeColumn), refusedColumn]);
  drawRows("purposes", "No request has come.", [["Purpose", "", (row) => badge(row.name)], shareColumn(report.purposes), requestsColumn, refusedColumn]);
  drawRows("rules", "No rule has refused a request.", [pathColumn("Rule"), requestsColumn]);
  drawRows("paths", "No refused path of a bot is recorded.", [pathColumn("Path"), requestsColumn]);
  drawRows("doubts", "No browser was in doubt.", [nameColumn("Doubt"), requestsColumn, timeColumn]);
  drawRows("challenge", "No browser was checked.", [nameColumn("Result"), requestsColumn]);
  drawRows("actions", "No action was taken.", [nameColumn("Action"), requestsColumn]);
  if (!keepBans) drawBans();
}

/** Offers these sites, beside those that are offered already. @param {string[]} names */
function offerSites(names) {
  const offered = new Set([...$("of-site").options].map((option) => option.value));
  $("of-site").append(...[...new Set(names)].filter((name) => !offered.has(name)).map((name) => new Option(printable(name), name)));
}
