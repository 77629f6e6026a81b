// A replay's page, whose data is in the page itself.

const { views = [], ...replay } = JSON.parse($("report").textContent);

function showChoice() {
  const view = views.find((v) => v.site === $("of-site").value && v.period === $("of-period").value);
  const report = (traffic.report = { ...replay, ...view?.report });
  $("period").textContent = report.requests ? `Replay of ${moment(report.from)} to ${moment(report.to)}` : "";
  drawTraffic();
}

const skipped = replay.first_skipped;
traffic.remarks = [
  skipped && `${count(replay.skipped)} unreadable lines were skipped. The first is line ${skipped.line} of ${skipped.file}: ${skipped.cause}.`,
  replay.other_sites && `${count(replay.other_sites)} requests for other sites were left out.`,
  replay.too_old && `${count(replay.too_old)} requests lie over 400 days before the last one, and were left out.`,
  replay.masked && `The log hides the address of ${count(replay.masked)} requests, so they earn no ban.`,
];
offerSites(views.map((view) => view.site));
for (const option of [...$("of-period").options]) {
  if (option.value && !views.some((view) => view.period === option.value)) option.remove();
}
$("choices").oninput = showChoice;
showChoice();
