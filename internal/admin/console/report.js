// A replay's page, whose data is in the page itself.

const report = JSON.parse($("report").textContent);
drawTraffic(report);

if (report.series.length) {
  const end = Date.parse(report.series.at(-1).time) + report.step_seconds * 1000;
  $("period").textContent = `Replay of ${moment(report.series[0].time)} to ${moment(end)}`;
}
const skipped = report.first_skipped;
say("remarks", [
  skipped && `${count(report.skipped)} unreadable lines were skipped. The first is line ${skipped.line} of ${skipped.file}: ${skipped.cause}.`,
  report.other_sites && `${count(report.other_sites)} requests for other sites were left out.`,
].filter(Boolean).join(" "));
