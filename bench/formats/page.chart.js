// Elements and charts. Text only ever enters the page as text nodes.
'use strict';

const SERIES_COLOURS = [
  '#0072b2', '#d55e00', '#009e73', '#cc79a7', '#e69f00', '#56b4e9', '#000', '#999999', '#882255',
  '#999933', '#44aa99', '#332288', '#aa4499'
];
const SVG_TAGS = new Set(['svg', 'path', 'circle', 'rect', 'text', 'title']);

/**
 * @param {string} tag
 * @param {!Object<string, string|number>} attributes
 * @param {!Array<!Node|string>} children
 * @return {!Element}
 */
function element(tag, attributes = {}, children = []) {
  const node = SVG_TAGS.has(tag) ? document.createElementNS('http://www.w3.org/2000/svg', tag) :
                                   document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, String(value));
  for (const child of children) node.append(child);
  return node;
}

/** @type {function(number): string} */
const seriesColour = (index) => SERIES_COLOURS[index % SERIES_COLOURS.length];

/** @type {function(!Array<!Array<string>>): !Element} Takes pairs of name and colour. */
const legend = (entries) => element('div', {class: 'legend'}, entries.map(([name, colour]) => {
  const swatch = element('i');
  swatch.style.backgroundColor = colour;
  return element('span', {}, [swatch, name]);
}));

/** @type {function(number): number} 1, 2 or 5 times a power of ten. */
function roundStep(rough) {
  const power = 10 ** Math.floor(Math.log10(rough));
  return power * [1, 2, 5, 10].find((factor) => factor * power >= rough);
}

/**
 * @typedef {{x: number, y: number, tip: string}} Point
 * @param {{title: string, series: !Array<{name: string, points: !Array<Point>}>, joined: boolean,
 *     level: number, xRange: !Array<number>, xTicks: !Array<{x: number, text: string}>,
 *     bands: !Array<number>}} spec `level` is a dashed line, and `bands` are marked x values.
 * @return {!Element}
 */
function chart(spec) {
  const [left, right, top, bottom] = [44, 500, 10, 250];
  const highest =
      spec.series.flatMap((s) => s.points).reduce((y, p) => Math.max(y, p.y), spec.level);
  const step = roundStep((highest || 1) / 6);
  const steps = Math.floor(highest / step) + 1;
  const [xLow, xHigh] = spec.xRange;
  const x = (value) => left + (right - left) * (value - xLow) / (xHigh - xLow);
  const y = (value) => bottom - (bottom - top) * value / (steps * step);
  const rule = (value, attributes) =>
      element('path', {d: `M${left} ${y(value)}H${right}`, ...attributes});
  const svg = element('svg', {viewBox: '0 0 520 274', role: 'img', 'aria-label': spec.title});
  for (const band of spec.bands) {
    svg.append(element(
        'rect', {x: x(band) - 5, y: top, width: 10, height: bottom - top, fill: '#fbd0c4'}));
  }
  for (let i = 0; i <= steps; i++) {
    const label = String(Number((i * step).toPrecision(3)));
    svg.append(
        rule(i * step, {stroke: '#e3e7eb'}),
        element('text', {x: left - 6, y: y(i * step) + 4, 'text-anchor': 'end'}, [label]));
  }
  for (const tick of spec.xTicks) {
    svg.append(
        element('path', {d: `M${x(tick.x)} ${bottom}v4`, stroke: '#59636e'}),
        element('text', {x: x(tick.x), y: bottom + 18, 'text-anchor': 'middle'}, [tick.text]));
  }
  if (spec.level) svg.append(rule(spec.level, {stroke: '#59636e', 'stroke-dasharray': '5 4'}));
  // The first series is drawn last, on top.
  for (const [index, series] of [...spec.series.entries()].reverse()) {
    const colour = seriesColour(index);
    if (spec.joined && series.points.length > 1) {
      const d = 'M' + series.points.map((p) => `${x(p.x)} ${y(p.y)}`).join('L');
      svg.append(element('path', {d, fill: 'none', stroke: colour, 'stroke-width': 1.5}));
    }
    const r = series.points.length > 100 ? 1.8 : 3.2;
    for (const p of series.points) {
      svg.append(element(
          'circle', {cx: x(p.x), cy: y(p.y), r, fill: colour}, [element('title', {}, [p.tip])]));
    }
  }
  return element('figure', {}, [
    element('figcaption', {}, [spec.title]),
    legend(spec.series.map((s, i) => [s.name, seriesColour(i)])), svg
  ]);
}

/** @type {function(!Object<string, number>, !Object<string, string>, number): !Element} */
function stackedBar(amounts, colours, length) {
  const total = Object.values(amounts).reduce((sum, amount) => sum + amount, 0);
  return element('div', {class: 'stack'}, Object.entries(amounts).map(([name, amount]) => {
    const slice = element('span', {title: `${name}: ${(100 * amount / total).toFixed(1)}%`});
    Object.assign(
        slice.style, {width: `${100 * length * amount / total}%`, backgroundColor: colours[name]});
    return slice;
  }));
}
