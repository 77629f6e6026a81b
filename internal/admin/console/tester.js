// The Tester view. The server lints and judges the draft, with the code that enforces.

const mostProblems = 200;
const tester = { turn: 0, timer: 0 };

async function refreshTester() {
  if (!editor.site) {
    const [sites, bots] = await Promise.all([api("sites"), api("bots")]);
    $("site").replaceChildren(...sites.map((site) => new Option(site)));
    $("agents").replaceChildren(...bots.map((bot) => new Option(`${bot.purpose} ${bot.operator}`, bot.name)));
  }
  await test(!editor.site);
}

/** Shows the verdict, or none if it cannot be had. @param {boolean} reveal whether to scroll to the deciding line */
async function test(reveal) {
  const turn = ++tester.turn;
  try {
    keepDraft();
    const answer = await ask(turn);
    if (turn !== tester.turn) return;
    drawAnswer(answer);
    drawFindings(answer);
    if (reveal) scrollToLine(answer.own_line || answer.own_group_line);
  } catch (error) {
    if (turn !== tester.turn) return;
    $("answer").className = "";
    draw("answer", Object.assign(el("p", "No verdict"), { id: "verdict" }));
    draw("marks");
    throw error;
  }
}

/** Asks for the verdict. If that is of another site or a newer file than the editor holds, it opens that file first. */
async function ask(turn) {
  const post = () => api("test", { method: "POST", body: JSON.stringify({
    site: $("site").value, url: $("url").value.trim(), agent: $("agent").value.trim(), draft_base64: isEdited() ? btoa(draftBytes()) : null,
  }) });
  const answer = await post();
  if (answer.site === editor.site && answer.version === editor.version) return answer;
  const file = answer.version
    ? await api("file?site=" + encodeURIComponent(answer.site))
    : { site: answer.site, version: "", own_base64: "", note: "No robots directive answers this site's /robots.txt." };
  if (turn !== tester.turn) return answer;
  if (![...$("site").options].some((option) => option.value === answer.site)) $("site").append(new Option(answer.site));
  $("site").value = answer.site;
  keepDraft();
  openFile(file);
  return post();
}

function drawAnswer({ result, own_line: line, own_group_line: groupLine }) {
  const verdict = Object.assign(el("p", result.verdict), { id: "verdict" });
  const where = (own, served) => el("span.soft.whole", own ? ` line ${own}` : served ? " from the Caddyfile" : "");
  const none = (text) => [el("span.soft", text)];
  const facts = {
    Client: [el("b", el("bdi", printable(result.bot || "A person"))), " ", badge(result.purpose)],
    Group: result.group ? [el("code", printable(`User-agent: ${result.group}`)), where(groupLine, result.group_line)] : none("None binds it"),
    Rule: result.rule ? [pathNode(result.rule), where(line, result.line)] : none("None matches"),
    Action: [el("code", printable(result.action))],
    "X-Robots-Tag": result.x_robots_tag.length ? result.x_robots_tag.map((tag) => el("div", el("code", tag))) : none("None"),
    ...(result.note && { Note: [printable(result.note)] }),
  };
  $("answer").className = result.verdict;
  draw("answer", verdict, pathNode(result.url || "/"),
    el("dl", ...Object.entries(facts).flatMap(([name, value]) => [el("dt", name), el("dd", ...value)])));
}

function drawFindings({ result, problems: all, additions, own_line: line, own_group_line: groupLine }) {
  const problems = all.slice(0, mostProblems);
  const lineOf = (p) => (p.file === "robots.txt" ? p.line : 0);
  const mark = (number, classes) => {
    const node = el("div" + classes);
    node.dataset.line = number;
    node.style.top = `${(number - 1) * rowHeight}px`;
    return number > 0 ? node : "";
  };
  draw("marks", mark(groupLine, ".group"), mark(line, `.deciding.${result.verdict}`),
    ...problems.map((p) => mark(lineOf(p), p.advice ? ".problem.advice" : ".problem.bad")));

  const items = problems.map((p, i) => {
    const where = badge(`${p.advice ? "Advice" : "Problem"}, ${lineOf(p) ? `line ${p.line}` : "with the additions"}`, p.advice ? ".advice" : ".bad");
    return el("li", button(el("span", where, " ", printable(p.message), el("span.soft", printable(`Fix: ${p.fix}`))), String(i), () => goToLine(lineOf(p))));
  });
  const rest = all.length - problems.length;
  draw("problems", ...items, !all.length || rest ? el("li.empty", rest ? `And ${count(rest)} more.` : "None found.") : "");
  draw("additions", ...additions.map((added) => el(added.line && added.line === result.line && !line ? `div.deciding.${result.verdict}` : "div", pathNode(added.text))),
    additions.length ? "" : el("p.empty", "Nothing."));
}

/** @param {boolean} reveal */
function testSoon(reveal) {
  clearTimeout(tester.timer);
  tester.timer = setTimeout(() => attempt(() => test(reveal)), 200);
}

$("site").onchange = () => {
  // A URL's host would choose the site again.
  $("url").value = $("url").value.replace(/^\s*(\w+:\/\/)?[^/?]*/, "") || "/";
  attempt(() => test(true));
};
$("agent").oninput = $("url").oninput = () => testSoon(true);
$("draft").oninput = () => {
  drawEditor();
  testSoon(false);
};
