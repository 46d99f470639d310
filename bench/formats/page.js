// Fills the page's sections from its data.
/* global element, explanationParts, historyParts, listItems, paged, resultTable, rooflineParts */
/* global speedParts, stackedBar, swatchLegend, threadsText */
const data = JSON.parse(document.getElementById('data').textContent);
data.names = [...new Set([data.subject, ...data.results.flatMap((r) => Object.keys(r.libraries))])];

/** @type {function(string, !Array<!Element>): undefined} */
function fill(id, children) {
  const section = document.getElementById(id);
  for (const child of children) section.append(child);
  section.hidden = children.length === 0;
}

/** @return {!Array<!Element>} Against the best peer if there are several, at each thread count. */
function headlineParts() {
  const totals = data.summary.filter((total) => total.geomean);
  const best = totals.filter((total) => total.library === 'the best peer');
  const cards = (best.length ? best : totals).slice(0, 8).map((total) => {
    const weighted = total.total_ns / total.subject_total_ns;
    const ratio = weighted || total.geomean;
    const mean = `${weighted ? 'total time' : 'geometric mean'} of ${total.shapes} shapes`;
    return element('div', {}, [
      element('strong', {class: ratio < 1 ? 'loss' : ''}, [`${ratio.toFixed(2)}x`]),
      ` as fast as ${total.library}`,
      element(
          'div', {class: 'quiet'},
          [`${threadsText(total.threads)}, ${total.shapes > 1 ? mean : total.worst}`])
    ]);
  });
  return [...cards, ...data.caveats.map((caveat) => element('p', {class: 'quiet'}, [caveat]))];
}

/** @return {!Array<!Element>} */
function traceParts() {
  const colours = data.state_colours;
  const traced = data.results.filter((r) => r.breakdown_ns);
  const draw = (r) =>
      [element('div', {}, [`gemmscope, ${r.label}, ${threadsText(r.threads)}`]),
       stackedBar(r.breakdown_ns, colours, 1)];
  const parts = traced.length ? [swatchLegend(colours), paged('', traced, 24, draw)] : [];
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
  const {machine} = data;
  const kib = (bytes) => bytes ? `${bytes / 1024} KiB` : 'unreported';
  const peaks = Object.entries(machine.peak_gflops ?? {})
                    .filter(([type]) => data.results.some((r) => r.type === type))
                    .map(([type, peak]) => `${type} ${peak.toFixed(1)}`);
  const facts = [
    ['CPU', machine.cpu], ['Usable cores', machine.usable_cores],
    [
      'Caches',
      machine.cpu &&
          `L1 ${kib(machine.l1_bytes)}, L2 ${kib(machine.l2_bytes)}, L3 ${kib(machine.l3_bytes)}`
    ],
    ['Peak GFLOP/s a core', peaks.join(', ')], ...Object.entries(data.libraries),
    ['Command', data.command]
  ];
  return element(
      'dl', {},
      facts.filter(([, value]) => value)
          .flatMap(([name, value]) => [element('dt', {}, [name]), element('dd', {}, [value])]));
}

/** @type {function(?Array<string>): !Array<!Element>} */
const sentenceList = (sentences) =>
    sentences?.length ? [element('ul', {}, listItems(sentences))] : [];

document.getElementById('subtitle').textContent = [
  data.machine.cpu, data.commit, data.date, data.interrupted && 'interrupted'
].filter(Boolean).join(' \u00b7 ');
for (const name of document.getElementsByClassName('subject')) name.textContent = data.subject;
if (data.results.length === 0) document.querySelector('h1').textContent = 'Speed over commits';
fill('headline', headlineParts());
fill('history', historyParts(data.history));
fill('explanations', explanationParts(data.results, data.phase_colours));
fill('speed', speedParts(data));
fill('summary', sentenceList(data.sentences));
fill('findings', sentenceList(data.findings));
fill('roofline', rooflineParts(data));
fill('results', data.results.length ? [resultTable(data)] : []);
fill('traces', traceParts());
fill('method', [machineList()]);
