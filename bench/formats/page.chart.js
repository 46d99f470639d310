// Axes, lines and bars. Each series has a mark, a dash and a hatch as well as a colour.
/* global element */
/* exported axis, chart, figure, hatched, stackedBar, swatchLegend, seriesColour */

const SERIES_COLOURS = [
  '#0072b2', '#d55e00', '#009e73', '#cc79a7', '#e69f00', '#56b4e9', '#000', '#999999', '#882255',
  '#999933', '#44aa99', '#332288', '#aa4499'
];
const MARKS = [
  'M-3.5 0a3.5 3.5 0 1 0 7 0a3.5 3.5 0 1 0-7 0', 'M-3-3h6v6h-6z', 'M0-4.5l4 7.5h-8z',
  'M0-4.5L4.5 0 0 4.5-4.5 0z', 'M0 4.5l4-7.5h-8z', 'M-1-4h2v3h3v2h-3v3h-2v-3h-3v-2h3z',
  'M-4-4L4 4V-4L-4 4z'
];
const DASHES = ['', '7 3', '2 3', '9 3 2 3', '4 4', '12 4'];
const HATCHES = 6;

/** @type {function(number): string} */
const seriesColour = (index) => SERIES_COLOURS[index % SERIES_COLOURS.length];

/** @type {function(string, number, string): !Element} */
function hatched(tag, index, colour) {
  const node = element(tag, {class: `hatch${index % HATCHES}`});
  node.style.backgroundColor = colour;
  return node;
}

/** @type {function(!Object<string, string>): !Element} Takes colours by name. */
const swatchLegend = (colours) =>
    element('div', {class: 'legend'}, Object.entries(colours).map(([name, colour], index) => {
      return element('span', {}, [hatched('i', index, colour), name]);
    }));

/** @type {function(number, number, number, number, !Array<!Element>=): !Element} */
const mark = (index, x, y, size, children) => element(
    'path', {
      d: MARKS[index % MARKS.length],
      transform: `translate(${x} ${y}) scale(${size})`,
      fill: seriesColour(index)
    },
    children);

/** @type {function(number, string): !Element} */
const line = (index, d) => element('path', {
  d,
  'fill': 'none',
  'stroke': seriesColour(index),
  'stroke-width': 1.6,
  'stroke-dasharray': DASHES[index % DASHES.length]
});

/** @type {function(string, !Array<!Element>): !Element} */
const figure = (title, parts) =>
    element('figure', {}, [element('figcaption', {}, [title]), ...parts]);

/** @type {function(number): number} 1, 2 or 5 times a power of ten. */
function roundStep(rough) {
  const power = 10 ** Math.floor(Math.log10(rough));
  return power * [1, 2, 5, 10].find((factor) => factor * power >= rough);
}

/**
 * An axis that holds the values. A logarithmic one has ticks at powers of its base.
 * @typedef {{title: string, share: function(number): number, low: number, high: number,
 *     ticks: !Array<{at: number, text: string}>}} Axis
 * @param {string} title
 * @param {!Array<number>} values
 * @param {{base: (number|undefined), unit: (string|undefined), tight: (boolean|undefined),
 *     ticks: (number|undefined)}=} options
 * @return {Axis}
 */
function axis(title, values, {base, unit = '', tight = false, ticks: most = 6} = {}) {
  const place = base ? (value) => Math.log(value) / Math.log(base) : (value) => value;
  const valueAt = base ? (at) => base ** at : (at) => at;
  const places = values.map(place).filter(Number.isFinite);
  const least = places.reduce((a, b) => Math.min(a, b), places[0] ?? 0);
  const span = places.reduce((a, b) => Math.max(a, b), least) - least || 1;
  const step = base ? Math.ceil(span / most) : roundStep(span / most);
  const [low, high] = tight ?
      [least - span / 30, least + span * 31 / 30] :
      [Math.floor(least / step) * step, Math.ceil((least + span) / step) * step];
  const ticks = [];
  for (let i = Math.ceil(low / step - 1e-9); i * step <= high + step / 1e6 && ticks.length < 20;
       i++) {
    const at = valueAt(i * step);
    ticks.push({at, text: `${Number(at.toPrecision(7))}${unit}`});
  }
  const share = (value) => Math.max(0, Math.min(1, (place(value) - low) / (high - low)));
  return {title, ticks, share, low: valueAt(low), high: valueAt(high)};
}

/**
 * @typedef {{x: number, y: number, low: (number|undefined), high: (number|undefined),
 *     tip: string}} Point
 * @typedef {{name: string, style: number, points: !Array<Point>}} Series
 * @param {{title: string, x: Axis, y: Axis, series: !Array<Series>, joined: boolean,
 *     guides: (!Array<{text: string, points: !Array<!Array<number>>}>|undefined),
 *     bands: (!Array<{from: number, to: number, text: string}>|undefined),
 *     size: (!Array<number>|undefined)}} spec
 * @return {!Element}
 */
function chart(
    {title, x: across, y: up, series, joined, guides = [], bands = [], size = [520, 290]}) {
  const [left, right, top, bottom] = [58, size[0] - 18, 16, size[1] - 42];
  const x = (value) => left + (right - left) * across.share(value);
  const y = (value) => bottom - (bottom - top) * up.share(value);
  const path = (points) => 'M' + points.map((p) => `${x(p[0])} ${y(p[1])}`).join('L');
  const text = (words, at, height, anchor) =>
      element('text', {'x': at, 'y': height, 'text-anchor': anchor}, [words]);
  const svg =
      element('svg', {'viewBox': `0 0 ${size[0]} ${size[1]}`, 'role': 'img', 'aria-label': title});
  for (const band of bands) {
    const [from, to] = [x(band.from), x(band.to)];
    svg.append(
        element(
            'rect', {class: band.text, x: from, y: top, width: to - from, height: bottom - top}),
        text(band.text, (from + to) / 2, top - 4, 'middle'));
  }
  for (const tick of up.ticks) {
    svg.append(
        element('path', {d: `M${left} ${y(tick.at)}H${right}`, stroke: '#e3e7eb'}),
        text(tick.text, left - 6, y(tick.at) + 4, 'end'));
  }
  for (const tick of across.ticks) {
    svg.append(
        element('path', {d: `M${x(tick.at)} ${bottom}v4`, stroke: '#59636e'}),
        text(tick.text, x(tick.at), bottom + 18, 'middle'));
  }
  svg.append(
      text(across.title, (left + right) / 2, bottom + 36, 'middle'),
      element(
          'g', {transform: 'rotate(-90)'}, [text(up.title, -(top + bottom) / 2, 12, 'middle')]));
  for (const guide of guides) {
    const [at, height] = guide.points[0];
    svg.append(
        element('path', {d: path(guide.points), fill: 'none', stroke: '#59636e'}),
        text(guide.text, x(at) + 4, y(height) + (guide.points[1][1] > height ? 2 : -4), 'start'));
  }
  // The first series is drawn last, on top.
  for (const {style, points} of [...series].reverse()) {
    if (joined && points.length > 1) {
      const edge = (key) => points.map((p) => [p.x, p[key] ?? p.y]);
      const d = path([...edge('low'), ...edge('high').reverse()]);
      svg.append(
          element('path', {d, class: 'interval', fill: seriesColour(style)}),
          line(style, path(edge('y'))));
    }
    const scale = points.length > 100 ? 0.5 : points.length > 24 ? 0.75 : 1;
    for (const p of points)
      svg.append(mark(style, x(p.x), y(p.y), scale, [element('title', {}, [p.tip])]));
  }
  const keys = series.filter(({name, points}) => name && points.length).map(({name, style}) => {
    const sample = [...joined ? [line(style, 'M0 6h30')] : [], mark(style, 15, 6, 1)];
    return element('span', {}, [element('svg', {viewBox: '0 0 30 12'}, sample), name]);
  });
  return figure(title, [element('div', {class: 'legend'}, keys), svg]);
}

/** @type {function(!Object<string, number>, !Object<string, string>, number): !Element} */
function stackedBar(amounts, colours, length) {
  const total = Object.values(amounts).reduce((sum, amount) => sum + amount, 0);
  return element('div', {class: 'stack'}, Object.entries(amounts).map(([name, amount]) => {
    const slice = hatched('span', Object.keys(colours).indexOf(name), colours[name]);
    const share = 100 * amount / total;
    slice.title = `${name}: ${share.toFixed(1)}%`;
    slice.style.width = `${length * share}%`;
    if (length * share > 12) slice.append(element('b', {}, [`${name} ${share.toFixed(0)}%`]));
    return slice;
  }));
}
