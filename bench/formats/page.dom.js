// Elements. Text only ever enters the page as text nodes.
/* exported element, groupBy, listItems, paged, percent, threadsText, durationText */
'use strict';

const SVG_TAGS = new Set(['svg', 'g', 'path', 'rect', 'text', 'title']);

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

/** @type {function(!Array<T>, function(T): ?): !Map<?, !Array<T>>} @template T */
function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return groups;
}

/** @type {function(!Array<string>): !Array<!Element>} An indented sentence is a detail. */
const listItems = (sentences) =>
    sentences.map((s) => element('li', {class: String(s).startsWith(' ') ? 'detail' : ''}, [s]));

/**
 * Draws so many items at a time, so that thousands cost nothing until they are asked for.
 * @type {function(string, !Array<T>, number, function(T): !Array<!Element>): !Element} @template T
 */
function paged(style, items, count, draw) {
  const grid = element('div', {class: style});
  const more = element('button', {class: 'more'});
  let shown = 0;
  const show = () => {
    grid.append(...items.slice(shown, shown += count).flatMap(draw));
    more.textContent = `Show more of the ${items.length}`;
    more.hidden = shown >= items.length;
  };
  more.addEventListener('click', show);
  show();
  return element('div', {}, [grid, more]);
}

/** @type {function(number): string} */
const threadsText = (count) => `${count} thread${count === 1 ? '' : 's'}`;

/** @type {function(number): string} */
const percent = (fraction) => `${fraction > 0 ? '+' : ''}${(100 * fraction).toFixed(1)}%`;

/** @type {function(number): string} */
function durationText(ns) {
  const power = Math.max(0, Math.min(3, Math.floor(Math.log10(ns) / 3)));
  return `${Number((ns / 1000 ** power).toPrecision(3))} ${['ns', 'us', 'ms', 's'][power]}`;
}
