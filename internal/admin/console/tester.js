// The Tester view. The server lints and judges the draft, with the code that enforces.

const rowHeight = 22; // --row in the style sheet
const tester = { site: "", served: "", drafts: new Map(), turn: 0, timer: 0 };

async function openTester() {
  if (tester.site) return;
  const [sites, bots] = await Promise.all([api("sites"), api("bots")]);
  $("site").replaceChildren(...sites.map((site) => new Option(site)));
  $("agents").replaceChildren(...bots.map((bot) => new Option(`${bot.purpose} ${bot.operator}`, bot.name)));
  await loadFile();
}

/** Shows the chosen site's draft if it has one, or else the file that it serves now. */
async function loadFile() {
  const site = $("site").value;
  const file = await api("file?site=" + encodeURIComponent(site));
  if (site !== $("site").value) return;
  $("draft").value = file.text;
  Object.assign(tester, { site, served: $("draft").value });
  $("draft").value = tester.drafts.get(site) ?? tester.served;
  say("file-note", file.note);
  drawEditor();
  await test(true);
}

function drawEditor() {
  const text = $("draft").value;
  const edited = text !== tester.served;
  tester.drafts[edited ? "set" : "delete"](tester.site, text);
  $("numbers").textContent = text.split("\n").map((_, i) => i + 1).join("\n");
  $("state").textContent = edited ? "draft, not live" : "as served";
  $("state").classList.toggle("advice", edited);
  $("reset").disabled = !edited;
}

/** @param {boolean} reveal whether to scroll to the deciding line */
async function test(reveal) {
  const turn = ++tester.turn;
  const body = JSON.stringify({ site: tester.site, draft: $("draft").value, url: $("url").value.trim(), agent: $("agent").value.trim() });
  const { result, problems } = await api("test", { method: "POST", body });
  if (turn !== tester.turn) return;
  drawAnswer(result);
  drawProblems(problems);
  const mark = (line, classes) => {
    const node = el("div" + classes);
    node.dataset.line = line;
    node.style.top = `${(line - 1) * rowHeight}px`;
    return line > 0 ? node : "";
  };
  $("marks").replaceChildren(
    mark(result.group_line, ".group"),
    mark(result.line, `.deciding.${result.verdict}`),
    ...problems.map((p) => mark(p.line, p.advice ? ".problem.advice" : ".problem.bad")));
  if (reveal) scrollToLine(result.line || result.group_line);
}

function drawAnswer(result) {
  const verdict = Object.assign(el("p", result.verdict), { id: "verdict" });
  const atLine = (line) => (line ? el("span.soft.whole", ` line ${line}`) : "");
  const none = (text) => [el("span.soft", text)];
  const facts = {
    Client: [el("b", el("bdi", printable(result.bot || "A person"))), " ", badge(result.purpose)],
    Group: result.group ? [el("code", printable(`User-agent: ${result.group}`)), atLine(result.group_line)] : none("None binds it"),
    Rule: result.rule ? [pathNode(result.rule), atLine(result.line)] : none("None matches"),
    Action: [el("code", printable(result.action))],
    "X-Robots-Tag": result.x_robots_tag.length ? result.x_robots_tag.map((line) => el("div", el("code", line))) : none("None"),
    ...(result.note && { Note: [result.note] }),
  };
  $("answer").className = result.verdict;
  $("answer").replaceChildren(verdict, pathNode(result.url || "/"),
    el("dl", ...Object.entries(facts).flatMap(([name, value]) => [el("dt", name), el("dd", ...value)])));
}

function drawProblems(problems) {
  const items = problems.map((p) => {
    const where = badge(`${p.advice ? "Advice" : "Problem"}, line ${p.line}`, p.advice ? ".advice" : ".bad");
    const button = el("button", where, " ", printable(p.message), el("span.soft", printable(`Fix: ${p.fix}`)));
    return el("li", Object.assign(button, { type: "button", onclick: () => goToLine(p.line) }));
  });
  $("problems").replaceChildren(...(items.length ? items : [el("li.empty", "None found.")]));
}

/** @param {number} line */
function scrollToLine(line) {
  const draft = $("draft");
  const top = (line - 1) * rowHeight;
  if (line && (top < draft.scrollTop || top > draft.scrollTop + draft.clientHeight - 2 * rowHeight)) draft.scrollTop = top - draft.clientHeight / 2;
}

/** @param {number} line */
function goToLine(line) {
  const start = $("draft").value.split("\n", Math.max(line - 1, 0)).reduce((sum, text) => sum + text.length + 1, 0);
  $("draft").setSelectionRange(start, start);
  $("draft").focus();
  scrollToLine(line);
}

/** @param {boolean} reveal */
function testSoon(reveal) {
  clearTimeout(tester.timer);
  tester.timer = setTimeout(() => attempt(() => test(reveal)), 120);
}

$("site").onchange = () => attempt(loadFile);
$("agent").oninput = () => testSoon(true);
$("url").oninput = () => {
  const origin = URL.canParse($("url").value) && new URL($("url").value).origin;
  if (origin === tester.site || ![...$("site").options].some((option) => option.value === origin)) return testSoon(true);
  $("site").value = origin;
  attempt(loadFile);
};
$("draft").oninput = () => {
  drawEditor();
  testSoon(false);
};
$("draft").onscroll = () => ($("backdrop").style.translate = `0 ${-$("draft").scrollTop}px`);
$("reset").onclick = () => {
  tester.drafts.delete(tester.site);
  $("draft").focus();
  attempt(loadFile);
};
$("download").onclick = () => {
  const href = URL.createObjectURL(new Blob([$("draft").value], { type: "text/plain" }));
  Object.assign(el("a"), { href, download: "robots.txt" }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
};
