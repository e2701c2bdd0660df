// Numbers, worded as in the text report.
"use strict";

const numberText = (number) => (number < 10000 ? `${number}` : number.toLocaleString("en-US"));
const countText = (count, noun, plural = `${noun}s`) =>
  `${numberText(count)} ${count === 1 ? noun : plural}`;
const hexText = (address) => `0x${address.toString(16)}`;

function bytesText(bytes) {
  if (bytes < 10000) return bytes === 1 ? "1 byte" : `${Math.round(bytes)} bytes`;
  for (const unit of ["KiB", "MiB", "GiB", "TiB", "PiB", "EiB"]) {
    bytes /= 1024;
    if (Math.round(bytes * 10) < 10240 || unit === "EiB") return `${bytes.toFixed(1)} ${unit}`;
  }
}

const amountText = (bytes, count) => `${bytesText(bytes)} in ${countText(count, "allocation")}`;

/** With enough digits to tell apart times that are `step` seconds from each other. */
function secondsText(seconds, step = 0.001) {
  return `${seconds.toFixed(Math.min(9, Math.max(0, Math.ceil(-Math.log10(step) - 1e-9))))} s`;
}
