// The columns of the Traffic view's tables, and what a bot's row opens to.

const nameCell = (row) => el("b", el("bdi", printable(row.name)));
const nameColumn = (title) => [title, "", nameCell];
const pathColumn = (title) => [title, "", (row) => pathNode(row.name)];
const requestsColumn = ["Requests", ".number", (row) => count(row.requests)];
const bytesColumn = ["Bytes", ".number.wide", (row) => size(row.bytes)];
const timeColumn = ["In the app", ".number", (row) => (row.app_seconds ? duration(row.app_seconds) : el("span.soft", "–"))];

const refusedColumn = ["Not allowed", ".number", (row) => {
  const n = row.requests - row.allowed;
  const cell = n ? el("span.count.bad", count(n)) : el("span.soft", "0");
  cell.title = [...verdicts.slice(1), "labelled"].map((verdict) => `${count(row[verdict])} ${verdict}`).join(", ");
  return cell;
}];

/** Leaves a column out on a phone. */
const wide = ([title, classes, cell]) => [title, classes + ".wide", cell];

const identityColumn = ["Identity", ".whole.wide", (row) => {
  const cell = el("span");
  if (row.verified) cell.append(badge(`${percent(row.verified, row.requests)} verified`, ".allowed"));
  if (row.impostor) cell.append(badge(`${count(row.impostor)} impostor`, ".bad"));
  return cell.hasChildNodes() ? cell : el("span.soft", "unverified");
}];

/** @param {object[]} rows the largest first */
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

/** A line for the Caddyfile, which one click selects. @param {string} text */
const lineNode = (text) => el("span.line", pathNode(text));

const shapeColumn = ["URLs, and the line that closes them", "", (row) => el("div.shape", pathNode(row.name),
  row.lines && row.allowed ? lineNode(row.lines.disallow) : "",
  row.allowed ? "" : badge("closed already"),
  row.allowed && row.of_search ? badge("search engines read these", ".advice") : "")];

/** @param {object} bot its row */
function botDetails(bot) {
  const lines = Object.entries(bot.lines ?? {}).map(([does, text]) => el("p", el("span.soft", `To ${does} it: `), lineNode(text)));
  const part = (rows, ...columns) => (rows?.length ? table(rows, "", columns) : "");
  return el("div.details",
    el("div.lines", el("p", badge(bot.purpose), ` ${size(bot.bytes)} sent`, bot.app_seconds ? `, ${duration(bot.app_seconds)} in the app` : ""), ...lines,
      bot.purpose === "search" ? badge("denied, it drops the site from its search", ".advice") : ""),
    el("div.pair",
      part(bot.sites, nameColumn("Site"), requestsColumn, bytesColumn, timeColumn),
      part(bot.rules, pathColumn("Rule"), requestsColumn),
      part(bot.shapes, pathColumn("URLs"), requestsColumn, timeColumn),
      part(bot.paths, pathColumn("Path"), requestsColumn, refusedColumn)));
}
