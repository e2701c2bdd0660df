// A job of many ranks: which failed first, and how their peaks compare.
'use strict';

function drawJob({summary, peaks, failed}) {
  fill(
      byId('job'),
      html('div.card', html(failed ? 'h2.bad' : 'h2', summary.title), rowsView(summary.rows)),
  );
  const card = ({title, rows}) => html('div.card', html('h3', title), rowsView(rows));
  if (peaks.length > 0) fill(byId('peaks'), heading('Peaks'), html('div.split', peaks.map(card)));
}
