// A line for each stream, over the mean and its error. Chart.js draws on a canvas, so labels stay text.

import { byId } from "./dom.js";

// After Okabe and Ito, whose colours stay apart for the colour-blind; yellow is darker and black is grey here.
const COLOURS = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#b5a800", "#888888"];
const MOST_POINTS_MARKED = 100;

const themed = (name) => getComputedStyle(document.body).getPropertyValue(name);

let chart;
let band;

const meanBand = {
  id: "mean",
  beforeDatasetsDraw({ ctx, chartArea, scales }) {
    if (band.mean === null) return;
    const [top, middle, bottom] = [1, 0, -1].map((sign) => scales.y.getPixelForValue(band.mean + sign * band.error));
    ctx.save();
    ctx.beginPath();
    ctx.rect(chartArea.left, chartArea.top, chartArea.width, chartArea.height);
    ctx.clip();
    ctx.fillStyle = themed("--text");
    ctx.fillRect(chartArea.left, middle - 0.5, chartArea.width, 1);
    ctx.globalAlpha = 0.15;
    ctx.fillRect(chartArea.left, top, chartArea.width, bottom - top);
    ctx.restore();
  },
};

function emptyChart() {
  Chart.defaults.color = themed("--muted");
  Chart.defaults.font.family = themed("font-family");
  const axis = (text, more) =>
    ({ type: "linear", title: { display: true, text }, grid: { color: themed("--line") }, ...more });
  return new Chart(byId("plot"), {
    type: "line",
    plugins: [meanBand],
    options: {
      animation: false,
      parsing: false,
      maintainAspectRatio: false,
      locale: "en-US",
      interaction: { mode: "nearest", intersect: false },
      scales: {
        x: axis("update", { bounds: "data", ticks: { precision: 0, maxRotation: 0, includeBounds: false, autoSkipPadding: 20 } }),
        y: axis("", {}),
      },
      plugins: {
        legend: { align: "end", labels: { boxWidth: 14, boxHeight: 2 } },
        tooltip: {
          callbacks: {
            title: ([point]) => `update ${point.raw.x}`,
            label: (point) => `${point.dataset.label}: ${point.raw.y.toPrecision(8)}`,
          },
        },
      },
    },
  });
}

export const canPlot = () => "Chart" in globalThis;

export function plot(label, streams, estimate) {
  if (!canPlot()) return;
  band = estimate;
  chart ??= emptyChart();
  // A dataset that is kept stays hidden if it was hidden through the legend.
  const shown = new Map(chart.data.datasets.map((dataset) => [dataset.label, dataset]));
  chart.data.datasets = streams.map(({ stream, updates, values }, place) =>
    Object.assign(shown.get(`stream ${stream}`) ?? {}, {
      label: `stream ${stream}`,
      data: updates.map((x, i) => ({ x, y: values[i] })),
      borderColor: COLOURS[place],
      backgroundColor: COLOURS[place],
      borderWidth: 1,
      pointRadius: values.length <= MOST_POINTS_MARKED ? 2 : 0,
    }));
  chart.options.scales.y.title.text = label;
  chart.update();
}

export function clearPlot() {
  chart?.destroy();
  chart = undefined;
}
