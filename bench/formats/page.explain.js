// Each explained shape: its libraries' phases side by side, the gaps, and their losses.
/* global element, paged, stackedBar, swatchLegend */
/* exported explanationParts */

/** @type {function(!Object): !Array<!Element>} */
function lossParts(found) {
  const losses =
      (found.causes ?? [])
          .map((loss) => element('li', {}, [
                 `${loss.cause}, ${Math.round(100 * loss.share)}%: ${loss.evidence}.`,
                 element('div', {class: 'advice'}, [loss.advice && `Try: ${loss.advice}`])
               ]));
  const verdict = found.causes && losses.length === 0 ? ' No loss reaches 5%.' : '';
  return [
    element('p', {}, [found.method + verdict]), element('ol', {}, losses),
    ...found.trials.map((sentence) => element('p', {class: 'quiet'}, [sentence]))
  ];
}

/**
 * @type {function(!Array<!Array<?>>, !Object<string, string>): !Element} Takes names with
 *     explanations.
 */
function phaseBars(explained, colours) {
  const phased = explained.filter(([, found]) => found.phases);
  const longest = Math.max(...phased.map(([, found]) => found.time_ns));
  return element(
      'div', {class: 'phases'},
      phased.flatMap(
          ([name, found]) =>
              [element('span', {}, [name]),
               stackedBar(found.phases, colours, found.time_ns / longest),
               element('span', {}, [found.time])]));
}

/** @type {function(!Array<!Object>, !Object<string, string>): !Array<!Element>} */
function explanationParts(results, colours) {
  const explainedIn = (result) => Object.entries(result.libraries)
                                      .filter(([, entry]) => entry.explanation)
                                      .map(([name, entry]) => [name, entry.explanation]);
  const shown = results.filter((result) => explainedIn(result).length);
  const draw = (result) => {
    const explained = explainedIn(result);
    const gaps = explained.map(([, found]) => found.gap).filter(Boolean);
    const losses = explained.flatMap(([, found]) => lossParts(found));
    return [
      element('h3', {}, [`${result.label} threads=${result.threads}`]),
      phaseBars(explained, colours), element('ul', {}, gaps.map((gap) => element('li', {}, [gap]))),
      element(
          'details', shown.length > 3 ? {} : {open: ''},
          [element('summary', {}, ['Losses and advice']), ...losses])
    ];
  };
  return shown.length ? [swatchLegend(colours), paged('', shown, 24, draw)] : [];
}
