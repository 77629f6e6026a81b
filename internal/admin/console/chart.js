// The stacked bar chart of bot requests.

const chart = { steps: [], seconds: 0, selected: -1, left: 44, height: 210, top: 8, bottom: 22 };

/** @param {string} name @param {Record<string, string|number>} attributes @param {string} text */
function svg(name, attributes, text = "") {
  const node = document.createElementNS("http://www.w3.org/2000/svg", name);
  for (const [key, value] of Object.entries(attributes)) node.setAttribute(key, value);
  node.textContent = text;
  return node;
}

/** Takes a report's series, and marks the steps that it lacks. @param {object} report */
function setChart({ from, to, series, step_seconds: seconds }) {
  const counted = new Map(series.map((step) => [Date.parse(step.time), step]));
  const length = seconds * 1000;
  Object.assign(chart, { steps: [], seconds });
  for (let time = Math.floor(Date.parse(from) / length) * length; time > 0 && time <= Date.parse(to); time += length) {
    chart.steps.push(counted.get(time) ?? { time, uncounted: true });
  }
  drawChart();
}

/** @param {Record<string, number>} step */
const total = (step) => verdicts.reduce((sum, verdict) => sum + (step[verdict] ?? 0), 0);

const barWidth = () => ($("chart").clientWidth - chart.left) / Math.max(chart.steps.length, 1);

function drawChart() {
  const { steps, left, height, top, bottom } = chart;
  const width = $("chart").clientWidth;
  if (width === 0) return;
  const quarter = Math.max(4, ...steps.map(total)) / 4;
  const tick = [1, 2, 3, 4, 5, 6, 8, 10].map((n) => n * 10 ** Math.floor(Math.log10(quarter))).find((n) => n >= quarter);
  const y = (n) => height - bottom - (n / (4 * tick)) * (height - top - bottom);
  const bar = barWidth();
  const picture = svg("svg", { width, height, "aria-hidden": "true" });

  for (let n = 0; n <= 4 * tick; n += tick) {
    const label = n.toLocaleString("en", { notation: "compact" });
    picture.append(svg("line", { x1: left, x2: width, y1: y(n), y2: y(n) }), svg("text", { x: left - 8, y: y(n) + 4, "text-anchor": "end" }, label));
  }
  const every = [1, 2, 4, 8, 12, 24, 48, 120].find((n) => n * bar >= 72);
  const byDay = every * chart.seconds >= 86400;
  steps.forEach((step, i) => {
    const x = left + i * bar;
    let below = 0;
    if (step.uncounted) picture.append(svg("rect", { class: "uncounted", x, width: bar, y: top, height: y(0) - top }));
    for (const verdict of verdicts.filter((verdict) => step[verdict])) {
      const tall = Math.max(1, y(0) - y(step[verdict]));
      below += step[verdict];
      picture.append(svg("rect", { class: verdict, x: x + bar * 0.12, width: bar * 0.76, y: Math.min(y(below), y(0) - 1), height: tall }));
    }
    const time = new Date(step.time);
    if (Math.floor(time / 1000 / chart.seconds) % every === 0 && x < width - 24) {
      const label = time.toLocaleString("en-GB", byDay ? { day: "numeric", month: "short", timeZone: "UTC" } : { timeStyle: "short" });
      picture.append(svg("text", { x, y: height - 4, "text-anchor": "middle" }, label));
    }
  });

  const step = steps[chart.selected];
  if (step) picture.append(svg("rect", { class: "cursor", x: left + chart.selected * bar, width: bar, y: top, height: y(0) - top }));
  $("chart").replaceChildren(picture);
  draw("readout", ...readout(step));
}

/** @param {object} [step] the selected one */
function readout(step) {
  if (!step) return [`Each bar is ${chart.seconds < 86400 ? "an hour" : "a day, in UTC"}.`, chart.steps.some((s) => s.uncounted) ? " Shaded ones were not counted." : ""];
  return [el("b", moment(step.time)), ...(step.uncounted ? ["Not counted"] : verdicts.map((verdict) => el(`span.key.${verdict}`, `${count(step[verdict])} ${verdict}`)))];
}

/** @param {number} index of a step, or -1 for none */
function selectStep(index) {
  if (index === chart.selected) return;
  chart.selected = index;
  drawChart();
}

$("legend").append(...verdicts.map((verdict) => el(`span.key.${verdict}`, verdict)));
new ResizeObserver(drawChart).observe($("chart"));
$("chart").onpointermove = (e) => selectStep(Math.floor((e.clientX - $("chart").getBoundingClientRect().left - chart.left) / barWidth()));
$("chart").onpointerleave = $("chart").onblur = () => selectStep(-1);
$("chart").onkeydown = (e) => {
  const last = chart.steps.length - 1;
  const to = { ArrowLeft: chart.selected < 0 ? last : chart.selected - 1, ArrowRight: chart.selected + 1, Home: 0, End: last }[e.key];
  if (to === undefined) return;
  e.preventDefault();
  selectStep(Math.max(0, Math.min(last, to)));
};
