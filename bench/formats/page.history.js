// Each shape's time over commits, and the subject's ratio to each peer.
/* global axis, chart, element, groupBy, listItems, paged, percent, threadsText */
/* exported historyParts */

/** @type {function(!Array<!Object>, number): !Object} */
function commitAxis(commits, labels) {
  const every = Math.ceil(commits.length / labels);
  const ticks = commits.map(({name}, at) => ({at, text: name.slice(0, 7)}));
  return {
    ...axis('commit', [0, commits.length - 1], {tight: true}),
    ticks: ticks.filter(({at}) => at % every === 0)
  };
}

/** @type {function(!Array<!Object>, !Object): !Element} */
function trendChart(commits, {label, points, drift}) {
  const inPercent = (level) => 100 * Math.expm1(Math.min(level, 20));
  const course = points.map(([x, level, low, high]) => ({
                              x,
                              y: inPercent(level),
                              low: inPercent(low),
                              high: inPercent(high),
                              tip: `${commits[x].name}: ${percent(Math.expm1(level))}`
                            }));
  const steps =
      points.filter((point) => point[4]).map(([at]) => ({from: at - 1, to: at, text: 'step'}));
  return chart({
    title: label,
    x: commitAxis(commits, 4),
    y: axis('change in time', [-5, 5, ...course.map((p) => p.y)], {unit: '%', ticks: 4}),
    series: [{name: '', style: 0, points: course}],
    joined: true,
    bands: [...drift ? [{from: drift[0], to: drift[1], text: 'drift'}] : [], ...steps],
    size: [380, 190]
  });
}

/** @type {function(!Array<!Object>): !Array<!Element>} */
function peerCharts(commits) {
  const points = commits.flatMap(
      ({name, summary}, x) =>
          summary.filter((t) => t.geomean)
              .map((t) => ({
                     series: `${t.library}, ${threadsText(t.threads)}`,
                     x,
                     y: t.geomean,
                     tip: `${name}: ${t.geomean.toFixed(3)}x over ${t.shapes} shapes`
                   })));
  const series =
      [...groupBy(points, (p) => p.series)].map(([name, points], style) => ({name, style, points}));
  if (!series.some((s) => s.points.length > 1)) return [];
  const y = axis('geometric mean', [1, ...points.map((p) => p.y)], {unit: 'x'});
  return [chart(
      {title: 'Speed over each peer\'s', x: commitAxis(commits, 6), y, series, joined: true})];
}

/** @type {function(!Object): !Array<!Element>} */
function historyParts({commits, trends, findings, no_findings: nothing}) {
  if (commits.length < 2) return [];
  const isWhole = (trend) => trend.label === 'overall';
  const ordered = [...trends.filter(isWhole), ...trends.filter((trend) => !isWhole(trend))];
  return [
    element(
        'ul', {class: findings.length ? 'loss' : ''},
        listItems(findings.length ? findings : [nothing])),
    paged('panels', ordered, 12, (trend) => [trendChart(commits, trend)]), ...peerCharts(commits)
  ];
}
