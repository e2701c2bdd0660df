// The faults, each with its evidence and its source.
'use strict';

const openFaults = 4;
let moreFaults;

function evidenceOf({rows, file, frame, source}) {
  if (rows.length === 0 && file) return [{name: 'at', lines: [frameText(frame)]}];
  return rows.filter(({name}) => !source || name !== 'source');
}

/** A kernel's line is kept in the record, and is trusted over a file that may have changed. */
function faultSource(fault) {
  const excerpt = record.excerpts[record.frames[fault.frame].excerpt];
  const squeezed = (text) => text.replace(/\s/g, '');
  const inFile = excerpt?.lines[fault.line - excerpt.first_line] ?? '';
  if (!fault.source || squeezed(inFile) === squeezed(fault.source)) return sourceView(fault.frame);
  return codeView(fault.file || 'source', fault.line ?? 0, [fault.source], fault.line ?? 0);
}

function occurrence(fault) {
  const parts = [
    fault.process,
    fault.seconds !== undefined &&
        `${fault.count > 1 ? 'first ' : ''}at ${secondsText(fault.seconds)}`,
    // A kernel's evidence has given its count.
    fault.count > 1 && (fault.ledger !== undefined || fault.rows.length === 0) &&
        countText(fault.count, 'time'),
  ];
  const text = parts.filter(Boolean).join(', ');
  const ledger = ledgers[fault.ledger];
  if (!ledger) return text;
  return button('.link', () => (showLedger(ledger), byId('memory').scrollIntoView()), text);
}

function faultCard({number, faults}) {
  const [fault] = faults;
  const rows = evidenceOf(fault);
  const seen = faults.map(occurrence).filter(Boolean);
  rows.push(...fault.sharing ?? []);
  if (seen.length > 0) rows.push({name: fault.sharing ? 'process' : 'seen', lines: seen});
  const processes = new Set(faults.map(({process}) => process)).size;
  const card = html(
      fault.is_consequence ? 'details.fault.consequence' : 'details.fault',
      html(
          'summary',
          html('span.badge', `${number}`),
          html('h3', fault.message),
          processes > 1 && html('span.chip', `${processes} processes`),
          html('span.chip', fault.is_consequence ? 'consequence' : fault.verdict || fault.kind),
          ),
      html('div.split', rowsView(rows), faultSource(fault)),
  );
  return Object.assign(card, {id: `fault-${number}`, open: number <= openFaults && !fault.is_consequence});
}

function showFault(number) {
  while (!byId(`fault-${number}`)) moreFaults.next();
  Object.assign(byId(`fault-${number}`), {open: true}).scrollIntoView();
}

function drawFaults() {
  const {checked, unchecked, reasons} = record.programs;
  const cards = html('div');
  moreFaults = inSteps(cards, faultGroups, 20, faultCard);
  const programs = `${countText(checked, 'kernel program')} checked, ${unchecked} unchecked`;
  const none = unchecked > 0 || reasons ? 'No faults in what was checked' : 'No faults';
  fill(
      byId('faults'),
      heading(
          faultGroups.length > 0 ? countText(faultGroups.length, 'fault') : none,
          checked + unchecked > 0 && html(unchecked > 0 ? 'span.warning' : 'span.quiet', programs),
          ),
      cards,
      moreFaults,
      reasons &&
          html(
              'details.card',
              html('summary', 'What was not checked, and why'),
              [...new Set(reasons.split('\n'))].map((line) => html('p.note', line)),
              ),
  );
}
