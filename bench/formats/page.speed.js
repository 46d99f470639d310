// A run's charts, chosen by what was varied: lines, heat maps or bars, and rooflines.
/* global axis, chart, durationText, element, figure, groupBy, hatched, paged, seriesColour */
/* global threadsText */
/* exported speedParts, rooflineParts */

const SIZES = ['rows', 'depth', 'cols', 'batch'];

/** @typedef {{title: string, key: string, values: !Array<number>}} Swept */

/** @type {function(!Object): string} All that a shape is but for its sizes. */
const kindOf = (r) => `${r.label.replace(/^\S+ | batch=\d+/g, '')}, ${threadsText(r.threads)}`;

/**
 * @type {function(!Array<!Object>): !Array<Swept>} Sizes that move as one are one. Longest first.
 */
function sweptSizes(results) {
  const varied = SIZES.filter((key) => results.some((r) => r[key] !== results[0][key]));
  return [...groupBy(varied, (key) => results.map((r) => r[key]).join()).values()]
      .map((keys) => ({
             title: keys.join(' = '),
             key: keys[0],
             values: [...new Set(results.map((r) => r[keys[0]]))].sort((a, b) => a - b)
           }))
      .sort((a, b) => b.values.length - a.values.length);
}

/** @type {function(!Object, !Array<Swept>): string} */
function titleOf(r, swept) {
  const sizes =
      SIZES.slice(0, 3).map((key) => swept.some((s) => s.title.includes(key)) ? key : r[key]);
  const batch =
      r.batch > 1 && !swept.some((s) => s.title.includes('batch')) ? ` batch=${r.batch}` : '';
  return `${sizes.join(' x ')}${batch} ${kindOf(r)}`;
}

/** @type {function(!Object, !Object): number} 0 if it is not known. */
const peakFor = (machine, r) =>
    machine.peak_gflops?.[r.type] * Math.min(r.threads, machine.usable_cores) || 0;

/**
 * @type {function(!Object, !Array<!Object>, string, function(!Object): number): !Array<!Object>}
 */
function seriesOf(run, results, key, xOf) {
  return run.names.map((name, style) => {
    const points = results.filter((r) => r.libraries[name]?.[key]).map((r) => {
      const {[key]: y, [`${key}_low`]: low, [`${key}_high`]: high, caveat} = r.libraries[name];
      const tip = `${name}, ${r.name ?? ''} ${r.label}: ${y.toPrecision(3)}${caveat}`;
      return {x: xOf(r), y, low, high, tip, isSound: !caveat.includes('unreliable')};
    });
    return {name, style, points: points.filter((point) => point.isSound)};
  });
}

/** @type {function(!Array<!Object>): !Array<number>} */
const heightsOf = (series) => series.flatMap((s) => s.points.map((p) => p.y));

/** @type {function(!Object, !Array<!Object>, Swept): !Array<!Element>} */
function sweepCharts(run, results, swept) {
  const {key, values} = swept;
  const sorted = [...results].sort((a, b) => a[key] - b[key]);
  const grows = values.at(-1) - values.at(-2) > 3 * (values[1] - values[0]);
  const x = axis(swept.title, values, {base: grows ? 2 : undefined, tight: true, ticks: 8});
  const level = (text, height) => ({text, points: [[x.low, height], [x.high, height]]});
  const [speeds, ratios] =
      ['gflops', 'ratio'].map((of) => seriesOf(run, sorted, of, (r) => r[key]));
  const peak = peakFor(run.machine, sorted[0]);
  const common = {x, joined: true};
  const title = titleOf(sorted[0], [swept]);
  const charts = [chart({
    ...common,
    title,
    y: axis('GFLOP/s', [0, peak, ...heightsOf(speeds)]),
    series: speeds,
    guides: peak ? [level('peak', peak)] : []
  })];
  const heights = heightsOf(ratios);
  if (heights.length === 0) return charts;
  const base = heights.some((ratio) => ratio > 4 || ratio < 0.25) ? 2 : undefined;
  const y = axis('ratio', [0.9, 1.1, ...heights], {base, unit: 'x'});
  const about = `${run.subject}'s speed over each peer's`;
  return [...charts, chart({...common, title: about, y, series: ratios, guides: [level('', 1)]})];
}

/** @type {function(number): string} From -1, a loss, to 1, a gain. */
const heatColour = (heat) =>
    `rgb(${heat < 0 ? '213 94 0' : '0 114 178'} / ${0.7 * Math.min(1, Math.abs(heat))})`;

/** @type {function(!Object, !Array<!Object>, Swept, Swept): !Element} */
function heatMap(run, results, across, up) {
  const [left, top, width, height] = [64, 4, 448, Math.min(300, 34 * up.values.length)];
  const [cellWidth, cellHeight] = [width / across.values.length, height / up.values.length];
  const [columns, rows] = [across, up].map(({values}) => new Map(values.map((v, i) => [v, i])));
  const x = (value) => left + cellWidth * (columns.get(value) + 0.5);
  const y = (value) => top + height - cellHeight * (rows.get(value) + 0.5);
  const text = (words, at, level, anchor = 'middle', style = '') =>
      element('text', {'x': at, 'y': level + 4, 'text-anchor': anchor, 'class': style}, [words]);
  const title = titleOf(results[0], [across, up]);
  const svg =
      element('svg', {'viewBox': `0 0 520 ${height + 46}`, 'role': 'img', 'aria-label': title});
  const hasPeer = run.names.length > 1;
  const valueOf = (r) => hasPeer ? r.libraries[r.best]?.ratio : r.libraries[run.subject].gflops;
  const most = results.reduce((value, r) => Math.max(value, valueOf(r) ?? 0), 0);
  for (const r of results) {
    const value = valueOf(r);
    const [at, level] = [x(r[across.key]), y(r[up.key])];
    const tip =
        `${r.label}: ${value?.toPrecision(3) ?? 'no sound timing'}${r.best ? `x ${r.best}` : ''}`;
    const fill = value ? heatColour(hasPeer ? Math.log2(value) : value / most) : '#ccc';
    const corner = {x: at - cellWidth / 2, y: level - cellHeight / 2};
    svg.append(element(
        'rect', {...corner, width: cellWidth, height: cellHeight, fill, class: 'cell'},
        [element('title', {}, [tip])]));
    if (cellWidth >= 27 && cellHeight >= 13) {
      const words = value?.toFixed(value < 10 ? cellWidth < 34 ? 1 : 2 : 0) ?? '?';
      svg.append(text(words, at, level, 'middle', 'value'));
    } else if (hasPeer && value < 1) {
      const d = `M${corner.x} ${corner.y}l${cellWidth} ${cellHeight}`;
      svg.append(element('path', {d, 'stroke': '#1b1f24', 'stroke-width': 0.6}));
    }
  }
  const thinned = ({values}, count) =>
      values.filter((_, i) => i % Math.ceil(values.length / count) === 0);
  for (const value of thinned(across, 10)) svg.append(text(value, x(value), top + height + 12));
  for (const value of thinned(up, 14)) svg.append(text(value, left - 6, y(value), 'end'));
  svg.append(
      text(across.title, left + width / 2, top + height + 32),
      element('g', {transform: 'rotate(-90)'}, [text(up.title, -top - height / 2, 8)]));
  const keys = hasPeer ? [0.5, 0.75, 1, 1.5, 2].map((ratio) => {
    return element('span', {}, [hatched('i', 0, heatColour(Math.log2(ratio))), `${ratio}x`]);
  }) :
                         [];
  const peer = run.names.length > 2 ? 'the best peer' : run.names[1];
  const about = element('span', {}, [hasPeer ? `${run.subject} over ${peer}:` : 'GFLOP/s']);
  return figure(title, [element('div', {class: 'legend'}, [about, ...keys]), svg]);
}

/** @type {function(!Object, !Object, string): number} By the paired ratio where there is one. */
function timeOf(run, r, name) {
  const entry = r.libraries[name];
  return (entry?.ratio * r.libraries[run.subject].time_ns || entry?.time_ns || 0) * (r.calls ?? 1);
}

/** @type {function(!Object, !Array<!Object>): !Array<!Element>} */
function shapeBars(run, results) {
  const own = (r) => timeOf(run, r, run.subject);
  const slowest = (r) => Math.max(...run.names.map((name) => timeOf(run, r, name)));
  const total = results.reduce((sum, r) => sum + own(r), 0);
  const longest = results.reduce((ns, r) => Math.max(ns, slowest(r)), 0);
  const isWorkload = results.some((r) => r.calls);
  const panel = (r) => {
    const rows = run.names.flatMap((name, index) => {
      const ns = timeOf(run, r, name);
      const bar = hatched('i', index, seriesColour(index));
      bar.style.width = `${100 * ns / (isWorkload ? longest : slowest(r)) || 0}%`;
      const words = ns ? durationText(ns) + r.libraries[name].caveat : r.libraries[name]?.failure;
      return [name, words ?? '', bar].map((part) => element('span', {}, [part]));
    });
    const share = `${(100 * own(r) / total || 0).toFixed(1)}%`;
    const label = element('div', {class: 'quiet'}, [r.name ? r.label : '']);
    return [figure(
        `${r.name ?? r.label}${results.length > 1 ? `: ${share} of the time` : ''}`,
        [label, element('div', {class: 'bars'}, rows)])];
  };
  const scale = isWorkload ? 'all of each shape\'s calls, on one scale' :
                             'a call of each shape, on a scale of its own';
  return [
    element('h3', {}, [`${threadsText(results[0].threads)}: ${scale}`]),
    paged('panels', [...results].sort((a, b) => own(b) - own(a)), 24, panel)
  ];
}

/** @type {function(!Object): !Array<!Element>} */
function speedParts(run) {
  const drawings = [];
  const loose = [];
  for (const [kind, results] of groupBy(run.results, (r) => !r.name && !r.calls && kindOf(r))) {
    const swept = sweptSizes(results);
    const [across, up, ...others] = swept;
    const cells = swept.reduce((count, {values}) => count * values.length, 1);
    if (!kind || !across || cells > 1.5 * results.length) {
      for (const result of results) loose.push(result);
    } else if (!up) {
      drawings.push(() => sweepCharts(run, results, across));
    } else {
      for (const layer of groupBy(results, (r) => others.map(({key}) => r[key]).join()).values())
        drawings.push(() => [heatMap(run, layer, across, up)]);
    }
  }
  const bars = [...groupBy(loose, (r) => r.threads).values()].flatMap((all) => shapeBars(run, all));
  return [...drawings.length ? [paged('charts', drawings, 12, (draw) => draw())] : [], ...bars];
}

/** @type {function(!Object, !Array<!Object>): !Array<!Element>} */
function roofline(run, results) {
  const {machine} = run;
  const [first] = results;
  const cores = Math.min(first.threads, machine.usable_cores);
  const peak = peakFor(machine, first);
  const slopes = Object
                     .entries({
                       L2: cores * machine.l2_gbps,
                       memory: Math.min(cores * machine.memory_gbps, machine.all_cores_memory_gbps)
                     })
                     .filter(([, rate]) => rate > 0);
  const series = seriesOf(run, results, 'gflops', (r) => r.intensity);
  const knees = slopes.map(([, rate]) => peak / rate);
  const x = axis(
      'operations for each byte of the operands',
      [...knees.map((at) => at / 2), ...knees, ...results.map((r) => r.intensity)],
      {base: 2, tight: true});
  const y = axis(
      'GFLOP/s', [1.2 * peak, ...slopes.map(([, rate]) => rate * x.low), ...heightsOf(series)],
      {base: 2, tight: true});
  const guides = slopes.map(([name, rate], i) => ({
                              text: `\u00a0\u00a0${name}, ${rate.toFixed(0)} GB/s`,
                              points: [[x.low, rate * x.low], [knees[i], peak]]
                            }));
  const corner = knees.length ? Math.min(...knees) : x.low;
  guides.push({text: `peak, ${peak.toFixed(0)}`, points: [[corner, peak], [x.high, peak]]});
  return [chart({
    title: `${first.type}, ${threadsText(first.threads)}`,
    x,
    y,
    series,
    joined: false,
    guides
  })];
}

/** @type {function(!Object): !Array<!Element>} */
function rooflineParts(run) {
  const groups = [...groupBy(run.results, (r) => `${r.type} ${r.threads}`).values()].filter(
      (results) => results.length >= 4 && peakFor(run.machine, results[0]));
  return groups.length ? [paged('charts', groups, 4, (results) => roofline(run, results))] : [];
}
