// Fills the page's sections from its data.
const data = JSON.parse(document.getElementById('data').textContent);
const machine = data.machine ?? {};
const libraryNames =
    [...new Set([data.subject, ...data.results.flatMap((r) => Object.keys(r.libraries))])];

/** @type {function(number): string} */
const threadsText = (count) => `${count} thread${count === 1 ? '' : 's'}`;

/** @type {function(number): string} */
const percent = (fraction) => `${fraction > 0 ? '+' : ''}${(100 * fraction).toFixed(1)}%`;

/** @type {function(!Array<string>): !Array<!Element>} An indented sentence is a detail. */
const listItems = (sentences) =>
    sentences.map((s) => element('li', {class: String(s).startsWith(' ') ? 'detail' : ''}, [s]));

/** @type {function(string, !Array<!Element>): undefined} */
function fill(id, children) {
  const section = document.getElementById(id);
  for (const child of children) section.append(child);
  section.hidden = children.length === 0;
}

/** @type {function(!Array<T>, function(T): string): !Map<string, !Array<T>>} @template T */
function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    if (!groups.has(keyOf(item))) groups.set(keyOf(item), []);
    groups.get(keyOf(item)).push(item);
  }
  return groups;
}

/** @type {function(string, !Array<!Object>): !Element} */
function speedChart(title, results) {
  const size = (r) => Math.log2(r.rows * r.depth * r.cols) / 3;
  const sorted = [...results].sort((a, b) => size(a) - size(b));
  const [low, high] = [Math.floor(size(sorted[0]) - 0.1), Math.ceil(size(sorted.at(-1)) + 0.1)];
  const xTicks = [];
  for (let x = Math.max(low, 0); x <= high; x += high - low > 10 ? 2 : 1)
    xTicks.push({x, text: String(2 ** x)});
  const series = libraryNames.map(
      (name) => ({
        name,
        points: sorted.filter((r) => r.libraries[name]?.gflops).map((r) => {
          const y = r.libraries[name].gflops;
          return {x: size(r), y, tip: `${name}, ${r.label}: ${y.toPrecision(4)} GFLOP/s`};
        })
      }));
  // Lines only join the points of a sweep, where neighbours are alike.
  const varying =
      ['rows', 'depth', 'cols'].filter((axis) => sorted.some((r) => r[axis] !== sorted[0][axis]));
  const joined =
      varying.length === 1 || sorted.every((r) => r.rows === r.depth && r.rows === r.cols);
  const level =
      machine.peak_gflops?.[sorted[0].type] * Math.min(sorted[0].threads, machine.usable_cores) ||
      0;
  return chart({title, series, joined, level, xRange: [low, high], xTicks, bands: []});
}

/** @type {function(?Object): !Array<!Node|string>} */
function ratioCell(entry) {
  if (!entry?.ratio) return [];
  const [low, high] = [entry.ratio_low ?? entry.ratio, entry.ratio_high ?? entry.ratio];
  const position = (ratio) => Math.min(97, Math.max(0, 50 + 25 * Math.log2(ratio)));
  const bar =
      element('i', {style: `left:${position(low)}%;width:${position(high) - position(low)}%`});
  return [element(
      'span',
      {class: entry.caveat.includes('unreliable') ? 'quiet' :
           high < 1                               ? 'loss' :
                                                    ''},
      [
        `${entry.ratio.toFixed(2)}x (${low.toFixed(2)}\u2013${high.toFixed(2)})${entry.caveat}`,
        element('span', {class: 'interval'}, [bar])
      ])];
}

/**
 * @typedef {{title: string, text: (boolean|undefined), key: function(!Object): (number|string),
 *     cell: function(!Object): !Array<!Node|string>}} Column
 * @return {!Array<Column>}
 */
function resultColumns() {
  const columns = [
    {title: 'Shape', text: true, key: (r) => r.rows * r.depth * r.cols, cell: (r) => [r.label]},
    {title: 'Threads', key: (r) => r.threads, cell: (r) => [r.threads]},
    {
      title: 'Of peak',
      key: (r) => r.peak_share,
      cell: (r) => [r.peak_share ? `${Math.round(100 * r.peak_share)}%` : '']
    },
  ];
  if (data.results.some((r) => r.name)) {
    columns.unshift(
        {title: 'Name', text: true, key: (r) => String(r.name ?? ''), cell: (r) => [r.name ?? '']});
  }
  if (libraryNames.length > 2) {
    const best = (r) => r.libraries[r.best];
    columns.push({
      title: 'Ratio to the best peer',
      key: (r) => best(r)?.ratio ?? 0,
      cell: (r) => [best(r) ? `${best(r).ratio.toFixed(2)}x ${r.best}` : '']
    });
  }
  for (const name of libraryNames) {
    const of = (r) => r.libraries[name];
    columns.push({
      title: `${name} GFLOP/s`,
      key: (r) => of(r)?.gflops ?? 0,
      cell: (r) =>
          [of(r)?.gflops?.toFixed(of(r).gflops < 10 ? 2 : 1) ?? of(r)?.failure ?? '',
           name === data.subject ? of(r)?.caveat ?? '' : '']
    });
    if (name === data.subject) continue;
    columns.push(
        {title: `Ratio to ${name}`, key: (r) => of(r)?.ratio ?? 0, cell: (r) => ratioCell(of(r))});
  }
  return columns;
}

/** @type {function(!Array<Column>, !Array<!Object>): !Element} */
function sortableTable(columns, items) {
  const style = (column) => ({class: column.text ? 'text' : ''});
  const rows =
      items.map((item) => ({
                  item,
                  node: element('tr', {}, columns.map((c) => element('td', style(c), c.cell(item))))
                }));
  const body = element('tbody', {}, rows.map((row) => row.node));
  const headings = columns.map(
      (column) => element('th', style(column), [element('button', {}, [column.title])]));
  headings.forEach((heading, index) => heading.addEventListener('click', () => {
    const direction = heading.getAttribute('aria-sort') === 'ascending' ? -1 : 1;
    const key = (row) => columns[index].key(row.item);
    for (const other of headings) other.removeAttribute('aria-sort');
    heading.setAttribute('aria-sort', direction > 0 ? 'ascending' : 'descending');
    rows.sort((a, b) => direction * ((key(a) > key(b)) - (key(a) < key(b))));
    body.replaceChildren();
    for (const row of rows) body.append(row.node);
  }));
  return element(
      'div', {class: 'scroll'},
      [element('table', {}, [element('thead', {}, [element('tr', {}, headings)]), body])]);
}

/** @return {!Array<!Element>} */
function historyParts() {
  const runs = data.history;
  if (runs.length < 2) return [];
  const nameOf = (run, index) => String(run.commit ?? `run ${index + 1}`);
  const regressionsOf = (run) => run.regressions;
  const totals = runs.flatMap(
      (run, x) => run.summary.filter((total) => total.geomean)
                      .map((total) => ({
                             name: `${total.library}, ${threadsText(total.threads)}`,
                             x,
                             y: total.geomean,
                             tip: `${nameOf(run, x)}: ${total.geomean.toFixed(3)}x over ${
                                 total.shapes} shapes`
                           })));
  const every = Math.ceil(runs.length / 6);
  const picture = chart({
    title: 'Ratio to each peer',
    series: [...groupBy(totals, (total) => total.name)].map(([name, points]) => ({name, points})),
    joined: true,
    level: 1,
    xRange: [-0.5, runs.length - 0.5],
    xTicks: runs.map((run, x) => ({x, text: nameOf(run, x).slice(0, 7)}))
                .filter((tick) => tick.x % every === 0),
    bands: [...runs.keys()].filter((x) => regressionsOf(runs[x]).length)
  });
  const items = runs.flatMap((run, x) => {
    const found = regressionsOf(run);
    if (found.length === 0) return [];
    const named =
        found.slice(0, 3).map((r) => `${r.shape} ${r.change ? percent(r.change) : r.verdict}`);
    const more = found.length > 3 ? `, and ${found.length - 3} more` : '';
    const caveats = run.notes.filter((note) => note.includes('differs')).join(' ');
    return [element(
        'li', {class: 'loss'},
        [`Regression at ${nameOf(run, x)}: ${named.join(', ')}${more}. ${caveats}`])];
  });
  return [
    picture, element('ul', {}, items.length ? items : listItems(['No confirmed regression.']))
  ];
}

/** @return {!Array<!Element>} */
function traceParts() {
  const colours = data.state_colours ?? {};
  const parts =
      data.results.filter((r) => r.breakdown_ns)
          .flatMap(
              (r) =>
                  [element('div', {}, [`gemmscope, ${r.label}, ${threadsText(r.threads)}`]),
                   stackedBar(r.breakdown_ns, colours, 1)]);
  if (parts.length) parts.unshift(legend(Object.entries(colours)));
  if (!data.timeline_svg) return parts;
  // As an image, a picture from a result file can run no script.
  const src = `data:image/svg+xml,${encodeURIComponent(data.timeline_svg)}`;
  return [
    ...parts,
    element('div', {class: 'scroll'}, [element('img', {src, alt: 'Timelines of traced calls'})])
  ];
}

/** @return {!Element} */
function machineList() {
  const kib = (bytes) => bytes ? `${bytes / 1024} KiB` : 'unreported';
  const facts = [
    ['CPU', machine.cpu], ['Usable cores', machine.usable_cores],
    [
      'Caches',
      machine.cpu &&
          `L1 ${kib(machine.l1_bytes)}, L2 ${kib(machine.l2_bytes)}, L3 ${kib(machine.l3_bytes)}`
    ],
    ...Object.entries(machine.peak_gflops ?? {})
        .map(([type, peak]) => [`${type} peak`, `${Number(peak).toFixed(1)} GFLOP/s a core`]),
    ...Object.entries(data.libraries), ['Command', data.command]
  ];
  return element(
      'dl', {},
      facts.filter(([, value]) => value)
          .flatMap(([name, value]) => [element('dt', {}, [name]), element('dd', {}, [value])]));
}

document.getElementById('subtitle').textContent = [
  machine.cpu, data.commit, data.date, data.interrupted && 'interrupted'
].filter(Boolean).join(' \u00b7 ');
for (const name of document.getElementsByClassName('subject')) name.textContent = data.subject;
fill('summary', listItems(data.sentences));
fill('history', historyParts());
if (data.results.length) {
  const groups = groupBy(data.results, (r) => `GFLOP/s, ${r.type}, ${threadsText(r.threads)}`);
  fill('speed', [element(
                    'div', {class: 'charts'},
                    [...groups].map(([title, results]) => speedChart(title, results)))]);
  fill('results', [sortableTable(resultColumns(), data.results)]);
}
if (data.findings?.length) fill('findings', [element('ul', {}, listItems(data.findings))]);
fill('explanations', explanationParts(data.results, data.phase_colours));
fill('traces', traceParts());
fill('method', [machineList()]);
