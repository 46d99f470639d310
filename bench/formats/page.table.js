// The table of results, which sorts by any column.
/* global element */
/* exported resultTable */

/** @type {function(?Object): string} */
const speedText = (entry) =>
    entry?.gflops?.toFixed(entry.gflops < 10 ? 2 : 1) ?? entry?.failure ?? '';

/** @type {function(!Array<!Node|string>): !Element} */
const below = (parts) => element('div', {class: 'below'}, parts);

/** @type {function(?Object): !Array<!Node|string>} */
function ratioCell(entry) {
  if (!entry?.ratio) return [speedText(entry)];
  const [low, high] = [entry.ratio_low ?? entry.ratio, entry.ratio_high ?? entry.ratio];
  const position = (ratio) => Math.min(97, Math.max(0, 50 + 25 * Math.log2(ratio)));
  const bar =
      element('i', {style: `left:${position(low)}%;width:${position(high) - position(low)}%`});
  const style = entry.caveat.includes('unreliable') ? 'quiet' : high < 1 ? 'loss' : '';
  return [element('div', {class: style}, [
    `${entry.ratio.toFixed(2)}x (${low.toFixed(2)}\u2013${high.toFixed(2)})`,
    below([speedText(entry), element('span', {class: 'range'}, [bar])]), below([entry.caveat])
  ])];
}

/**
 * @typedef {{title: string, text: (boolean|undefined), key: function(!Object): (number|string),
 *     cell: function(!Object): !Array<!Node|string>}} Column
 * @type {function(!Object): !Array<Column>}
 */
function resultColumns(run) {
  const own = (r) => r.libraries[run.subject];
  const best = (r) => r.libraries[r.best];
  return [
    run.results.some((r) => r.name) &&
        {title: 'Name', text: true, key: (r) => r.name ?? '', cell: (r) => [r.name ?? '']},
    {title: 'Shape', text: true, key: (r) => r.rows * r.depth * r.cols, cell: (r) => [r.label]},
    {title: 'Threads', key: (r) => r.threads, cell: (r) => [r.threads]}, {
      title: `${run.subject} GFLOP/s`,
      key: (r) => own(r).gflops ?? 0,
      cell: (r) => [speedText(own(r)), below([own(r).caveat ?? ''])]
    },
    {
      title: 'Of peak',
      key: (r) => r.peak_share,
      cell: (r) => [r.peak_share ? `${Math.round(100 * r.peak_share)}%` : '']
    },
    run.names.length > 2 && {
      title: 'Ratio to the best peer',
      key: (r) => best(r)?.ratio ?? 0,
      cell: (r) => best(r) ? [`${best(r).ratio.toFixed(2)}x`, below([r.best])] : []
    },
    ...run.names.slice(1).map((name) => ({
                                title: `Ratio to ${name}`,
                                key: (r) => r.libraries[name]?.ratio ?? 0,
                                cell: (r) => ratioCell(r.libraries[name])
                              }))
  ].filter(Boolean);
}

/** @type {function(!Object): !Element} */
function resultTable(run) {
  const columns = resultColumns(run);
  const style = (column) => ({class: column.text ? 'text' : ''});
  const rows = run.results.map(
      (item) => ({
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
